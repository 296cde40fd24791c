agenttape: 1
recorded_at: "2026-12-25T13:03:56+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: POST shop.test
    request:
      method: POST
      url: http://shop.test/login
      json: {user: ann, password: "<redacted:1>"}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {access_token: "<redacted:2>", expires_in: 60}
      native: {http: {spelling: spaced}}
    duration_ms: 2
    hash: "87d73057d9103643"
  - seq: 2
    kind: http
    name: GET shop.test
    request: {method: GET, url: "http://shop.test/me?api_key=<redacted:3>"}
    response:
      status: 200
      headers: {content-type: application/json}
      json: {name: Ann}
      native: {http: {spelling: spaced}}
    duration_ms: 2
    hash: "3af4a29e79c56133"
