agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
utc_offset: "+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: open_ticket
    request:
      arguments:
        text: "[1798203839.800837, 1798203839800888000, datetime.datetime(2026, 12, 25, 13, 3, 59, 800912), datetime.datetime(2026, 12, 25, 13, 3, 59, 800942, tzinfo=datetime.timezone.utc), datetime.date(2026, 12, 25), UUID('2dae087e-b9df-472a-9c7d-8cda73f786da'), 0.7489223346590084, 404024, 'c', -0.8767711574300201, [2, 4, 1, 3]]"
    response: {result: Opened.}
    duration_ms: 0
    hash: "308581d16505d65e"
draws:
  random:
    tools:run_draws: [2, 0, 0, 0.7489223346590084, 404023, 2, 0.30834106474060063, 0.9498174248601544]
  time:
    tools:run_draws:
      - "2026-12-25T13:03:59.800837+00:00"
      - "2026-12-25T13:03:59.800888+00:00"
      - "2026-12-25T13:03:59.800912+00:00"
      - "2026-12-25T13:03:59.800942+00:00"
      - "2026-12-25T13:03:59.800971+00:00"
  uuid: {"tools:run_draws": ["2dae087e-b9df-472a-9c7d-8cda73f786da"]}
