agenttape: 2
recorded_at: "2026-12-25T14:50:21+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools:
        - name: buy
          description: Buy tea.
          parameters: {properties: {count: {type: integer}}, required: [count], type: object}
      messages:
        - {role: user, content: Buy tea.}
    response:
      tool_calls: [{id: call_281e20c20ae043fcb9a91b7d, name: buy, arguments: {count: many}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2adae-6cda-7074-b00b-926b2c8df90b-0
          message: {like: whole, llm_output: {id: chatcmpl-31c2193f648c4129bb383a8a}}
    duration_ms: 446
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage temperature tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: "471949b4eeaf0dbd"
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      continues: 1
      messages:
        - role: tool
          tool_call_id: call_281e20c20ae043fcb9a91b7d
          content: |-
            Error invoking tool 'buy' with kwargs {'count': 'many'} with error:
             count: Input should be a valid integer, unable to parse string as an integer
             Please fix the error and try again.
    response:
      tool_calls: [{id: call_2c8bbc71612e4ec190fbc8ce, name: buy, arguments: {count: 2}}]
      usage: {input_tokens: 30, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2adae-71a9-7370-baf9-f6b6e10ac27d-0
          message: {like: whole, llm_output: {id: chatcmpl-8bdb6de5c903425cac0bb3fb}}
    duration_ms: 87
    hash: "326da5a7f81146b2"
  - seq: 3
    kind: tool
    name: buy
    wrote: [InMemoryVectorStore]
    request: {answers: call_2c8bbc71612e4ec190fbc8ce}
    response: {result: Bought.}
    context:
      - {effect: langchain.stream_writer, value: {progress: 50}}
      - effect: langchain.stream_writer
        unkept: a object is not a kind of data that a cassette can keep
      - {effect: langchain.custom_event, value: {name: bought, data: {count: 2}}}
      - effect: langchain.store_write
        value:
          namespace: [orders]
          key: last
          item: {count: 2}
          created_at: {$type: datetime, value: "2026-12-25T14:50:20.756938+00:00"}
          updated_at: {$type: datetime, value: "2026-12-25T14:50:20.757003+00:00"}
      - {of: state, path: [items], append: [tea]}
    duration_ms: 334
    hash: be43addfe07c4a9f
  - seq: 4
    kind: embedding
    name: DeterministicFakeEmbedding
    parent: 3
    request: {texts: [Bought tea.], settings: {size: 2}}
    response: {vectors: [{$type: float64, value: rMPvcdyl3b8IjjoNEHnxPw==}]}
    duration_ms: 240
    hash: "1a4eaa10efefd847"
  - seq: 5
    kind: llm
    name: gpt-test
    request: {continues: 2, messages: [{role: tool, result_of: 3}]}
    response:
      content: Done.
      usage: {input_tokens: 50, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2adae-7441-7090-946a-6cf061dc750e-0
          message: {like: whole, llm_output: {id: chatcmpl-b52cb0f701f940a583c9f4fb}}
    duration_ms: 137
    hash: "053352f1e0e7649d"
