agenttape: 1
recorded_at: '2026-12-25T13:04:31+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: &id001
    - id: call_1
      name: lookup
      arguments: {order_id: 17}
    usage: &id002 {input_tokens: 11, output_tokens: 7}
    native:
      langchain: {style: plain, id: msg_1, message: whole}
- seq: 2
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: plain, id: msg_1, message: counted}
- seq: 3
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: openai, id: msg_1, message: whole}
- seq: 4
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: openai, id: msg_1, message: response}
- seq: 5
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: openai, id: msg_1, message: detailed}
- seq: 6
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: openai, id: msg_1, message: old_whole}
- seq: 7
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: openai, id: msg_1, message: old_whole_call}
- seq: 8
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: anthropic, id: msg_1, message: whole}
- seq: 9
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain: {style: anthropic, id: msg_1, message: detailed}
- seq: 10
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain:
        style: plain
        id: msg_1
        stream: [empty, reasoning, text, call, piece, finish, usage]
- seq: 11
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain:
        style: openai
        id: msg_1
        stream: [empty, reasoning, text, call, piece, finish, usage, detailed_usage]
- seq: 12
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain:
        style: openai
        id: msg_1
        stream: [block, block_call, block_piece, completed]
- seq: 13
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain:
        style: openai
        id: msg_1
        stream: [old_empty, old_text, old_call, old_piece, old_finish]
- seq: 14
  kind: llm
  name: parrot
  request:
    params: {temperature: 0.0}
    messages:
    - {role: user, content: 'Where is order 17?'}
  response:
    content: Two words.
    reasoning: Think first.
    tool_calls: *id001
    usage: *id002
    native:
      langchain:
        style: anthropic
        id: msg_1
        stream: [start, empty, reasoning, thinking, text, block, call, piece, finish]
