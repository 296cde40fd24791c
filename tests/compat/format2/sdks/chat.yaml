agenttape: 2
recorded_at: "2026-12-25T14:46:12+00:00"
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
      tool_calls: [{id: call_491bb70212ef480989aeb023, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-3c0d1fd7746b4a9ebf994966
          created: 1798209971
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_ab29a38088b447489424f8f1}
    duration_ms: 42
    hash: "6242c18c4ffcaf11"
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      continues: 1
      messages:
        - {role: tool, tool_call_id: call_491bb70212ef480989aeb023, content: Shipped.}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-c5b035b88a174b31ac0ab22d
          created: 1798209971
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_dc6260f83adc488db4e159e3}
    duration_ms: 65
    hash: a4ff9b1a190ac794
  - seq: 3
    kind: llm
    name: gpt-test
    request: {tools: [{name: lookup}], messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Looking.
      tool_calls: [{id: call_307ae87472f345f3a0ec5c0b, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        openai-chat:
          id: chatcmpl-13454daab2214ecd94e7ffbb
          created: 1798209971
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
          $headers: {x-request-id: req_6ca4d0802ac2471ba1db5247}
    duration_ms: 305
    hash: "6acdb541f4060930"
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
          id: chatcmpl-4f6e6009324b47d89212c1b6
          created: 1798209972
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_4194c092274343079dc45c9b}
    duration_ms: 52
    hash: "643a9a02fc230f75"
