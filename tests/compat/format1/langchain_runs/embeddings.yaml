agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: text-embedding-ada-002
    request: {texts: [one, two], params: {dimensions: 2}}
    response:
      vectors: [{$type: float32, value: AAAAPwAAgL4=}, {$type: float32, value: AACAPwAAAD4=}]
    duration_ms: 4
    hash: ff44cb133499ea53
  - seq: 2
    kind: embedding
    name: text-embedding-ada-002
    request: {texts: [three], params: {dimensions: 2}}
    response: {vectors: [{$type: float32, value: AABAPwAAAAA=}]}
    duration_ms: 2
    hash: ca13df74c4ce98d5
