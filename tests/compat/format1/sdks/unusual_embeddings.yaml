agenttape: 1
recorded_at: "2026-12-25T13:13:17+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: embed
    request: {texts: [one]}
    response:
      vectors: [{$type: float32, value: AAAAPwAAgD4=}]
      native:
        openai-embeddings:
          provider: Shop
          $drop: [usage]
          $each: {object: vector, $drop: [index]}
          $floats: true
    duration_ms: 3
    hash: da11bdfd5abb0145
  - seq: 2
    kind: embedding
    name: embed
    request: {texts: [two]}
    response:
      vectors: [{$type: float32, value: AABAPwAAAAA=}]
      usage: {input_tokens: 0}
      native: {openai-embeddings: {$headers: {x-request-id: req_1}}}
    duration_ms: 2
    hash: "1e8de6ae4f7b9142"
