agenttape: 2
recorded_at: "2026-12-25T14:49:09+00:00"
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
      tool_calls: [{id: toolu_7a135b25f5e649ff99308efa, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        anthropic-messages:
          id: msg_f9cd38828de84df08fae04b2
          $bare: true
          $headers: {x-request-id: req_43f086fd0ad84a81b431e9f8}
    duration_ms: 175
    hash: be288925efb68239
  - seq: 2
    kind: llm
    name: claude-test
    request:
      continues: 1
      messages:
        - {role: tool, tool_call_id: toolu_7a135b25f5e649ff99308efa, content: Shipped.}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      chunks: [2, 9]
      native:
        anthropic-messages:
          id: msg_3abed2eb6fb54ebab7695ee8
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
          $headers: {x-request-id: req_f6a50b53951c44c6abbc115e}
    duration_ms: 575
    hash: acbb83faac10a466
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
      tool_calls: [{id: toolu_bbc98b0b5888418996193ef9, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      chunks: [4, 4]
      native:
        anthropic-messages:
          id: msg_c75eff1adaa54375bdcaab50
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
          $headers: {x-request-id: req_89f135cbc024476b9429e74d}
    duration_ms: 1138
    hash: e74c1afcb2790f40
