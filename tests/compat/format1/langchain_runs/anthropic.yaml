agenttape: 1
recorded_at: "2026-12-25T13:04:11+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: claude-test
    request:
      params: {max_tokens: 50}
      tools:
        - name: lookup
          description: Find an order.
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: toolu_eb4c15d0a07345eba751060c, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        langchain:
          style: anthropic
          id: lc_run--01a2ad4d-441c-715e-b65a-3aba439ce15b-0
          message:
            like: detailed
            content:
              - {text: $content, type: text}
              - {id: $id, input: $arguments, name: $name, type: tool_use, toolset_name: null}
            usage_metadata:
              input_token_details:
                $drop:
                  - cache_read
                  - cache_creation
                  - ephemeral_5m_input_tokens
                  - ephemeral_1h_input_tokens
            llm_output:
              id: msg_bbeb8e9c44204b1893658863
              usage:
                cache_creation: null
                cache_creation_input_tokens: null
                cache_read_input_tokens: null
                inference_geo: null
                service_tier: null
            order: {response_metadata: [3, 0, 1, 2]}
    duration_ms: 75
    hash: "8819374fbbe3d225"
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: toolu_eb4c15d0a07345eba751060c}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 0
    hash: ca6b17c8bbf592b6
  - seq: 3
    kind: llm
    name: claude-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      chunks: [2, 9]
      native:
        langchain:
          style: anthropic
          id: lc_run--01a2ad4d-446c-759a-915a-7972e2218390
          stream:
            - {like: start, content: []}
            - {like: block, times: 2}
            - like: finish
              content: []
              usage_metadata: {input_token_details: {$drop: [cache_read, cache_creation]}}
    duration_ms: 24
    hash: bd4aad45e70ce570
  - seq: 4
    kind: llm
    name: claude-test
    request:
      params: {max_tokens: 50}
      tools: {same_as: 1}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: toolu_f3eb10148e7c492bb67e3ef3, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        langchain:
          style: anthropic
          id: lc_run--01a2ad4d-4488-7776-b056-f43da0cf2271
          cuts: {call 0: [8, 8]}
          spellings: {"0": spaced}
          stream:
            - {like: start, content: []}
            - {like: block, times: 2}
            - like: call
              content: {"0": {toolset_name: null}}
              order: {content.0: [0, 1, 2, 3, 5, 4]}
            - {like: piece, times: 2}
            - like: finish
              content: []
              usage_metadata: {input_token_details: {$drop: [cache_read, cache_creation]}}
    duration_ms: 10
    hash: bca9a5bac80376bb
  - seq: 5
    kind: llm
    name: claude-test
    request:
      params: {max_tokens: 50}
      tools: {same_as: 1}
      messages:
        - {role: user, content: "And now?"}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          style: anthropic
          id: lc_run--01a2ad4d-4494-7773-a3c2-2a8cc3a2d164-0
          message:
            like: detailed
            usage_metadata:
              input_token_details:
                $drop:
                  - cache_read
                  - cache_creation
                  - ephemeral_5m_input_tokens
                  - ephemeral_1h_input_tokens
            llm_output:
              id: msg_fc88d6fc47ee4f28aa1aecad
              usage:
                cache_creation: null
                cache_creation_input_tokens: null
                cache_read_input_tokens: null
                inference_geo: null
                service_tier: null
            order: {response_metadata: [3, 0, 1, 2]}
    duration_ms: 5
    hash: "5b4b1d56a1dd193a"
