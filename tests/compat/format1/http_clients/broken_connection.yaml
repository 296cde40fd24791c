agenttape: 1
recorded_at: "2026-12-25T13:03:56+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: http
    name: POST shop.test
    request: {method: POST, url: "http://shop.test/v1/completions", json: {prompt: Go.}}
    error:
      type: httpx:RemoteProtocolError
      message: peer closed connection without sending complete message body (received 148 bytes, expected 296)
      attributes: {_request: null}
      bases: ["httpx:ProtocolError", "httpx:TransportError", "httpx:RequestError", "httpx:HTTPError"]
      cause:
        type: httpcore:RemoteProtocolError
        message: peer closed connection without sending complete message body (received 148 bytes, expected 296)
        args:
          - $type: exception
            value:
              type: h11._util:RemoteProtocolError
              message: peer closed connection without sending complete message body (received 148 bytes, expected 296)
              attributes: {error_status_hint: 400}
              bases: ["h11._util:ProtocolError"]
        bases: ["httpcore:ProtocolError"]
      partial:
        status: 200
        headers:
          content-type: application/json
          server: BaseHTTP/0.6 Python/3.11.7
          x-request-id: req_2bb77d113b07415c807bbc5f
        body: '{"id": "cmpl-da628b196a464346a99a286f", "object": "text_completion", "created": 1798203836, "model": "fake-model", "choices": [{"index": 0, "text": '
        native: {http: {length: "296"}}
    duration_ms: 3
    hash: "862890d62bfb2d32"
