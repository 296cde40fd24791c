agenttape: 1
recorded_at: "2026-12-25T13:13:18+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/0"}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {a: [1, ü]}
      native: {http: {spelling: spaced}}
    duration_ms: 2
    hash: e70e54c67fa326ad
  - seq: 2
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/1"}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {a: 1}
      native: {http: {spelling: indent-tab}}
    duration_ms: 3
    hash: "76670d56cb275699"
  - seq: 3
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/2"}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {a: "<b> & c/d"}
      native: {http: {spelling: slashes html}}
    duration_ms: 3
    hash: "496d57a6fb713efa"
  - seq: 4
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/3"}
    response: {status: 200, headers: {content-type: application/json}, body: '{"irregular" :1}'}
    duration_ms: 3
    hash: "40fd3d16246b6810"
