agenttape: 1
recorded_at: "2026-12-25T13:04:11+00:00"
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
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: call_6b88b5b4a3054038bde7e4c2, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-4111-75c4-a8f4-0617fea3f08f-0
          message: {like: whole, llm_output: {id: chatcmpl-84ac389695734a5d94f93105}}
    duration_ms: 60
    hash: "0df3f108b6ee2bc6"
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: call_6b88b5b4a3054038bde7e4c2}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 0
    hash: c1d66e1e0ed4d5a0
  - seq: 3
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      chunks: [2, 9]
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-4155-76db-ae37-45f7014c19f2
          stream: [empty, {like: text, times: 2}, finish, usage]
    duration_ms: 16
    hash: "5e5357c383c32ddf"
  - seq: 4
    kind: llm
    name: gpt-test
    request: {tools: {same_as: 1}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Looking.
      tool_calls: [{id: call_e9ebe99c7a4c4323871a4069, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-4169-77ff-a41b-38cc54824694
          cuts: {call 0: [8, 8]}
          spellings: {"0": spaced}
          stream: [empty, {like: text, times: 2}, call, {like: piece, times: 2}, finish, usage]
    duration_ms: 9
    hash: "3efc60fe7180670d"
  - seq: 5
    kind: llm
    name: gpt-test
    request: {tools: {same_as: 1}, messages: [{role: user, content: "And now?"}]}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-4176-75d0-92f4-8d0b53cf2803-0
          message: {like: whole, llm_output: {id: chatcmpl-33232906683c44fea0603821}}
    duration_ms: 6
    hash: "306a48b7d070efe1"
