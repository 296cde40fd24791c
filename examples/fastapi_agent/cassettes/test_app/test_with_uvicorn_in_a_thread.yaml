agenttape: 2
recorded_at: "2026-12-25T14:14:17+00:00"
note: Recorded from a scripted server, not from a real model.
events:
  - seq: 1
    kind: embedding
    name: text-embedding-3-small
    request:
      texts: [Order 1042 arrived broken. Please refund it.]
      params: {dimensions: 8}
      settings: {check_embedding_ctx_length: false}
    response: {vectors: [{$type: float32, value: s5MLPmOy7r1nY1O/3QIyPaTPeD63CDQ+D9QhPFuM4b4=}]}
    duration_ms: 29
    unset: allowed_special deployment=#6eb4c4af disallowed_special embedding_ctx_length=8191 model_kwargs skip_empty tiktoken_enabled=True tiktoken_model_name
    hash: "9ca9f8313451609e"
  - seq: 2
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
      tool_calls: [{id: call_7f61c2ca7a4d4428aa809b48, name: refund, arguments: {order_id: 1042}}]
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad8d-7119-7242-b767-3ef27a151339-0
          message: {like: whole, llm_output: {id: chatcmpl-13f59758e27f4b1699dbfa0d}}
    duration_ms: 33
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage temperature tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: "366d2a003fa2ba37"
  - seq: 3
    kind: tool
    name: refund
    request: {answers: call_7f61c2ca7a4d4428aa809b48}
    response: {result: Refunded order 1042.}
    duration_ms: 0
    hash: "792f0c301e3644a1"
  - seq: 4
    kind: llm
    name: gpt-4o-mini
    request: {continues: 2, messages: [{role: tool, result_of: 3}]}
    response:
      content: I have refunded order 1042.
      usage: {input_tokens: 40, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad8d-7182-77cc-99f1-096b3e7848da-0
          message: {like: whole, llm_output: {id: chatcmpl-db46ac0a61b54a819fd169ee}}
    duration_ms: 32
    hash: "238fc3bcdc6ef29a"
