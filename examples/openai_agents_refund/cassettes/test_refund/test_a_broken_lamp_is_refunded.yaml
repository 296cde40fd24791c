agenttape: 1
recorded_at: "2026-12-25T06:44:36+00:00"
note: Recorded from a scripted server.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.0}
      tools:
        - name: lookup_order
          description: Get an order's item, price and status.
          parameters:
            properties: {order_id: {title: Order Id, type: integer}}
            required: [order_id]
            title: lookup_order_args
            type: object
            additionalProperties: false
          native: {strict: true}
        - name: refund
          description: Pay money back for an order.
          parameters:
            properties:
              order_id: {title: Order Id, type: integer}
              dollars: {title: Dollars, type: integer}
            required: [order_id, dollars]
            title: refund_args
            type: object
            additionalProperties: false
          native: {strict: true}
      messages:
        - role: system
          content: You are a shop's support agent. Use the tools to look up orders and to refund them. Be brief.
        - {role: user, content: "What is the status of order 1042?"}
    response:
      tool_calls:
        - {id: call_8d68704214084056961e8d0c, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-94f772b7260e48f08ec7d0cd
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798181075
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_064380078d0540e2854b85f7}
    duration_ms: 450
    hash: "90f1eb3828fe7b08"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_8d68704214084056961e8d0c}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 16
    hash: "0f87f0ad36923f56"
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: Order 1042, a desk lamp, arrived broken.
      usage: {input_tokens: 40, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-00eb6da432e6413f81018219
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798181075
          $bare: true
          $headers: {x-request-id: req_1afaec71bdda455db2599325}
    duration_ms: 25
    hash: "2c0ed8c8145d05bb"
  - seq: 4
    kind: llm
    name: gpt-4o-mini
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_504050fe7f4343b18b50c14a, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 60, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-65698d223ccb481d8dcfa3d5
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798181075
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_369ca8a3df024ed5b5b634e6}
    duration_ms: 24
    hash: "39f1e85a0706fa21"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_504050fe7f4343b18b50c14a}
    response: {result: Refunded 40 dollars for order 1042.}
    context: [{path: [refunded], append: [1042]}]
    duration_ms: 3
    hash: ba1c7739b69c024a
  - seq: 6
    kind: llm
    name: gpt-4o-mini
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: I have refunded 40 dollars for order 1042.
      usage: {input_tokens: 80, output_tokens: 8}
      native:
        openai-chat:
          id: chatcmpl-2612c642e8dc4fbfa4f73faf
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798181075
          $bare: true
          $headers: {x-request-id: req_0c53ce9d271f4883bb9ea3c5}
    duration_ms: 35
    hash: "30de0c537ce0b712"
