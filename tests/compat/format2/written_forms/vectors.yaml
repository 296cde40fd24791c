agenttape: 2
recorded_at: "2026-12-25T16:59:14+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: embed-test
    request: {texts: [Refunds take five days., Tea.], params: {dimensions: 32}}
    response:
      vectors:
        - $type: vectors
          value: "62c3614f8b60009c3e0120bfd38df62aa4bf1d0ab98f592fef3fb5946d5169d1"
          of: float32
          dimensions: 32
          offset: 0
          count: 2
      usage: {input_tokens: 20}
      native: {"openai-embeddings": {"$headers": {"x-request-id": "req_27968ae265de44c0995b26d6"}}}
    duration_ms: 79
    hash: "6a6d4e05916f9bd0"
  - seq: 2
    kind: embedding
    name: embed-test
    request: {texts: ["How long?"], params: {dimensions: 32}}
    response:
      vectors:
        - $type: vectors
          value: "62c3614f8b60009c3e0120bfd38df62aa4bf1d0ab98f592fef3fb5946d5169d1"
          of: float32
          dimensions: 32
          offset: 256
          count: 1
      usage: {input_tokens: 10}
      native: {"openai-embeddings": {"$headers": {"x-request-id": "req_2347a284166743c697af4c14"}}}
    duration_ms: 73
    hash: d4f8ace9b612c799
