agenttape: 2
recorded_at: "2026-12-25T14:45:56+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      settings: {query: {route: europe-west, tenant: the-shop-around-the-corner}}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-60c0a0e4ce354c879a7eec8d
          created: 1798209946
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_9cf8f078c9b7432aae2f9d93}
    duration_ms: 124
    hash: bb7e864f56f2d418
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      settings: {query: {route: europe-west, tenant: the-shop-around-the-corner}}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: On Monday.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-7582d0423d9b4ed199f50f76
          created: 1798209947
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_3288e349830643f190173b26}
    duration_ms: 59
    hash: bb6b6e1591372022
  - seq: 3
    kind: llm
    name: gpt-test
    request:
      tools: [{name: lookup, parameters: {type: object}}]
      shape: ["the tool lookup omits strict, which makes it strict"]
      messages:
        - {role: user, content: "Shipped?"}
    response:
      content: Yes.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-responses:
          id: resp_07a652a852b14ac887f72516
          created_at: 1798209951
          $layout: [{type: message, id: msg_537c2d01d1ec4d77bcb6302e}]
          $bare: true
          $headers: {x-request-id: req_3a92ee35fac4463d83a4f9bc}
    duration_ms: 144
    hash: "1d22796a85c0a0be"
  - seq: 4
    kind: llm
    name: gpt-test
    request: {messages: [{verbatim: {content: "Who says this?"}}]}
    error:
      type: openai:BadRequestError
      message: "Error code: 400 - No role."
      status: 400
      headers: {x-request-id: req_32db44bd3da04508986424b6}
      body: {error: {message: No role., type: invalid_request_error, param: null, code: null}}
    duration_ms: 61
    hash: "00e6c003403c68d3"
  - seq: 5
    kind: llm
    name: claude-test
    request:
      settings: {betas: [b-1]}
      params: {max_tokens: 9}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: By ship.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        anthropic-messages:
          id: msg_5dac696bfc16408ebe8b01e6
          $bare: true
          $headers: {x-request-id: req_6dc13baa9b1a459580b5e8e0}
    duration_ms: 264
    hash: d0ba2b74b2f8484e
