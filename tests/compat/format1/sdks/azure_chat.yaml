agenttape: 1
recorded_at: "2026-12-25T13:03:51+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-454d0d44f87d406fa1fe9a86
          created: 1798203831
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_887480abcfe4464eb7fdc029}
    duration_ms: 21
    hash: "092cee69bd352999"
  - seq: 2
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: On Monday.
      chunks: [2, 8]
      native:
        openai-chat:
          id: chatcmpl-1c81fa4f189e429da62cf303
          created: 1798203831
          choices: {"0": {logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_3d1fec1e44a64736b3dda57c}
    duration_ms: 4
    hash: "0659b2a74904b0d3"
