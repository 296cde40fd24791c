agenttape: 1
recorded_at: "2026-12-25T13:04:32+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: text-test
    request:
      params:
        temperature: 0.7
        top_p: 1
        frequency_penalty: 0
        presence_penalty: 0
        "n": 1
        max_tokens: 256
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          message:
            like: text
            generation_info: {finish_reason: $finish, logprobs: null}
            llm_output:
              token_usage: {prompt_tokens: $input, total_tokens: $total, completion_tokens: $output}
              model_name: $model
    duration_ms: 5
    hash: "3ae4eb9c4e057385"
  - seq: 2
    kind: llm
    name: text-test
    request:
      params:
        temperature: 0.7
        top_p: 1
        frequency_penalty: 0
        presence_penalty: 0
        "n": 1
        max_tokens: 256
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: On Monday.
      chunks: [2, 8]
      native:
        langchain:
          tokens: {keywords: {verbose: false, logprobs: null}}
          stream:
            - {like: text, times: 2, generation_info: {finish_reason: null, logprobs: null}}
            - {like: finish, generation_info: {logprobs: null, $drop: [model_name]}}
    duration_ms: 3
    hash: cb2f6af734cf651d
