agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: fetch
    request: {arguments: {kind: large}}
    response:
      result:
        $type: bytes
        value: {$type: blob, value: a903cda7e47f0eea8619136f00113d9dc20592d4ec17b18c1c8bbca75fb319c8}
    duration_ms: 0
    hash: db08c2313033b479
