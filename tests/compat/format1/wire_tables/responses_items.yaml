agenttape: 1
recorded_at: "2026-12-25T13:04:29+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: Yes.
      reasoning: |-
        Short.

        Long.
      tool_calls: [{id: call_1, name: lookup, arguments: {}}, {id: call_2, name: sql, arguments: GO}]
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-responses:
          id: resp_8ba8a85b2bc473715706
          completed_at: 1767225601
          $layout:
            - {type: reasoning, id: rs_0}
            - type: reasoning
              id: rs_1
              summary: [{type: summary_text, text: 1}]
              content: [{type: reasoning_text, text: -1}]
            - type: message
              id: msg_1
              content:
                "0":
                  annotations:
                    - type: url_citation
                      url: https://shop.test
                      title: Shop
                      start_index: 0
                      end_index: 1
                "1": {type: refusal, refusal: No.}
            - {type: function_call, id: fc_1}
            - {type: custom_tool_call, id: ctc_1}
            - {id: mcp_1, type: mcp_call, name: find, arguments: "{}", output: Found.}
            - {id: mcp_2, type: mcp_list_tools, tools: [{name: find}]}
            - {id: ci_1, type: code_interpreter_call, code: "1+1", outputs: [], status: completed}
          $headers: {x-request-id: req_1}
    duration_ms: 2
    hash: "94561c12ec4f42f3"
  - seq: 2
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: Yes.
      reasoning: |-
        Short.

        Long.
      tool_calls: [{id: call_1, name: lookup, arguments: {}}, {id: call_2, name: sql, arguments: GO}]
      usage: {input_tokens: 11, output_tokens: 7}
      chunks: [4]
      native:
        openai-responses:
          id: resp_8ba8a85b2bc473715706
          completed_at: 1767225601
          $layout:
            - {type: reasoning, id: rs_0}
            - type: reasoning
              id: rs_1
              summary: [{type: summary_text, text: 1}]
              content: [{type: reasoning_text, text: -1}]
            - type: message
              id: msg_1
              content:
                "0":
                  annotations:
                    - type: url_citation
                      url: https://shop.test
                      title: Shop
                      start_index: 0
                      end_index: 1
                "1": {type: refusal, refusal: No.}
            - {type: function_call, id: fc_1}
            - {type: custom_tool_call, id: ctc_1}
            - {id: mcp_1, type: mcp_call, name: find, arguments: "{}", output: Found.}
            - {id: mcp_2, type: mcp_list_tools, tools: [{name: find}]}
            - {id: ci_1, type: code_interpreter_call, code: "1+1", outputs: [], status: completed}
    duration_ms: 6
    hash: "4c3f5b7253c1c794"
