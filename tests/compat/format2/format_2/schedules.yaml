agenttape: 2
recorded_at: "2026-12-25T14:46:07+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: wait
    request: {arguments: {seconds: 0.4}}
    response: {result: [0.4, 1]}
    schedule: {order: [1, 4]}
    started_ms: 197
    duration_ms: 437
    hash: ce114d131fd33f10
  - seq: 2
    kind: tool
    name: wait
    after: []
    request: {arguments: {seconds: 0.1}}
    response: {result: [0.1, 2]}
    schedule: {order: [2, 3]}
    started_ms: 198
    duration_ms: 149
    hash: f7c0a718e0e4e79d
  - seq: 3
    kind: tool
    name: wait
    after: []
    request: {arguments: {seconds: 0.01}}
    response: {result: [0.01, 3]}
    schedule: {task: run_schedules-0/wait-0, order: [5, 7]}
    started_ms: 636
    duration_ms: 35
    hash: d66181e69f1f7d4d
  - seq: 4
    kind: tool
    name: wait
    after: []
    request: {arguments: {seconds: 0.01}}
    response: {result: [0.01, 4]}
    schedule: {task: run_schedules-0/wait-1, order: [6, 8]}
    started_ms: 636
    duration_ms: 35
    hash: abe82efb82d4393b
  - seq: 5
    kind: tool
    name: wait
    after: []
    request: {arguments: {seconds: 0.5}}
    response: {result: [0.5, 5]}
    schedule: {order: [9, 10], timeouts: 1}
    started_ms: 672
    duration_ms: 508
    hash: "534b6f7fbba287cc"
  - seq: 6
    kind: tool
    name: wait
    after: []
    request: {arguments: {seconds: 0.05}}
    response: {result: [0.05, 6]}
    schedule: {order: [11, 13]}
    started_ms: 1182
    duration_ms: 61
    hash: "7c12727c672db463"
  - seq: 7
    kind: tool
    name: wait
    after: []
    request: {arguments: {seconds: 60, stubborn: true}}
    response: {result: [60, 7]}
    schedule: {order: [12, 14], cancelled: during}
    started_ms: 1182
    duration_ms: 61
    hash: d6a2f46489cd3a9a
