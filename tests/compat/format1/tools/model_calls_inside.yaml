agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: Go.}]}
    response:
      tool_calls:
        - {id: call_8b59478ce0cb40fe84844d3a, name: summarise, arguments: {text: A long story.}}
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-chat:
          id: chatcmpl-4919c8f197d146d9a916c10c
          created: 1798203839
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $layout: [{type: function, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_7f0851a0a4044550884c8dc1}
    duration_ms: 29
    hash: "26bef50977b9001b"
  - seq: 2
    kind: tool
    name: summarise
    request: {answers: call_8b59478ce0cb40fe84844d3a}
    response: {result: {summary: Short.}}
    duration_ms: 3
    hash: "996e4a8b03c66a8d"
  - seq: 3
    kind: llm
    name: gpt-test
    parent: 2
    request: {messages: [{role: user, content: "Summarise: A long story."}]}
    response:
      content: Short.
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        openai-chat:
          id: chatcmpl-76f51835db704fb7a6377518
          created: 1798203839
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_e30b36f8292742baabba6307}
    duration_ms: 2
    hash: a8cf8fc13a663687
  - seq: 4
    kind: llm
    name: gpt-test
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: It is short.
      usage: {input_tokens: 30, output_tokens: 3}
      native:
        openai-chat:
          id: chatcmpl-e93868028bc547169f11b7b6
          created: 1798203839
          choices: {"0": {message: {refusal: null}, logprobs: null}}
          $bare: true
          $headers: {x-request-id: req_f3076eabbc13445096d92f99}
    duration_ms: 3
    hash: d9f9d48e2194120d
