agenttape: 1
recorded_at: "2026-12-25T07:16:37+00:00"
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
        - {id: call_b96244a475024c34b3b7dfad, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 462, output_tokens: 35}
      native:
        openai-chat:
          id: chatcmpl-85f2f56a61404edfa64c3903
          choices: {"0": {logprobs: null}}
          created: 1798182898
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
    duration_ms: 60027
    hash: "8ccd031b07f0b258"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_b96244a475024c34b3b7dfad}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 4
    hash: "2ba3a8c44a75152f"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: The order 1042 has arrived, but it's broken.
      usage: {input_tokens: 106, output_tokens: 16}
      native:
        openai-chat:
          id: chatcmpl-8cc78d4929e74677a4e8a18c
          choices: {"0": {logprobs: null}}
          created: 1798182916
          $bare: true
    duration_ms: 17898
    hash: "52f0c6be48e35fc6"
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_5238fde4d1ef487783be4b87, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 547, output_tokens: 43}
      native:
        openai-chat:
          id: chatcmpl-e2bca540bfd749a3b651ce96
          choices: {"0": {logprobs: null}}
          created: 1798182979
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
    duration_ms: 62638
    hash: "23ea217f834c9ae4"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_5238fde4d1ef487783be4b87}
    response: {result: Refunded 40 dollars for order 1042.}
    context: [{path: [refunded], append: [1042]}]
    duration_ms: 0
    hash: "18f85fdaff49e891"
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: The refund for order 1042 has been successfully processed.
      usage: {input_tokens: 188, output_tokens: 15}
      native:
        openai-chat:
          id: chatcmpl-ca31869a3ece4bf380204505
          choices: {"0": {logprobs: null}}
          created: 1798182997
          $bare: true
    duration_ms: 18269
    hash: e24d56858e751ec8
