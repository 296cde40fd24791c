agenttape: 2
recorded_at: "2026-12-25T14:46:28+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: Letters
    request: {texts: [Refunds take five days., Tea.]}
    response:
      vectors: [{$type: float32, value: AABgQAAAOEA=}, {$type: float32, value: AADAPwAAAD8=}]
    duration_ms: 1
    unset: model_name=#e35ab919
    hash: "6f79d285278efbc9"
  - seq: 2
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.1, tool_choice: auto, parallel_tool_calls: true}
      tools:
        - name: policy
          description: Ask the policy.
          parameters:
            properties: {input: {title: Input, type: string}}
            required: [input]
            type: object
            additionalProperties: false
      messages:
        - {role: user, content: Go.}
    response:
      tool_calls:
        - {id: call_e9b99c9e1087473aa7780993, name: policy, arguments: {input: "How long?"}}
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-94d343db985e409595b2f2aa
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798209986
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_fb2761a0420843c99b089304}
    duration_ms: 2322
    unset: additional_kwargs audio_config logprobs max_tokens modalities query_wrapper_prompt reasoning_effort strict system_prompt top_logprobs=0
    hash: db2137a21f1dc660
  - seq: 3
    kind: tool
    name: policy
    rerun: true
    request: {answers: call_e9b99c9e1087473aa7780993}
    response:
      result: Five days.
      native:
        llamaindex:
          raw_output:
            "@": llama_index.core.base.response.schema:Response
            "@kind": dataclass
            response: "@text"
            source_nodes:
              - "@": llama_index.core.schema:NodeWithScore
                node: {"@": TextNode, id_: tea, text: Tea.}
                score: 0.9877629653290692
              - "@": llama_index.core.schema:NodeWithScore
                node: {"@": TextNode, id_: refunds, text: Refunds take five days.}
                score: 0.8665630006524345
            metadata: {tea: {}, refunds: {}}
    duration_ms: 475
    hash: "4a22331e6b9491c4"
  - seq: 4
    kind: embedding
    name: Letters
    parent: 3
    request: {texts: ["How long?"], params: {purpose: query}}
    response: {vectors: [{$type: float32, value: AADAPwAAgD4=}]}
    duration_ms: 1
    hash: a9f03654cf7a1b52
  - seq: 5
    kind: llm
    name: gpt-4o-mini
    parent: 3
    request:
      params: {temperature: 0.1}
      messages:
        - role: system
          content: |-
            You are an expert Q&A system that is trusted around the world.
            Always answer the query using the provided context information, and not prior knowledge.
            Some rules to follow:
            1. Never directly reference the given context in your answer.
            2. Avoid statements like 'Based on the context, ...' or 'The context information ...' or anything along those lines.
        - role: user
          content: |-
            Context information is below.
            ---------------------
            Tea.

            Refunds take five days.
            ---------------------
            Given the context information and not prior knowledge, answer the query.
            Query: How long?
            Answer: 
    response:
      content: Five days.
      usage: {input_tokens: 20, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-af0a534234cd44e2aa291c62
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798209987
          $bare: true
          $headers: {x-request-id: req_3f54799b02334501a2a8c1c6}
    duration_ms: 160
    hash: "6ca572cb9cfb4c81"
  - seq: 6
    kind: llm
    name: gpt-4o-mini
    request: {continues: 2, messages: [{role: tool, result_of: 3}]}
    response:
      content: It takes five days.
      usage: {input_tokens: 30, output_tokens: 4}
      native:
        openai-chat:
          id: chatcmpl-d99bc66b5d154a4dbd2e422d
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798209988
          $bare: true
          $headers: {x-request-id: req_690dabbabcdf4d2184d62ade}
    duration_ms: 163
    hash: "091c3e25d85e1d92"
