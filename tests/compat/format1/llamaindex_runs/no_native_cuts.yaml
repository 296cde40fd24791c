agenttape: 1
recorded_at: '2026-12-25T13:13:20+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.2}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    chunks: [2, 8]
    usage: {input_tokens: 3}
- seq: 2
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.2}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response: {}
