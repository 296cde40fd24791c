agenttape: 1
recorded_at: "2026-12-25T13:04:13+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: Letters
    request: {texts: [Refunds take five days., Tea.]}
    response:
      vectors: [{$type: float32, value: AABgQAAAOEA=}, {$type: float32, value: AADAPwAAAD8=}]
    duration_ms: 0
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
        - {id: call_afa95fbaaaff44269c9175f9, name: policy, arguments: {input: "How long?"}}
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-c93c7a14ae7f4bb285e19a4c
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203852
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_be4e52daa6d74cf9ac75292b}
    duration_ms: 59
    hash: "0597e83d6dae6f25"
  - seq: 3
    kind: tool
    name: policy
    request: {answers: call_afa95fbaaaff44269c9175f9}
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
    duration_ms: 15
    hash: fd8f6d41a15f9d5c
  - seq: 4
    kind: embedding
    name: Letters
    parent: 3
    request: {texts: ["How long?"], params: {purpose: query}}
    response: {vectors: [{$type: float32, value: AADAPwAAgD4=}]}
    duration_ms: 0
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
          id: chatcmpl-38f399b820ba4a409b0dd2c5
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203852
          $bare: true
          $headers: {x-request-id: req_97d39293ba184d84ab307200}
    duration_ms: 6
    hash: cecfb9b862a0b735
  - seq: 6
    kind: llm
    name: gpt-4o-mini
    request: {continues: 2, messages: [{role: tool, result_of: 3}]}
    response:
      content: It takes five days.
      usage: {input_tokens: 30, output_tokens: 4}
      native:
        openai-chat:
          id: chatcmpl-eb27b847caf84027b8548c3b
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203853
          $bare: true
          $headers: {x-request-id: req_3f900f19beb84a3ca8bf0608}
    duration_ms: 6
    hash: "52db17d8988bce44"
