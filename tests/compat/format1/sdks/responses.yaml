agenttape: 1
recorded_at: "2026-12-25T13:03:50+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools: [{name: lookup, parameters: {type: object, properties: {order_id: {type: integer}}}}]
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: "Where is order 17?"}
    response:
      content: Looking.
      tool_calls: [{id: call_ad8e96b003324567a3045e02, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 7}
      native:
        openai-responses:
          id: resp_91ab6f79e2724745a5cd7a48
          created_at: 1798203829
          $layout:
            - {type: message, id: msg_e5163afb54d84c5b9c809fb5}
            - {type: function_call, id: fc_51a4cc08231c4de7ba1479a1, $spelling: spaced}
          $bare: true
          $headers: {x-request-id: req_572f8aff809646a8b3bec644}
    duration_ms: 3
    hash: "41c4c976cc336a70"
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      tools: [{name: lookup, parameters: {type: object, properties: {order_id: {type: integer}}}}]
      messages:
        - {role: user, content: "Where is order 17?"}
        - {response_of: 1}
        - {role: tool, tool_call_id: call_ad8e96b003324567a3045e02, content: Shipped.}
    response:
      content: It shipped.
      usage: {input_tokens: 40, output_tokens: 2}
      chunks: [2, 9]
      native:
        openai-responses:
          id: resp_2aa2dbc34df445e88356d47d
          created_at: 1798203830
          $layout: [{type: message, id: msg_29a4369f3c6648d18175cd40}]
          $bare: true
          $headers: {x-request-id: req_e5a633f99b2843f98dd6c989}
    duration_ms: 371
    hash: "3d2836d94c77ada2"
