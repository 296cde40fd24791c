agenttape: 2
recorded_at: "2026-12-25T14:46:02+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: report
    rerun: true
    request: {arguments: {item: tea}}
    response: {result: "3 left."}
    duration_ms: 66
    hash: "8663c2378f3fbf64"
  - seq: 2
    kind: tool
    name: stock
    parent: 1
    request: {arguments: {item: tea}, class: Shop}
    response: {result: 3}
    duration_ms: 0
    hash: "421a42b98a6576cf"
