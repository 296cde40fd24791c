agenttape: 1
recorded_at: "2026-12-25T13:03:50+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: claude-test
    request:
      params: {max_tokens: 50}
      tools: [{name: lookup, parameters: {type: object, properties: {order_id: {type: integer}}}}]
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: toolu_c6a357e1f75844cdb2650472, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        anthropic-messages:
          id: msg_a6b3a719e32343788724d7d4
          $bare: true
          $headers: {x-request-id: req_33fcff222dd646c3bc09dee5}
    duration_ms: 11
    hash: d52fa3c234f161d9
  - seq: 2
    kind: llm
    name: claude-test
    request:
      continues: 1
      messages:
        - {role: tool, tool_call_id: toolu_c6a357e1f75844cdb2650472, content: Shipped.}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      chunks: [2, 9]
      native:
        anthropic-messages:
          id: msg_875ac21c7ba94f61abbb9480
          $bare: true
          $stream:
            events:
              - message_start
              - ping
              - start 0
              - text_delta 0 *2
              - stop 0
              - message_delta
              - message_stop
          $headers: {x-request-id: req_70469a0047a542c4befc3599}
    duration_ms: 19
    hash: "0d6b921daea9abe8"
  - seq: 3
    kind: llm
    name: claude-test
    request:
      params: {max_tokens: 50}
      tools: [{name: lookup, parameters: {type: object, properties: {order_id: {type: integer}}}}]
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: toolu_866076ea1ca44c7f87f04839, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        anthropic-messages:
          id: msg_d46eab2021c245a8b8359945
          $bare: true
          $stream:
            events:
              - message_start
              - ping
              - start 0
              - text_delta 0 *2
              - stop 0
              - start 1
              - input_json_delta 1 *2
              - stop 1
              - message_delta
              - message_stop
          $headers: {x-request-id: req_f99cbb4abd9f4708b1e6b10e}
    duration_ms: 39
    hash: b25ade9db0743ec8
