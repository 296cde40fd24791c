agenttape: 1
recorded_at: "2026-12-25T13:03:56+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: POST shop.test
    request: {method: POST, url: "http://shop.test/orders", json: {item: pen}}
    response:
      status: 200
      headers: {content-type: application/json, x-page: "2"}
      json: {ok: true}
      native: {http: {spelling: spaced}}
    duration_ms: 3
    hash: eea56bc844294eaa
  - seq: 2
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/events"}
    response:
      status: 200
      headers: {content-type: text/event-stream}
      events:
        - {comment: hello}
        - {event: tick, id: "1", data: '{"n": 1}'}
        - retry: "50"
          data: |-
            two
            lines
    duration_ms: 2
    hash: "55b34f96c8447860"
