agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools:
        - name: lookup
          description: Find an order.
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: call_40da7e7259fd4f82b5c98007, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 20, output_tokens: 7}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-980b-74c3-bc3b-4ecb76288e1c-0
          message: {like: whole, llm_output: {id: chatcmpl-5e9536154e3c4709b6001985}}
    duration_ms: 18
    hash: "6ba35c646e1bc04c"
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: call_40da7e7259fd4f82b5c98007}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 0
    hash: "2360bf7fdb05141b"
  - seq: 3
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: It shipped.
      usage: {input_tokens: 40, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-9823-744d-9099-e45d31da43a1-0
          message: {like: whole, llm_output: {id: chatcmpl-58ac393fede44858a06b6573}}
    duration_ms: 5
    hash: "06067bba5db9ef5f"
  - seq: 4
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "When?"}]}
    response:
      content: On Monday.
      usage: {input_tokens: 10, output_tokens: 2}
      chunks: [2, 8]
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-982a-7445-bd9f-114504fa0eb3
          stream: [empty, {like: text, times: 2}, finish, usage]
    duration_ms: 6
    hash: c00274df025069f9
