agenttape: 1
recorded_at: "2026-12-25T13:13:17+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-d817616495d6465a8a14a9f6
          created: 1798204397
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_e11cfd2f9ac5450d9de1385c}
    duration_ms: 30
    hash: ad39339f0f3703c0
