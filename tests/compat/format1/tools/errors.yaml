agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: find
    request: {arguments: {order_id: 1}}
    error:
      type: FileNotFoundError
      message: "[Errno 2] No such file: 'orders.csv'"
      args: [2, No such file]
      attributes: {filename: orders.csv}
    duration_ms: 0
    hash: "4af297ba972508e3"
  - seq: 2
    kind: tool
    name: find
    request: {arguments: {order_id: 2}}
    error:
      type: tests.compat.programs.tools:NoSuchOrder
      message: no order 2
      attributes: {order_id: 2}
      bases: [LookupError]
      cause: {type: KeyError, message: "2", args: [2]}
    duration_ms: 0
    hash: c0bd52aed6692163
  - seq: 3
    kind: tool
    name: pages
    request: {arguments: {}}
    error: {type: TimeoutError, message: Page 2 is late., partial: {items: [1]}}
    duration_ms: 0
    hash: "707b5a86c57223bd"
