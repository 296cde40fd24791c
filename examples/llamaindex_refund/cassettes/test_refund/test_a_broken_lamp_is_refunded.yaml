agenttape: 1
recorded_at: "2026-12-25T07:50:45+00:00"
note: Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct, run locally.
events:
  - seq: 1
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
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
        - {id: call_7d30cb385e42472a97987ab4, name: lookup_order, arguments: {order_id: 1042}}
      native:
        openai-chat:
          id: chatcmpl-09ccc8c4b38f401e99611c49
          created: 1798184972
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream:
            cuts: {choices.0.message.tool_calls.0.function.arguments: [18]}
            events:
              - start call.0 tool_calls.0.function.arguments:
                  choices: {"0": {delta: {$drop: [content]}}}
              - finish
              - "[DONE]"
    duration_ms: 17806
    hash: "86bab8f6a397bceb"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_7d30cb385e42472a97987ab4}
    response: {result: Order 1042 is a desk lamp. It cost 40 dollars and was delivered on Monday.}
    duration_ms: 1
    hash: "4f6f39519f3782c2"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response:
      content: The status of order 1042 is that it is a desk lamp, costing 40 dollars, delivered on Monday, and has not been completed yet.
      chunks: [3, 7, 3, 6, 1, 1, 1, 1, 1, 3, 5, 3, 3, 2, 5, 5, 2, 8, 1, 1, 8, 2, 12, 7, 2, 7, 4, 5, 10, 4, 1]
      native:
        openai-chat:
          id: chatcmpl-cd72c697e98d463bad9588e6
          created: 1798184990
          $bare: true
          $stream: {events: [start content, content *30, finish, "[DONE]"]}
    duration_ms: 14436
    hash: "0de94eb5cc9f2a98"
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: It arrived broken. Refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_d9ea9705cbba4855bce957c1, name: refund, arguments: {order_id: 1042, dollars: 40}}
      native:
        openai-chat:
          id: chatcmpl-9d3322a6f3c2459ea3137f9c
          created: 1798185004
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream:
            cuts: {choices.0.message.tool_calls.0.function.arguments: [33]}
            events:
              - start call.0 tool_calls.0.function.arguments:
                  choices: {"0": {delta: {$drop: [content]}}}
              - finish
              - "[DONE]"
    duration_ms: 24700
    hash: "0fba43b72fc5d986"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_d9ea9705cbba4855bce957c1}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 1
    hash: aa3a15e1d2c39de7
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: 'The tool refund({"order_id": 1042, "dollars": 40}) returned: Refunded 40 dollars for order 1042.'
      chunks: [3, 5, 7, 14, 1, 1, 1, 1, 2, 11, 1, 1, 3, 10, 6, 2, 1, 1, 1, 8, 4, 6, 1, 1, 1, 1, 1, 1]
      native:
        openai-chat:
          id: chatcmpl-42ee6d52d43b43ea95f364b7
          created: 1798185029
          $bare: true
          $stream: {events: [start content, content *27, finish, "[DONE]"]}
    duration_ms: 15610
    hash: cc250f135d082b58
