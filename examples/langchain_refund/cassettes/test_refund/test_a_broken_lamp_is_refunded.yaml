agenttape: 1
recorded_at: "2026-12-25T07:49:32+00:00"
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
        - {id: call_78464c9ad24441dfbf1104e1, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 401, output_tokens: 35}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ac2c-5d2a-7564-b2aa-cc04b7a9ee0c-0
          message: {like: whole, llm_output: {id: chatcmpl-19ee65d7b4b341f1a5e224bd}}
    duration_ms: 16558
    hash: "25bc83cae7e645e9"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_78464c9ad24441dfbf1104e1}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 0
    hash: a5e7b06b269f38e9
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
          id: lc_run--01a2ac2c-9de0-7135-9afb-2b2dc85fe739-0
          message: {like: whole, llm_output: {id: chatcmpl-ceeacd86eb6447aca7daef7c}}
    duration_ms: 8442
    hash: f9f408824865f5a0
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_6a92843855c4466196838ee0, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 493, output_tokens: 43}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ac2c-bedd-7559-8ea5-bd8ea3752aa2-0
          message: {like: whole, llm_output: {id: chatcmpl-b1f1830a97db45f28a43bbde}}
    duration_ms: 19842
    hash: f26ed443f9371896
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_6a92843855c4466196838ee0}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 2
    hash: c9f9d4927be31d95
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
          id: lc_run--01a2ac2d-0c67-7645-bf81-b32b1fce9a43-0
          message: {like: whole, llm_output: {id: chatcmpl-dd16e591e0734f31b2a3a94f}}
    duration_ms: 9125
    hash: "131f5a82dd341d49"
