agenttape: 1
recorded_at: "2026-12-25T13:03:51+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: It shipped.
      usage: {input_tokens: 11, output_tokens: 7}
      native: {openai-chat: {$headers: {x-request-id: req_1}}}
    duration_ms: 28
    hash: "03cc9812d29826b0"
  - seq: 2
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: It shipped.
      chunks: [11]
      native: {openai-chat: {choices: {"0": {message: {$drop: [annotations]}}}, $drop: [usage]}}
    duration_ms: 6
    hash: "93658f535c57cfe9"
  - seq: 3
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: It shipped.
      usage: {input_tokens: 11, output_tokens: 7}
      native: {anthropic-messages: {$headers: {x-request-id: req_1}}}
    duration_ms: 5
    hash: "3a8a7ac29ce27763"
  - seq: 4
    kind: llm
    name: test
    request: {params: {max_tokens: 50}, messages: [{role: user, content: "Where is order 17?"}]}
    response: {content: It shipped., usage: {input_tokens: 11, output_tokens: 7}, chunks: [11]}
    duration_ms: 6
    hash: "9d1ec9a0946bca56"
