agenttape: 1
recorded_at: "2026-12-25T06:46:36+00:00"
note: Recorded from a scripted server, not from a real model.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.0, tool_choice: auto, parallel_tool_calls: true}
      tools:
        - name: lookup_order
          description: |-
            lookup_order(order_id: int) -> str
            Look up the status and the price of an order.
          parameters:
            properties: {order_id: {title: Order Id, type: integer}}
            required: [order_id]
            type: object
            additionalProperties: false
        - name: refund
          description: |-
            refund(order_id: int, dollars: int) -> str
            Pay money back for an order.
          parameters:
            properties:
              order_id: {title: Order Id, type: integer}
              dollars: {title: Dollars, type: integer}
            required: [order_id, dollars]
            type: object
            additionalProperties: false
      messages:
        - {role: system, content: You help the customers of a shop. Be brief.}
        - {role: user, content: "What is the status of order 1042?"}
    response:
      tool_calls:
        - {id: call_8a299881f30743f988d13435, name: lookup_order, arguments: {order_id: 1042}}
      native:
        openai-chat:
          id: chatcmpl-aea1503a18374584aa968eb6
          created: 1798181196
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream: {events: [call.0, tool_calls.0.function.arguments *2, finish, "[DONE]"]}
    duration_ms: 300
    hash: "1a89b2826f7dccc2"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_8a299881f30743f988d13435}
    response: {result: Order 1042 is a desk lamp. It cost 40 dollars and was delivered on Monday.}
    duration_ms: 7
    hash: "08f728078fb74782"
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response:
      content: Order 1042, a desk lamp, was delivered on Monday.
      chunks: [5, 6, 2, 5, 6, 4, 10, 3, 8]
      native:
        openai-chat:
          id: chatcmpl-0fa3c83d3212430e988b1e05
          created: 1798181196
          choices: {"0": {logprobs: null}}
          $bare: true
    duration_ms: 17
    hash: bc09e084e9398641
  - seq: 4
    kind: llm
    name: gpt-4o-mini
    request:
      continues: 3
      messages:
        - {role: user, content: It arrived broken. Refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_71c3f5f660b1487e99d6723b, name: refund, arguments: {order_id: 1042, dollars: 40}}
      native:
        openai-chat:
          id: chatcmpl-d5146a1fdd0a44e7b11af141
          created: 1798181196
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream:
            cuts: {choices.0.message.tool_calls.0.function.arguments: [16, 17]}
            events:
              - call.0
              - tool_calls.0.function.arguments *2
              - finish
              - "[DONE]"
    duration_ms: 12
    hash: "06f1a41c3fbdf840"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_71c3f5f660b1487e99d6723b}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 1
    hash: c5c492d7846345b6
  - seq: 6
    kind: llm
    name: gpt-4o-mini
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: I have refunded 40 dollars for order 1042.
      chunks: [1, 5, 9, 3, 8, 4, 6, 6]
      native:
        openai-chat:
          id: chatcmpl-5566fe6a4b5949fc81fc3006
          created: 1798181196
          choices: {"0": {logprobs: null}}
          $bare: true
    duration_ms: 16
    hash: f361abbb588fc7e9
