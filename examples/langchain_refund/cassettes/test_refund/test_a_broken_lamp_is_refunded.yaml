agenttape: 1
recorded_at: "2026-12-25T06:50:05+00:00"
note: Recorded from the scripted server in examples/demo, not from a real model.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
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
      tool_calls: [{id: call_2, name: lookup_order, arguments: {order_id: 1042}}]
      usage: {input_tokens: 48, output_tokens: 41}
      native:
        langchain:
          style: openai
          id: lc_run--01a2abf6-c3b8-7710-8c0d-4117f403edda-0
          message: {like: whole, llm_output: {id: scripted-48}}
    duration_ms: 119
    hash: "39a4264ad2e474fc"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_2}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 0
    hash: efafe101d1ad7302
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: Your desk lamp (40 dollars) arrived broken. I am sorry.
      usage: {input_tokens: 124, output_tokens: 22}
      native:
        langchain:
          style: openai
          id: lc_run--01a2abf6-c441-7347-bc00-71135b4eabb1-0
          message: {like: whole, llm_output: {id: scripted-124}}
    duration_ms: 9
    hash: "82a4946ad9a3a394"
  - seq: 4
    kind: llm
    name: gpt-4o-mini
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls: [{id: call_6, name: refund, arguments: {order_id: 1042, dollars: 40}}]
      usage: {input_tokens: 165, output_tokens: 44}
      native:
        langchain:
          style: openai
          id: lc_run--01a2abf6-c452-721c-beaa-91ecf83f042c-0
          message: {like: whole, llm_output: {id: scripted-165}}
    duration_ms: 8
    hash: f7cab054bf77d5f9
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_6}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 12
    hash: "2b8d97b1f546e18c"
  - seq: 6
    kind: llm
    name: gpt-4o-mini
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: Done. Refunded 40 dollars for order 1042.
      usage: {input_tokens: 234, output_tokens: 19}
      native:
        langchain:
          style: openai
          id: lc_run--01a2abf6-c46f-776d-a534-1730454d23ff-0
          message: {like: whole, llm_output: {id: scripted-234}}
    duration_ms: 6
    hash: a6447cbe6ce45f60
