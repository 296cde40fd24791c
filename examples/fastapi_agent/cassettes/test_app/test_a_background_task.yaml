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
    duration_ms: 13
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
      tool_calls: [{id: call_5b8b513ab70d42d09ed18121, name: refund, arguments: {order_id: 1042}}]
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad8d-6e15-7125-8f17-ba4143758fce-0
          message: {like: whole, llm_output: {id: chatcmpl-e4789bab61db450597dcfb8d}}
    duration_ms: 31
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage temperature tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: d48448d6f71851c9
  - seq: 3
    kind: tool
    name: refund
    request: {answers: call_5b8b513ab70d42d09ed18121}
    response: {result: Refunded order 1042.}
    duration_ms: 0
    hash: b66ae0e334e313dd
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
          id: lc_run--01a2ad8d-6e5f-754b-869f-fc6d59114919-0
          message: {like: whole, llm_output: {id: chatcmpl-a928763a092b4d11b4f7f5f9}}
    duration_ms: 41
    hash: "8b8d33d153c6423b"
draws: {uuid: {"app:create_app.open_ticket": [e55ed556-453c-45af-b0c6-f5f74ffccd4c]}}
