agenttape: 1
recorded_at: "2026-12-25T13:03:50+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: embed
    request: {texts: [one, two]}
    response:
      vectors: [{$type: float32, value: AAAAPwAAgL4=}, {$type: float32, value: AACAPwAAAD4=}]
      usage: {input_tokens: 4}
      native: {openai-embeddings: {$headers: {x-request-id: req_1}}}
    duration_ms: 4
    hash: "3d0cbb81aeae1a25"
  - seq: 2
    kind: embedding
    name: embed
    request: {texts: [three], params: {dimensions: 2}}
    response:
      vectors: [{$type: float64, value: mpmZmZmZuT+amZmZmZnJPw==}]
      usage: {input_tokens: 0}
      model: embed-2
      native: {openai-embeddings: {$headers: {x-request-id: req_1}}}
    duration_ms: 3
    hash: f6cfd51e87eff753
