agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: plain
    request: {arguments: {order_id: 17, colour: red}}
    response: {result: Shipped.}
    duration_ms: 0
    hash: "77bf644483c6f780"
  - seq: 2
    kind: tool
    name: awaited
    request: {arguments: {order_id: 18}}
    response: {result: {order: 18}}
    duration_ms: 0
    hash: d8408bc474784670
  - seq: 3
    kind: tool
    name: pages
    request: {arguments: {count: 2}}
    response: {items: [0, 1]}
    duration_ms: 0
    hash: dda2a514920434d0
  - seq: 4
    kind: tool
    name: lines
    request: {arguments: {}}
    response: {items: [one, {$type: tuple, value: [two]}]}
    duration_ms: 0
    hash: "1b3a21901812f8a9"
