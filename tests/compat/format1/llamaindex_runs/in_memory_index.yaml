agenttape: 1
recorded_at: "2026-12-25T13:04:12+00:00"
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
    kind: embedding
    name: Letters
    request: {texts: ["How long?"], params: {purpose: query}}
    response: {vectors: [{$type: float32, value: AADAPwAAgD4=}]}
    duration_ms: 0
    hash: a9f03654cf7a1b52
  - seq: 3
    kind: llm
    name: gpt-4o-mini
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
          id: chatcmpl-12d2f0046e8e42b396a1bca1
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203852
          $bare: true
          $headers: {x-request-id: req_0f6bda266f174aee9625c577}
    duration_ms: 63
    hash: "985ef4db52afd54e"
  - seq: 4
    kind: embedding
    name: Letters
    request: {texts: ["Sure?"], params: {purpose: query}}
    response: {vectors: [{$type: float32, value: AADAPwAAgD4=}]}
    duration_ms: 0
    hash: "01460a7417f8134b"
  - seq: 5
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.1}
      messages:
        - {messages_of: 3}
        - role: user
          content: |-
            Context information is below.
            ---------------------
            Tea.

            Refunds take five days.
            ---------------------
            Given the context information and not prior knowledge, answer the query.
            Query: Sure?
            Answer: 
    response:
      content: Five days.
      chunks: [4, 6]
      native:
        openai-chat:
          id: chatcmpl-8078b676eab94c4c9854e978
          created: 1798203852
          choices: {"0": {logprobs: null}}
          $bare: true
    duration_ms: 6
    hash: bbfb27c39f464ccd
