agenttape: 2
recorded_at: "2026-12-25T14:46:05+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: fetch
    request: {arguments: {}}
    error:
      type: tests.compat.programs.format_2:_error_class.<locals>.Refused
      message: No such order.
      variable: Missing
    duration_ms: 0
    hash: "65c3fcbbc501ffd0"
