agenttape: 1
recorded_at: '2026-12-25T13:04:10+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.2}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: &id001
    content: Two words.
    reasoning: Think first.
    tool_calls:
    - id: call_1
      name: lookup
      arguments: {order_id: 17}
    usage: {input_tokens: 11, output_tokens: 7}
    finish_reason: length
- seq: 2
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.2}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 3
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.2}
    messages:
    - {role: user, content: Go.}
  response: *id001
- seq: 4
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.2}
    messages:
    - {role: user, content: Go.}
  response: *id001
- seq: 5
  kind: llm
  name: gpt-4o-mini
  request:
    params: {temperature: 0.1}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 6
  kind: llm
  name: gpt-4o-mini
  request:
    params: {temperature: 0.1}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
