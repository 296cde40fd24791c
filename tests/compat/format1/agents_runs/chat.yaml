agenttape: 1
recorded_at: "2026-12-25T13:04:06+00:00"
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
      tool_calls: [{id: call_451c4934fdbc44499db447cd, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-7b4e090b6a0c4e21af402cb5
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203846
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_be0a362b673b4680b55d4f0e}
    duration_ms: 336
    hash: e86630d0cb775482
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: call_451c4934fdbc44499db447cd}
    response: {result: {order: 17, status: shipped}}
    context: [{path: [looked_up], set: 17}]
    duration_ms: 0
    hash: d7b76539fbb40203
  - seq: 3
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: It shipped.
      usage: {input_tokens: 40, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-742306a314154271b25025b1
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798203846
          $bare: true
          $headers: {x-request-id: req_437c7cd60a1842e0a41842b2}
    duration_ms: 5
    hash: "1ea98a8f7273ea04"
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
      tool_calls: [{id: call_64d18727c427433f892effc6, name: lookup, arguments: {order_id: -1}}]
      native:
        openai-chat:
          id: chatcmpl-d72ebf467c5f4de28ae89334
          created: 1798203846
          choices: {"0": {logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $stream: {events: [start, call.0, tool_calls.0.function.arguments *2, finish, "[DONE]"]}
          $headers: {x-request-id: req_33319f43be8546a4adc8de1b}
        openai-agents: {created_at: 1798203846.3104913}
    duration_ms: 288
    hash: "94aa59241dc20f35"
  - seq: 5
    kind: tool
    name: lookup
    request: {answers: call_64d18727c427433f892effc6}
    error: {type: ValueError, message: no such order}
    duration_ms: 0
    hash: "00819ed10b166157"
  - seq: 6
    kind: llm
    name: gpt-test
    after: [4]
    request:
      continues: 4
      messages:
        - role: tool
          tool_call_id: call_64d18727c427433f892effc6
          content: An error occurred while running the tool.
    response:
      content: No luck.
      chunks: [2, 6]
      native:
        openai-chat:
          id: chatcmpl-39511a7b3154481ea134519f
          created: 1798203846
          choices: {"0": {logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_47533409307b409e9a6081c2}
        openai-agents: {created_at: 1798203846.6542997}
    duration_ms: 12
    hash: "6d88e1b9c701d6ea"
