agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools:
        - name: note
          description: Take a note.
          parameters: {properties: {text: {type: string}}, required: [text], type: object}
        - name: refund
          description: Refund an order.
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      tool_calls: [{id: call_5afc057ebec948c3947458b0, name: note, arguments: {text: Angry.}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-98d9-7508-94e4-19db0dc16de4-0
          message: {like: whole, llm_output: {id: chatcmpl-922263d8a7c94242a2a85c17}}
    duration_ms: 3
    hash: e4173f1334cc23b2
  - seq: 2
    kind: tool
    name: note
    request: {answers: call_5afc057ebec948c3947458b0}
    response:
      result: Noted.
      native: {langchain: {around: {$command: {update: {messages: [{$answer: {}}]}}}}}
    duration_ms: 0
    hash: "4c56d887a693183f"
  - seq: 3
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response:
      tool_calls: [{id: call_18e9a5493e1a4216aeb77b80, name: refund, arguments: {order_id: 17}}]
      usage: {input_tokens: 30, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-98e2-7669-aafd-b3879e43fcba-0
          message: {like: whole, llm_output: {id: chatcmpl-3713035971f746178951223c}}
    duration_ms: 3
    hash: "080694c3f1ec277d"
  - seq: 4
    kind: tool
    name: refund
    request: {answers: call_18e9a5493e1a4216aeb77b80}
    error:
      type: langgraph.errors:GraphInterrupt
      message: Interrupted.
      native: {langchain: {interrupt: {approve: 17}}}
    duration_ms: 0
    hash: "4d772118140ca528"
  - seq: 5
    kind: tool
    name: refund
    after: []
    request: {arguments: {order_id: 17}, native: {langchain: {resume: "yes"}}}
    response: {result: "Refund: yes", native: {langchain: {answered: 1}}}
    duration_ms: 0
    hash: bd92f5d68382ab07
  - seq: 6
    kind: llm
    name: gpt-test
    after: [3]
    request:
      continues: 3
      messages:
        - {role: tool, result_of: 5, tool_call_id: call_18e9a5493e1a4216aeb77b80}
    response:
      content: Done.
      usage: {input_tokens: 50, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-98f0-7756-980b-52798d61e2d8-0
          message: {like: whole, llm_output: {id: chatcmpl-9ce509e013b549329061a873}}
    duration_ms: 3
    hash: c341de9ad12630d7
