agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: stock
    request: {arguments: {item: pen}}
    response: {result: "3 of pen in Bern"}
    duration_ms: 0
    hash: f1f2c392e8daefd2
  - seq: 2
    kind: tool
    name: stock
    request: {arguments: {item: pen}}
    response: {result: "3 of pen in Rome"}
    duration_ms: 0
    hash: "8a01e9160570eb3d"
