agenttape: 1
recorded_at: "2026-12-25T13:04:32+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      params:
        seed: 7
        stop: [END]
        extra_body: {top_k: 3}
        temperature: 0.3
        reasoning_effort: low
        max_completion_tokens: 20
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: ok
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-957a-71a3-bfc2-6783afc4a587-0
          message: {like: whole, llm_output: {id: chatcmpl-34e97aaadd8a4fc7a4923639}}
    duration_ms: 5
    hash: "8d5c734cc45ca7e4"
  - seq: 2
    kind: llm
    name: parrot
    request: {params: {temperature: 0.7}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: $5, please.
      native:
        langchain:
          id: lc_run--01a2ad4d-9581-73f4-a2fd-37c08c0a7808-0
          message: {like: text, response_metadata: {accent: pirate}, llm_output: {cost: 0.5}}
    duration_ms: 0
    hash: "449b343106bb50e7"
  - seq: 3
    kind: llm
    name: parrot
    request: {params: {temperature: 0.7}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: $5, please.
      chunks: [3, 8]
      native:
        langchain:
          id: lc_run--01a2ad4d-9583-74df-bfa7-74f556155dab
          stream: [{like: text, times: 2}]
    duration_ms: 0
    hash: a7c401498bb97075
