agenttape: 2
recorded_at: "2026-12-25T14:45:16+00:00"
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
      tool_calls: [{id: call_22293510bbca43d187db45bd, name: transfer_to_billing, arguments: {}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-responses:
          id: resp_4427fdc5accd4ed9b02d6556
          created_at: 1798209910
          $layout: [{type: function_call, id: fc_f16c7064df9d4b7698775a9f}]
          $bare: true
          $headers: {x-request-id: req_64f827125e53429da7abc883}
    duration_ms: 8558
    hash: ecb43aa25d770ef5
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      messages:
        - {messages_of: 1, count: 1}
        - {response_of: 1}
        - role: tool
          tool_call_id: call_22293510bbca43d187db45bd
          content: '{"assistant": "billing"}'
    response:
      content: Refunded.
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        openai-responses:
          id: resp_d9c89bb82dac4b45b76d098d
          created_at: 1798209916
          $layout: [{type: message, id: msg_7aee0a1886734156af31b0d8}]
          $bare: true
          $headers: {x-request-id: req_9fe4f9ef47704b3cbc14d4d2}
    duration_ms: 367
    hash: "156a6ba4ee6f3a62"
