agenttape: 2
recorded_at: "2026-12-25T14:45:16+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: lookup
    request: {arguments: {order_id: 17}}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 0
    hash: "28620146b87a0d9b"
  - seq: 2
    kind: tool
    name: fail
    request: {arguments: {reason: Closed.}}
    error: {type: ValueError, message: Closed.}
    duration_ms: 0
    hash: "888cf21163ffe560"
