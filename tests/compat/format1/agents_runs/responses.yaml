agenttape: 1
recorded_at: "2026-12-25T13:04:07+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools:
        - name: lookup
          description: Find an order.
          parameters:
            properties: {order_id: {title: Order Id, type: integer}}
            required: [order_id]
            title: lookup_args
            type: object
            additionalProperties: false
          native: {strict: true}
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: Go.}
    response:
      tool_calls: [{id: call_8832227ca10e45969b220e9f, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-responses:
          id: resp_6bac57f6153b474586b86e54
          created_at: 1798203847
          $layout: [{type: function_call, id: fc_9c6a62c48c884c0d9a4ddfe1, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_4ca93d6d78f748f7a5276da3}
    duration_ms: 489
    hash: "0363cfb1b2ca501f"
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: call_8832227ca10e45969b220e9f}
    response: {result: {order: 17, status: shipped}}
    context: [{path: [looked_up], set: 17}]
    duration_ms: 0
    hash: "3a8ea30c8c08189f"
  - seq: 3
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        openai-responses:
          id: resp_998922117aa5468daa52094a
          created_at: 1798203847
          $layout: [{type: message, id: msg_f973f606cc3943a28c937ec3}]
          $bare: true
          $headers: {x-request-id: req_550289f186be41128d6ed1f2}
    duration_ms: 6
    hash: "342d179950055c4c"
  - seq: 4
    kind: llm
    name: gpt-test
    after: []
    request:
      tools: {same_as: 1}
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: Again.}
    response:
      tool_calls: [{id: call_98aeb5bed9a148d8924b1840, name: lookup, arguments: {order_id: -1}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-responses:
          id: resp_1ce2fcb384f24b39a48c8aca
          created_at: 1798203847
          $layout: [{type: function_call, id: fc_78e2d24506e94e1ea33fb971, $spelling: spaced}]
          $bare: true
          $stream: {patches: {function_call_arguments.done 0: {name: lookup}}}
          $headers: {x-request-id: req_3fd60ea7e9ed467ab4172b0d}
    duration_ms: 70
    hash: a6d551840feccbbb
  - seq: 5
    kind: tool
    name: lookup
    request: {answers: call_98aeb5bed9a148d8924b1840}
    error: {type: ValueError, message: no such order}
    duration_ms: 0
    hash: "3ec0c7c7f3a4708b"
  - seq: 6
    kind: llm
    name: gpt-test
    after: [4]
    request:
      continues: 4
      messages:
        - role: tool
          tool_call_id: call_98aeb5bed9a148d8924b1840
          content: An error occurred while running the tool.
    response:
      content: No luck.
      usage: {input_tokens: 30, output_tokens: 2}
      chunks: [2, 6]
      native:
        openai-responses:
          id: resp_b17a69fede614d0ba48f0b9d
          created_at: 1798203847
          $layout: [{type: message, id: msg_a1f53979b03e4b46b373b4e1}]
          $bare: true
          $headers: {x-request-id: req_23c57890e85e47d6aad780bd}
    duration_ms: 10
    hash: "3fc1e034763dc8dd"
