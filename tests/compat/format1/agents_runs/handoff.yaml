agenttape: 1
recorded_at: "2026-12-25T13:04:08+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      tools:
        - name: transfer_to_billing
          description: "Handoff to the billing agent to handle the request. "
          parameters: {additionalProperties: false, type: object, properties: {}, required: []}
          native: {strict: true}
      messages:
        - {role: user, content: Go.}
    response:
      tool_calls: [{id: call_a0a2b4b319bc43d09dabccea, name: transfer_to_billing, arguments: {}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-responses:
          id: resp_39257e417cf441109f4ccbfd
          created_at: 1798203848
          $layout: [{type: function_call, id: fc_0aca228eaea64ec8b4d58ee3}]
          $bare: true
          $headers: {x-request-id: req_fdc88cfefd22467c9c9dd53e}
    duration_ms: 14
    hash: "42fb3a484e7de699"
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      messages:
        - {messages_of: 1, count: 1}
        - {response_of: 1}
        - role: tool
          tool_call_id: call_a0a2b4b319bc43d09dabccea
          content: '{"assistant": "billing"}'
    response:
      content: Refunded.
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        openai-responses:
          id: resp_5573051bf4af4980a14aa81f
          created_at: 1798203848
          $layout: [{type: message, id: msg_332362de8ca94d3eb07849b3}]
          $bare: true
          $headers: {x-request-id: req_5bb79b74bb704496a9e1c98f}
    duration_ms: 6
    hash: c4c95c3377ed7c27
