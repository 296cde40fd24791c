agenttape: 1
recorded_at: "2026-12-25T13:03:51+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    error:
      type: openai:RateLimitError
      message: "Error code: 429 - Slow down."
      status: 429
      headers: {x-request-id: req_17768be5dda5438599804bf4, retry-after: "2"}
      body: {error: {message: Slow down., type: rate_limit_error, param: null, code: null}}
    duration_ms: 4
    hash: "72a5438494142933"
  - seq: 2
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    error:
      type: anthropic:OverloadedError
      message: "529 Busy. (path: /v1/messages, type: overloaded_error)"
      status: 529
      headers: {x-request-id: req_e8584d50f3a846f19dadc024}
      body: {type: error, error: {type: overloaded_error, message: Busy.}}
      attributes:
        request_id: null
        workspace_id: null
        api_message: Busy.
        error_code: null
        details: null
    duration_ms: 77
    hash: "489a449be0b42168"
  - seq: 3
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    error:
      type: openai:APIConnectionError
      message: Connection error.
      cause:
        type: httpx2:RemoteProtocolError
        message: peer closed connection without sending complete message body (incomplete chunked read)
        url: http://127.0.0.1:37107/v1/chat/completions
        bases:
          - httpx2:ProtocolError
          - httpx2:TransportError
          - httpx2:RequestError
          - httpx2:HTTPError
        cause:
          type: httpcore2:RemoteProtocolError
          message: peer closed connection without sending complete message body (incomplete chunked read)
          args:
            - $type: exception
              value:
                type: h11._util:RemoteProtocolError
                message: peer closed connection without sending complete message body (incomplete chunked read)
                attributes: {error_status_hint: 400}
                bases: ["h11._util:ProtocolError"]
          bases: ["httpcore2:ProtocolError"]
          cause:
            type: h11._util:RemoteProtocolError
            message: peer closed connection without sending complete message body (incomplete chunked read)
            attributes: {error_status_hint: 400}
            bases: ["h11._util:ProtocolError"]
      partial:
        content: Cut
        chunks: [3]
        native:
          openai-chat:
            id: chatcmpl-ff74e47d2a1a4248bb628324
            created: 1798203831
            choices: {"0": {finish_reason: null, logprobs: null}}
            $bare: true
            $stream: {events: [start, content]}
            $headers: {x-request-id: req_c9c180bd973e48a48c3b5acf}
    duration_ms: 4
    hash: "360dbf1d19acea4e"
  - seq: 4
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Left
      chunks: [4]
      native:
        openai-chat:
          id: chatcmpl-b6ccb2449d0340f4aaa3648b
          created: 1798203831
          choices: {"0": {finish_reason: null, logprobs: null}}
          $bare: true
          $stream: {events: [start, content]}
          $headers: {x-request-id: req_c9035976a1854f7293398704}
    abandoned: closed
    duration_ms: 3
    hash: "6986fe3dbcb53f69"
