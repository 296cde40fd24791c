agenttape: 1
recorded_at: '2026-12-25T13:04:27+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response: &id001
    content: Two words.
    reasoning: Think first.
    tool_calls: &id002
    - name: lookup
      arguments: {order_id: 17}
    usage: &id003 {input_tokens: 11, output_tokens: 7}
- seq: 2
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response: *id001
- seq: 3
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response: {}
- seq: 4
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id002
    usage: *id003
    native:
      openai-responses: {$bare: true}
- seq: 5
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    content: Bare.
    native:
      openai-responses: {$bare: true}
- seq: 6
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response: {content: Cut., finish_reason: length}
- seq: 7
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response: {content: Cut., finish_reason: content_filter}
- seq: 8
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    finish_reason: failed
    native:
      openai-responses: {$bare: true}
- seq: 9
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    finish_reason: cancelled
    native:
      openai-responses: {$bare: true}
- seq: 10
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    finish_reason: queued
    native:
      openai-responses: {$bare: true}
- seq: 11
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    finish_reason: incomplete
    native:
      openai-responses: {$bare: true}
- seq: 12
  kind: llm
  name: test
  request:
    params:
      temperature: 0.5
      reasoning: {effort: low}
      service_tier: flex
    messages:
    - {role: user, content: Go.}
  response: {finish_reason: length}
