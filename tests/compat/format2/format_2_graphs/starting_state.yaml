agenttape: 2
recorded_at: "2026-12-25T14:51:58+00:00"
inputs: {key: last}
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: lookup
    request: {arguments: {order_id: 17}}
    response: {result: {order: 17, status: shipped}}
    duration_ms: 0
    hash: "28620146b87a0d9b"
starting_state:
  - source: langgraph.store
    read: [item, [orders], last]
    value:
      item: {id: 17}
      created_at: {$type: datetime, value: "2026-12-25T14:51:58.320636+00:00"}
      updated_at: {$type: datetime, value: "2026-12-25T14:51:58.320735+00:00"}
