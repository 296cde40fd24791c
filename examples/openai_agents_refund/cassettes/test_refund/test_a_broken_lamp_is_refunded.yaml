agenttape: 1
recorded_at: "2026-12-25T07:51:44+00:00"
note: Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct, run locally.
events:
  - seq: 1
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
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
        - {id: call_7c7ced4aaa5e43d2bc2f7515, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 462, output_tokens: 35}
      native:
        openai-chat:
          id: chatcmpl-a6859eabe4324d299fb1b934
          choices: {"0": {logprobs: null}}
          created: 1798185070
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
    duration_ms: 17547
    hash: "80920942af479b45"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_7c7ced4aaa5e43d2bc2f7515}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 0
    hash: "944e9261bd5ba87e"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: The order 1042 has arrived, but it's broken.
      usage: {input_tokens: 106, output_tokens: 16}
      native:
        openai-chat:
          id: chatcmpl-507262d228004332897a1d34
          choices: {"0": {logprobs: null}}
          created: 1798185076
          $bare: true
    duration_ms: 6251
    hash: "92e3abc47a67bacd"
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_7893baf94c0142be83212599, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 547, output_tokens: 43}
      native:
        openai-chat:
          id: chatcmpl-b259c4d8eee74c10ab09b47c
          choices: {"0": {logprobs: null}}
          created: 1798185097
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
    duration_ms: 20376
    hash: "68f52c71bc2cc5e3"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_7893baf94c0142be83212599}
    response: {result: Refunded 40 dollars for order 1042.}
    context: [{path: [refunded], append: [1042]}]
    duration_ms: 1
    hash: f375352767aeedda
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: The refund for order 1042 has been successfully processed.
      usage: {input_tokens: 188, output_tokens: 15}
      native:
        openai-chat:
          id: chatcmpl-928adfcba9254d5782bc041d
          choices: {"0": {logprobs: null}}
          created: 1798185104
          $bare: true
    duration_ms: 7346
    hash: "987c78cf6c8e271f"
