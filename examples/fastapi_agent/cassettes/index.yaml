agenttape: 2
recorded_at: "2026-12-25T14:14:16+00:00"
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
    duration_ms: 37
    unset: allowed_special deployment=#6eb4c4af disallowed_special embedding_ctx_length=8191 model_kwargs skip_empty tiktoken_enabled=True tiktoken_model_name
    hash: "916807eaaa726295"
