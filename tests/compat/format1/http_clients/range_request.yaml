agenttape: 1
recorded_at: "2026-12-25T13:03:56+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/file"}
    response:
      status: 206
      headers: {content-range: bytes 0-3/8, content-type: text/plain}
      body: "0123"
    duration_ms: 2
    hash: e5f7b7d10f267550
  - seq: 2
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/file"}
    response:
      status: 206
      headers: {content-range: bytes 4-7/8, content-type: text/plain}
      body: "4567"
    duration_ms: 2
    hash: "60a373c5612ae135"
