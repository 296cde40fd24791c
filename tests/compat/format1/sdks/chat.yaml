agenttape: 1
recorded_at: "2026-12-25T13:03:49+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      params: {temperature: 0}
      tools: [{name: lookup}]
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: call_b0bada3818bf4bb4bf5a04ee, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-f4841b2385904cb58cf8f135
          created: 1798203829
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_fc6675eee8b64a5b9c2bc8d5}
    duration_ms: 30
    hash: a267075ffcf3db4a
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      continues: 1
      messages:
        - {role: tool, tool_call_id: call_b0bada3818bf4bb4bf5a04ee, content: Shipped.}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-2fbea0204c5b4caca2c7b2f9
          created: 1798203829
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_be32940d220344449755c73e}
    duration_ms: 3
    hash: "32c200672ec56334"
  - seq: 3
    kind: llm
    name: gpt-test
    request: {tools: [{name: lookup}], messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Looking.
      tool_calls: [{id: call_3f2d518ac1d44604b27adb35, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        openai-chat:
          id: chatcmpl-51df5c6f30884455b70e8fd6
          created: 1798203829
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream:
            patches:
              start: {$drop: [usage]}
              content: {$drop: [usage]}
              call.0: {$drop: [usage]}
              tool_calls.0.function.arguments: {$drop: [usage]}
              finish: {$drop: [usage]}
          $headers: {x-request-id: req_d9c34166045140e78c4ba741}
    duration_ms: 11
    hash: "082eeb5507961f36"
  - seq: 4
    kind: llm
    name: gpt-test
    request:
      params:
        response_format:
          type: json_schema
          json_schema:
            schema:
              properties: {order_id: {title: Order Id, type: integer}}
              required: [order_id]
              title: Order
              type: object
              additionalProperties: false
            name: Order
            strict: true
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: '{"order_id": 17}'
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-103f89eee35f48a3b4cfc782
          created: 1798203829
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_1d578860c5794ad18c0b8343}
    duration_ms: 3
    hash: f9b27c2b07b35f80
