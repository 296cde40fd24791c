agenttape: 2
recorded_at: "2026-12-25T14:49:28+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/file", headers: {range: bytes=0-3}}
    response:
      status: 206
      headers: {content-range: bytes 0-3/8, content-type: text/plain}
      body: "0123"
    duration_ms: 104
    hash: "06e343b15cc47c3d"
  - seq: 2
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/file", headers: {range: bytes=4-7}}
    response:
      status: 206
      headers: {content-range: bytes 4-7/8, content-type: text/plain}
      body: "4567"
    duration_ms: 145
    hash: "200514d899892ad8"
