agenttape: 1
recorded_at: "2026-12-25T13:16:46+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      usage: {input_tokens: 1, output_tokens: 0}
      native:
        anthropic-messages:
          id: msg_1
          $drop: [stop_reason, stop_sequence]
          $layout: [{type: song, tune: La.}]
          $bare: true
          $stream:
            events:
              - message_start
              - {start 0: {content_block: {tune: ""}}}
              - song_delta 0 tune
              - stop 0
              - message_stop
    duration_ms: 2
    hash: "4bf1f1ba061a6e95"
