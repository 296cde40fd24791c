agenttape: 2
recorded_at: "2026-12-25T14:14:34+00:00"
note: Recorded from a scripted server, not from a real model.
events:
  - seq: 1
    kind: embedding
    name: text-embedding-3-small
    request:
      texts: [A broken item is refunded in full., A damaged order is refunded on request.]
      params: {dimensions: 8}
      settings: {check_embedding_ctx_length: false}
    response:
      vectors:
        - {$type: float32, value: T2tKvtXCd76JUsI+KyAhv2h0ij5MN4e+TP7YPt0JTD4=}
        - {$type: float32, value: PJZWP54mKz4MhjW+CjiRva6MhT4MhrW+niYrPg/U2b0=}
    duration_ms: 36
    unset: allowed_special deployment=#6eb4c4af disallowed_special embedding_ctx_length=8191 model_kwargs skip_empty tiktoken_enabled=True tiktoken_model_name
    hash: "916807eaaa726295"
  - seq: 2
    kind: embedding
    name: text-embedding-3-small
    request:
      texts: [Order 1042 arrived broken. Please refund it.]
      params: {dimensions: 8}
      settings: {check_embedding_ctx_length: false}
    response: {vectors: [{$type: float32, value: s5MLPmOy7r1nY1O/3QIyPaTPeD63CDQ+D9QhPFuM4b4=}]}
    duration_ms: 18
    hash: "9ca9f8313451609e"
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request:
      tools:
        - name: refund
          description: Pay an order's money back.
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
      messages:
        - role: system
          content: "You are a shop's support agent. The policy: A damaged order is refunded on request."
        - {role: user, content: Order 1042 arrived broken. Please refund it.}
    response:
      tool_calls: [{id: call_615bb28717d542629934cda3, name: refund, arguments: {order_id: 1042}}]
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad8d-b157-739c-803e-4a4257fb3378-0
          message: {like: whole, llm_output: {id: chatcmpl-e9db50706b2940389748d803}}
    duration_ms: 73
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage temperature tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: "72b81186684bb384"
  - seq: 4
    kind: tool
    name: refund
    request: {answers: call_615bb28717d542629934cda3}
    response: {result: Refunded order 1042.}
    duration_ms: 2
    hash: "7cf8c5e568a41f78"
  - seq: 5
    kind: llm
    name: gpt-4o-mini
    request: {continues: 3, messages: [{role: tool, result_of: 4}]}
    response:
      content: I have refunded order 1042.
      usage: {input_tokens: 40, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad8d-b1e1-71bf-9e31-596490044030-0
          message: {like: whole, llm_output: {id: chatcmpl-cad909a1a6be43b9aab349ba}}
    duration_ms: 17
    hash: f57fff47dbe89928
