agenttape: 1
recorded_at: "2026-12-25T13:04:09+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      params: {store: false, temperature: 0.1, top_p: 1.0, truncation: disabled}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      tool_calls: [{id: call_077e9796289d4cffa1df7381, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-responses:
          id: resp_93760f17c5e74f128d668b44
          created_at: 1798203849.0
          $layout: [{type: function_call, id: fc_2d3750d60ca24705ac6274e1, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_bb1f2e2515cd4295bc1a15ef}
    duration_ms: 352
    hash: "48aebc30a5cd0d47"
  - seq: 2
    kind: llm
    name: gpt-4o-mini
    request:
      params: {store: false, temperature: 0.1, top_p: 1.0, truncation: disabled}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      chunks: [2, 9]
      native:
        openai-responses:
          id: resp_b14afe0b5b2645beafdc25ca
          created_at: 1798203849.0
          $layout: [{type: message, id: msg_971f1b2488a7456aae3dbd65}]
          $bare: true
    duration_ms: 320
    hash: b61108f0c169f80c
