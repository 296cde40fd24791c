agenttape: 2
recorded_at: "2026-12-25T14:45:25+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: text-embedding-3-small
    request: {texts: [one, two], params: {dimensions: 2}}
    response:
      vectors: [{$type: float32, value: AAAAPwAAgL4=}, {$type: float32, value: AACAPwAAAD4=}]
    duration_ms: 4738
    hash: "75a2c1e6ea0b1f34"
  - seq: 2
    kind: embedding
    name: text-embedding-3-small
    request: {texts: [three], params: {dimensions: 2}}
    response: {vectors: [{$type: float32, value: AABAPwAAAAA=}]}
    duration_ms: 262
    hash: "7a4992345fb9aa99"
