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
      tool_calls: [{id: call_2c673c9ae0cb460fbf28911a, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        langchain:
          style: openai
          id: resp_8afc1d16d72e4656a40bdf4d
          spellings: {"0": spaced}
          message:
            like: response
            content:
              "0": {id: msg_8ed9257c15b34dce99c7ef8b}
              "1":
                arguments: $json
                call_id: $id
                name: $name
                type: function_call
                id: fc_0782d5ed4923448a97d922b9
                status: completed
            response_metadata: {created_at: 1798203851.0}
            usage_metadata: {input_token_details: {cache_creation: 0}}
            order:
              usage_metadata.input_token_details: [1, 0]
              response_metadata: [7, 9, 2, 3, 0, 1, 8, 4, 5, 6]
    duration_ms: 276
    hash: "0c0322685c42a42b"
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: call_2c673c9ae0cb460fbf28911a}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 0
    hash: "66e384dc07d15818"
  - seq: 3
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: It shipped.
      usage: {input_tokens: 40, output_tokens: 2}
      chunks: [2, 9]
      native:
        langchain:
          style: openai
          id: resp_d7ff0419a667439693bdb032
          stream:
            - {like: empty, content: [], response_metadata: {id: $message}}
            - {like: empty, content: []}
            - {like: block, times: 2}
            - like: block
              content: {"0": {text: "", id: msg_6279a6c05bdd466ebd2423dd}}
              order: {content.0: [0, 1, 3, 2]}
            - like: completed
              response_metadata: {created_at: 1798203851.0}
              usage_metadata: {input_token_details: {cache_creation: 0}}
              order:
                usage_metadata.input_token_details: [1, 0]
                response_metadata: [8, 2, 3, 0, 1, 7, 4, 5, 6]
    duration_ms: 43
    hash: "759d508c7996c8f5"
  - seq: 4
    kind: llm
    name: gpt-test
    request: {tools: {same_as: 1}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Looking.
      tool_calls: [{id: call_0dfe25069676458daa86b801, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        langchain:
          style: openai
          id: resp_ed081fdd4f2f4d9584aea742
          cuts: {call 0: [8, 8]}
          spellings: {"0": spaced}
          stream:
            - {like: empty, content: [], response_metadata: {id: $message}}
            - {like: empty, content: []}
            - {like: block, times: 2}
            - like: block
              content: {"0": {text: "", id: msg_ee5e02b947a04448b663a826}}
              order: {content.0: [0, 1, 3, 2]}
            - like: block_call
              content: {"0": {id: fc_a1892f3314d14873b9d326a9}}
              order: {content.0: [0, 1, 2, 3, 5, 4]}
            - {like: block_piece, times: 2}
            - like: completed
              response_metadata: {created_at: 1798203851.0}
              usage_metadata: {input_token_details: {cache_creation: 0}}
              order:
                usage_metadata.input_token_details: [1, 0]
                response_metadata: [8, 2, 3, 0, 1, 7, 4, 5, 6]
    duration_ms: 9
    hash: "9f22d6bb8505e4ac"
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
          id: resp_44a97d88965d47f4b2f47291
          message:
            like: response
            content: {"0": {id: msg_081fdd3cabc74766ae338864}}
            response_metadata: {created_at: 1798203851.0}
            usage_metadata: {input_token_details: {cache_creation: 0}}
            order:
              usage_metadata.input_token_details: [1, 0]
              response_metadata: [7, 9, 2, 3, 0, 1, 8, 4, 5, 6]
    duration_ms: 4
    hash: "38740074020d608e"
