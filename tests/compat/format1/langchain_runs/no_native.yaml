agenttape: 1
recorded_at: '2026-12-25T13:04:32+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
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
- seq: 2
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 3
  kind: llm
  name: gpt-test
  request:
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 4
  kind: llm
  name: gpt-test
  request:
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 5
  kind: llm
  name: claude-test
  request:
    params: {max_tokens: 50}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 6
  kind: llm
  name: claude-test
  request:
    params: {max_tokens: 50}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: *id001
- seq: 7
  kind: llm
  name: claude-test
  request:
    params: {max_tokens: 50}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: {content: Cut., finish_reason: stop}
- seq: 8
  kind: llm
  name: claude-test
  request:
    params: {max_tokens: 50}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: {content: Cut., finish_reason: length}
- seq: 9
  kind: llm
  name: claude-test
  request:
    params: {max_tokens: 50}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: {content: Cut., finish_reason: content_filter}
