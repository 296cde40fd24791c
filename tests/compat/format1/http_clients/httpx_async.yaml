agenttape: 1
recorded_at: "2026-12-25T13:03:55+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: POST shop.test
    request: {method: POST, url: "http://shop.test/orders", body: {$type: bytes, value: AAE=}}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {ok: true}
      native: {http: {spelling: spaced}}
    duration_ms: 30
    hash: dd442255091102f1
  - seq: 2
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/lines"}
    response:
      status: 200
      headers: {content-type: application/x-ndjson}
      body: |
        one
        two
    duration_ms: 3
    hash: "14b7d5402391b9fb"
