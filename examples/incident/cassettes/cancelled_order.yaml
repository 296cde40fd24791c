agenttape: 2
recorded_at: "2026-12-25T14:35:49+00:00"
note: A fork of a run that a Recorder saved. A scripted server played the model.
inputs:
  method: POST
  path: /chat
  query: ""
  headers: {accept: "*/*", user-agent: testclient, content-type: application/json}
  json: {customer: ann, text: "Where is it?"}
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    borrowed: true
    request:
      tools:
        - name: order_status
          description: Look up an order.
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
      messages:
        - role: system
          content: "You are a shop's support agent. Answer in JSON, as {\"text\": ...}. Do so even when you have bad news."
        - {role: user, content: "Hello, this is about order 17."}
        - {role: assistant, content: '{"text": "Hello! How can I help?"}'}
        - {role: user, content: "Where is it?"}
    response:
      tool_calls:
        - {id: call_47aecec8632148e1b2ebadc2, name: order_status, arguments: {order_id: 17}}
      usage: {input_tokens: 40, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ada1-229e-72e5-ac7a-e112579a5386-0
          message: {like: whole, llm_output: {id: chatcmpl-b8a2445092e442ddbeb4712b}}
    duration_ms: 41
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage temperature tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: ca4a707efe54614b
  - seq: 2
    kind: tool
    name: order_status
    request: {answers: call_47aecec8632148e1b2ebadc2}
    response: {result: cancelled}
    duration_ms: 0
    hash: "6908d0ad9bea8a48"
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response:
      content: '{"text": "I am sorry, order 17 was cancelled."}'
      usage: {input_tokens: 60, output_tokens: 8}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ada1-27b3-7384-b9e3-18f32f819797-0
          message: {like: whole, llm_output: {id: chatcmpl-925e3a517d124ccf9fe74c33}}
    duration_ms: 43
    hash: aa247840a010d086
starting_state:
  - source: langgraph.checkpointer
    read: [checkpoint, ann, "", "1f200707-9b0e-68a5-8001-1713cb4cabef"]
    value:
      checkpoint:
        v: 4
        ts: "2026-12-25T14:35:47.988010+00:00"
        id: "1f200707-9b0e-68a5-8001-1713cb4cabef"
        channel_versions:
          __start__: "00000000000000000000000000000002.0.5100578772457077"
          messages: "00000000000000000000000000000003.0.3597883634085556"
          branch:to:model: "00000000000000000000000000000003.0.3597883634085556"
        versions_seen:
          __input__: {}
          __start__: {__start__: "00000000000000000000000000000001.0.4032785956123216"}
          model: {"branch:to:model": "00000000000000000000000000000002.0.5100578772457077"}
        updated_channels: [messages]
        channel_values:
          messages:
            - $type: pydantic
              class: langchain_core.messages.human:HumanMessage
              value:
                content: Hello, this is about order 17.
                additional_kwargs: {}
                response_metadata: {}
                type: human
                name: null
                id: "9cb686d6-2daa-461d-a9b8-2befc28d7972"
            - $type: pydantic
              class: langchain_core.messages.ai:AIMessage
              value:
                content: '{"text": "Hello! How can I help?"}'
                additional_kwargs: {refusal: null}
                response_metadata:
                  token_usage:
                    completion_tokens: 6
                    prompt_tokens: 20
                    total_tokens: 26
                    completion_tokens_details: null
                    prompt_tokens_details: null
                  model_provider: openai
                  model_name: gpt-4o-mini
                  system_fingerprint: null
                  id: chatcmpl-0eda965c07624c1c9bee5455
                  finish_reason: stop
                  logprobs: null
                  normalized_finish_reason: stop
                type: ai
                name: null
                id: lc_run--01a2ada1-20a8-73ac-add3-8fdd20ae5470-0
                tool_calls: []
                invalid_tool_calls: []
                usage_metadata:
                  input_tokens: 20
                  output_tokens: 6
                  total_tokens: 26
                  input_token_details: {}
                  output_token_details: {}
      metadata: {source: loop, step: 1, parents: {}, ls_integration: langchain_create_agent}
      parent: "1f200707-9892-6cdc-8000-5df4f178aec3"
      writes: []
