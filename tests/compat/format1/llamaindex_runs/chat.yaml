agenttape: 1
recorded_at: "2026-12-25T13:04:08+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request: {params: {temperature: 0.1}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      tool_calls: [{id: call_853de57f98d74db4ac4afef2, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-87a2f719d4664eb697960364
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203848
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_67a63d2be94e43a48b511544}
    duration_ms: 374
    hash: "897f33f4cf087e0c"
  - seq: 2
    kind: llm
    name: gpt-4o-mini
    request: {params: {temperature: 0.1}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      tool_calls: [{id: call_548cd462a79e4ec3adb1dafe, name: lookup, arguments: {order_id: 17}}]
      native:
        openai-chat:
          id: chatcmpl-237a3b011f644680ae2c2ada
          created: 1798203848
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream: {events: [start, call.0, tool_calls.0.function.arguments *2, finish, "[DONE]"]}
    duration_ms: 35
    hash: "06058dc7b745950c"
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request: {params: {temperature: 0.1}, messages: [{role: user, content: Go.}]}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-e89ca570ff3146639c998f25
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203848
          $bare: true
          $headers: {x-request-id: req_92c98ae397cc412fb76021b1}
    duration_ms: 11
    hash: "4ace8df6e320e460"
  - seq: 4
    kind: llm
    name: gpt-4o-mini
    request: {params: {temperature: 0.1}, messages: [{role: user, content: Go.}]}
    response:
      content: On Monday.
      chunks: [2, 8]
      native:
        openai-chat:
          id: chatcmpl-b752dc43804f479b9e54b6d2
          created: 1798203848
          choices: {"0": {logprobs: null}}
          $bare: true
    duration_ms: 11
    hash: "212323f54e3cf8e9"
  - seq: 5
    kind: llm
    name: gpt-4o-mini
    request: {params: {temperature: 0.1}, messages: [{role: user, content: "Where is order 17?"}]}
    error:
      type: openai:BadRequestError
      message: "Error code: 400 - Too long."
      status: 400
      headers: {x-request-id: req_aead5876b19a4392829cbb1e}
      body: {error: {message: Too long., type: invalid_request_error, param: null, code: null}}
    duration_ms: 13
    hash: d298ba289b73170b
