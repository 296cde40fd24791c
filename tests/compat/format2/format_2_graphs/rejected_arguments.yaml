agenttape: 2
recorded_at: "2026-12-25T14:46:26+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    plumbing: [call_8597258f43cf4bfa9e7b2be3]
    request: {messages: [{role: user, content: "Where is it?"}]}
    response:
      tool_calls: [{id: call_8597258f43cf4bfa9e7b2be3, name: lookup, arguments: {order_id: mine}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2adaa-debc-71e2-a71f-b34a8c7eb713-0
          message: {like: whole, llm_output: {id: chatcmpl-060f12daa63e4401a91ac131}}
    duration_ms: 290
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage temperature tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: "6b4ed2998438e0f0"
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      continues: 1
      messages:
        - {role: tool, tool_call_id: call_8597258f43cf4bfa9e7b2be3, content: Give a number.}
    response:
      content: Which order?
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2adaa-e0ac-7547-8ac1-3f1d135ac120-0
          message: {like: whole, llm_output: {id: chatcmpl-b6493155d612403eb68ec4c5}}
    duration_ms: 194
    hash: b4e6406ddceef7bb
