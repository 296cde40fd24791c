agenttape: 1
recorded_at: "2026-12-25T13:04:32+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: shop
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: ok
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-9602-769d-81b6-c9652d2ea757-0
          message:
            like: whole
            generation_info: {content_filter_results: {}}
            llm_output: {model_name: null, id: chatcmpl-5ef2ff53bccd44c1a5007d56}
    duration_ms: 4
    hash: c6028bbe3ec256b0
  - seq: 2
    kind: llm
    name: shop
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: ok
      usage: {input_tokens: 10, output_tokens: 2}
      chunks: [1, 1]
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-9607-7251-b7c4-b4b1673e9a75
          stream:
            - empty
            - {like: text, times: 2}
            - {like: finish, generation_info: {$drop: [model_name]}}
            - usage
    duration_ms: 4
    hash: "0da934a1cd1b28c0"
