agenttape: 2
recorded_at: "2026-12-25T14:46:30+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools: [{name: lookup, parameters: {type: object, properties: {order_id: {type: integer}}}}]
      shape: ["the tool lookup omits strict, which makes it strict"]
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: call_e526c30572754442927ff844, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        openai-responses:
          id: resp_4403a2303afb49fbb367d625
          created_at: 1798209979
          $layout:
            - {type: message, id: msg_65ad9280cfb647ba9a754413}
            - {type: function_call, id: fc_0b9aca3d79664a49bd4dcb25, $spelling: spaced}
          $bare: true
          $headers: {x-request-id: req_706ed308aba54f1cbddcd988}
    duration_ms: 68
    hash: f7113c7f12561c04
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      tools: [{name: lookup, parameters: {type: object, properties: {order_id: {type: integer}}}}]
      shape: ["the tool lookup omits strict, which makes it strict"]
      messages:
        - {role: user, content: "Where is order 17?"}
        - {response_of: 1}
        - {role: tool, tool_call_id: call_e526c30572754442927ff844, content: Shipped.}
    response:
      content: It shipped.
      usage: {input_tokens: 40, output_tokens: 2}
      chunks: [2, 9]
      native:
        openai-responses:
          id: resp_6fe6bee8a63e4cd08fc1ca0f
          created_at: 1798209987
          $layout: [{type: message, id: msg_19b9c97ffae94ba69c6b7b38}]
          $bare: true
          $headers: {x-request-id: req_5d98d73cadf447989bc6ea61}
    duration_ms: 2898
    hash: "7c8b47b7def19325"
