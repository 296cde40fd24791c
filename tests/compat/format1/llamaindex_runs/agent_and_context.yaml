agenttape: 1
recorded_at: "2026-12-25T13:04:11+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.1, tool_choice: auto, parallel_tool_calls: true}
      tools:
        - name: lookup
          description: |-
            lookup(order_id: int) -> dict
            Find an order.
          parameters:
            properties: {order_id: {title: Order Id, type: integer}}
            required: [order_id]
            type: object
            additionalProperties: false
        - name: remember
          description: |-
            remember(item: str) -> str
            Put an item into the basket.
          parameters:
            properties: {item: {title: Item, type: string}}
            required: [item]
            type: object
            additionalProperties: false
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: Go.}
    response:
      tool_calls: [{id: call_dfb03021b6c74faabe977a6d, name: lookup, arguments: {order_id: 17}}]
      native:
        openai-chat:
          id: chatcmpl-829b03b7640942b2a0dc80d3
          created: 1798203851
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream: {events: [call.0, tool_calls.0.function.arguments *2, finish, "[DONE]"]}
    duration_ms: 67
    hash: "69fc13d63bb37471"
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: call_dfb03021b6c74faabe977a6d}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 1
    hash: fa09360e2f7bf917
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      tool_calls: [{id: call_0b06a9d42f2a46f1b50452f7, name: remember, arguments: {item: pen}}]
      native:
        openai-chat:
          id: chatcmpl-c13f2d3618f44fd28169a090
          created: 1798203851
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream:
            cuts: {choices.0.message.tool_calls.0.function.arguments: [7, 8]}
            events:
              - call.0
              - tool_calls.0.function.arguments *2
              - finish
              - "[DONE]"
    duration_ms: 12
    hash: "3a934052ea3fd6ca"
  - seq: 4
    kind: tool
    name: remember
    request: {answers: call_0b06a9d42f2a46f1b50452f7}
    response: {result: Added.}
    context: [{path: [basket], set: [pen]}]
    duration_ms: 0
    hash: c5e8734c5fb435a4
  - seq: 5
    kind: llm
    name: gpt-4o-mini
    request: {continues: 3, messages: [{role: tool, result_of: 4}]}
    response:
      content: Done.
      chunks: [2, 3]
      native:
        openai-chat:
          id: chatcmpl-41dda9ec107c4d2d91d8c107
          created: 1798203851
          choices: {"0": {logprobs: null}}
          $bare: true
    duration_ms: 9
    hash: "38f916750839cdd2"
