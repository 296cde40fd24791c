agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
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
    name: chart
    request: {arguments: {title: Sales}}
    response:
      result: Drawn.
      native: {langchain: {artifact: {points: {$type: tuple, value: [1, 2]}}}}
    duration_ms: 0
    hash: "8b381c51a694f1d8"
  - seq: 3
    kind: tool
    name: refuse
    request: {arguments: {reason: Closed.}}
    error: {type: "langchain_core.tools.base:ToolException", message: Closed.}
    duration_ms: 0
    hash: d7c6d28ebf43ad43
  - seq: 4
    kind: tool
    name: refuse
    request: {arguments: {reason: Closed.}}
    error: {type: "langchain_core.tools.base:ToolException", message: Closed.}
    duration_ms: 0
    hash: d7c6d28ebf43ad43
