agenttape: 1
recorded_at: "2026-12-25T07:09:56+00:00"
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
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
        - name: refund
          description: Pay money back for an order.
          parameters:
            properties: {order_id: {type: integer}, dollars: {type: integer}}
            required: [order_id, dollars]
            type: object
      messages:
        - role: system
          content: You are a shop's support agent. Use the tools to look up orders and to refund them. Be brief.
        - {role: user, content: "What is the status of order 1042?"}
    response:
      tool_calls:
        - {id: call_426740acbc184292a244f83e, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 401, output_tokens: 35}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ac07-55c0-712c-9664-ff9df9472602-0
          message: {like: whole, llm_output: {id: chatcmpl-2a1376f7ccd643979a2305c2}}
    duration_ms: 60203
    hash: f898011df566e8c2
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_426740acbc184292a244f83e}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 0
    hash: cfc5b9e903bd82e1
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: The order for a desk lamp with a total cost of $40 has arrived, but it's broken.
      usage: {input_tokens: 106, output_tokens: 23}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ac08-40f2-707e-b77b-2597a44793da-0
          message: {like: whole, llm_output: {id: chatcmpl-c6d74faa03684abcb45b5ac6}}
    duration_ms: 14868
    hash: "36883dae33c6b42b"
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_9e5eb6fcf26a4a24a35a4c4a, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 493, output_tokens: 43}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ac08-7b0e-7025-b49a-3ff95579b3e3-0
          message: {like: whole, llm_output: {id: chatcmpl-01350dda7dd946b4bea874ae}}
    duration_ms: 21103
    hash: b7c8303b848558f3
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_9e5eb6fcf26a4a24a35a4c4a}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 2
    hash: "79568d047c05af23"
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: The order for a desk lamp with a total cost of $40 has been refunded.
      usage: {input_tokens: 195, output_tokens: 20}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ac08-cd86-7531-9364-17f068ec2e6c-0
          message: {like: whole, llm_output: {id: chatcmpl-1d1d972fd9314da883d03b06}}
    duration_ms: 9155
    hash: "2de733a53867067f"
