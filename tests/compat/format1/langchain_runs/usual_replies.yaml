agenttape: 1
recorded_at: "2026-12-25T13:04:12+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Two words.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-4516-70e3-8ef6-71aa4c1a223a-0
          message: {like: detailed, llm_output: {id: chatcmpl-eb755a139c60cabf7e9f}}
    duration_ms: 7
    hash: "6acfbe92c6ddbbd7"
  - seq: 2
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Two words.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 11, output_tokens: 7}
      chunks: [10]
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-4521-763c-be26-442c671ef5c9
          cuts: {call 0: [7, 7, 1]}
          stream:
            - {like: empty, times: 2}
            - text
            - call
            - {like: piece, times: 3}
            - {like: finish, generation_info: {service_tier: default}}
            - detailed_usage
    duration_ms: 9
    hash: "0c262587b05b811c"
  - seq: 3
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Two words.
      reasoning: Think first.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        langchain:
          style: openai
          id: resp_131931867173b1980bd3
          message:
            like: completed
            content:
              - id: rs_131931867173b1980bd30
                summary: [{text: $reasoning, type: summary_text}]
                type: reasoning
              - {type: text, text: $content, annotations: [], id: msg_131931867173b1980bd31}
              - arguments: $json
                call_id: $id
                name: $name
                type: function_call
                id: fc_131931867173b1980bd32
                status: completed
            response_metadata: {id: $message, created_at: 1767225600.0, service_tier: default}
            usage_metadata: {input_token_details: {cache_creation: 0}}
            $drop: [chunk_position]
            order:
              usage_metadata.input_token_details: [1, 0]
              response_metadata: [8, 9, 2, 3, 0, 10, 1, 7, 4, 5, 6]
    duration_ms: 11
    hash: "24b5578e805a6f76"
  - seq: 4
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Two words.
      reasoning: Think first.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 11, output_tokens: 7}
      chunks: [10]
      native:
        langchain:
          style: openai
          id: resp_131931867173b1980bd3
          cuts: {call 0: [7, 7, 1]}
          stream:
            - {like: empty, content: [], response_metadata: {id: $message}}
            - like: empty
              content: [{id: rs_131931867173b1980bd30, summary: [], type: reasoning, index: 0}]
            - like: empty
              content:
                - summary: [{index: 0, type: summary_text, text: ""}]
                  index: 0
                  type: reasoning
                  id: rs_131931867173b1980bd30
            - like: empty
              content:
                - summary: [{index: 0, type: summary_text, text: $reasoning}]
                  index: 0
                  type: reasoning
            - {like: empty, content: []}
            - {like: block, content: {"0": {index: 1}}}
            - like: block
              content: {"0": {text: "", id: msg_131931867173b1980bd31, index: 1}}
              order: {content.0: [0, 1, 3, 2]}
            - like: block_call
              content: {"0": {id: fc_131931867173b1980bd32, index: 2}}
              tool_call_chunks: {"0": {index: 2}}
              order: {content.0: [0, 1, 2, 3, 5, 4]}
            - like: block_piece
              times: 3
              content: {"0": {index: 2}}
              tool_call_chunks: {"0": {index: 2}}
            - like: completed
              response_metadata: {created_at: 1767225600.0, service_tier: default}
              usage_metadata: {input_token_details: {cache_creation: 0}}
              order:
                usage_metadata.input_token_details: [1, 0]
                response_metadata: [8, 2, 3, 0, 9, 1, 7, 4, 5, 6]
    duration_ms: 13
    hash: "333c561045398d04"
  - seq: 5
    kind: llm
    name: claude-test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Two words.
      reasoning: Think first.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        langchain:
          style: anthropic
          id: lc_run--01a2ad4d-4551-7600-92a7-fcfaceeef9b2-0
          message:
            like: detailed
            content:
              - {signature: "", thinking: $reasoning, type: thinking}
              - {text: $content, type: text}
              - {id: $id, input: $arguments, name: $name, type: tool_use, toolset_name: null}
            llm_output: {id: msg_eb755a139c60cabf7e9f, usage: {inference_geo: null}}
            order: {response_metadata: [3, 0, 1, 2]}
    duration_ms: 45
    hash: cb4fec570976995d
  - seq: 6
    kind: llm
    name: claude-test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Two words.
      reasoning: Think first.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 11, output_tokens: 7}
      chunks: [10]
      native:
        langchain:
          style: anthropic
          id: lc_run--01a2ad4d-4580-7520-8aa0-d514a816ca21
          cuts: {call 0: [8, 8]}
          spellings: {"0": spaced}
          stream:
            - start
            - {like: thinking, content: {"0": {thinking: ""}}}
            - thinking
            - text
            - like: call
              content: {"0": {toolset_name: null, index: 2}}
              tool_call_chunks: {"0": {index: 2}}
              order: {content.0: [0, 1, 2, 3, 5, 4]}
            - like: piece
              content: {"0": {partial_json: "", index: 2}}
              tool_call_chunks: {"0": {args: "", index: 2}}
            - like: piece
              times: 2
              content: {"0": {index: 2}}
              tool_call_chunks: {"0": {index: 2}}
            - {like: finish, order: {usage_metadata.input_token_details: [1, 0]}}
    duration_ms: 10
    hash: "17c58270bdbd8f2e"
