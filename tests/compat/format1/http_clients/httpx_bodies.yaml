agenttape: 1
recorded_at: "2026-12-25T13:03:55+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/orders?a=1&b=2"}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {city: Zürich, price: 1.0}
      native: {http: {spelling: indent-2 ascii newline}}
    duration_ms: 4
    hash: a7c498873dfd0480
  - seq: 2
    kind: http
    name: POST shop.test
    request: {method: POST, url: "http://shop.test/orders", json: {item: pen}}
    response:
      status: 201
      headers: {content-type: application/json, set-cookie: "session=<redacted:1>; Path=/"}
      json: {compact: [1, 2]}
    duration_ms: 2
    hash: "5d180109ac8d3061"
  - seq: 3
    kind: http
    name: POST shop.test
    request: {method: POST, url: "http://shop.test/form", form: {name: Ann}}
    response: {status: 302, headers: {content-type: text/plain, location: "http://shop.test/moved"}}
    duration_ms: 2
    hash: "90be8ca6bf82e6a4"
  - seq: 4
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/moved"}
    response: {status: 200, headers: {content-type: text/plain}, body: Unpacked.}
    duration_ms: 2
    hash: "9ddb758e2143dc0c"
  - seq: 5
    kind: http
    name: POST shop.test
    request:
      method: POST
      url: http://shop.test/upload
      multipart: {file: {filename: a.txt, content_type: text/plain, body: text}}
    response:
      status: 404
      headers: {content-type: image/png}
      body: {$type: bytes, value: iVBORwD/}
    duration_ms: 3
    hash: "338b937cc17a0a64"
  - seq: 6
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
