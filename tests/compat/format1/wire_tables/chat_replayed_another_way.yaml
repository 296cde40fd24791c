agenttape: 1
recorded_at: '2026-12-25T13:20:10+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    content: One.
    native:
      openai-chat:
        id: chatcmpl-1
        choices:
          '0':
            message: {extra: Before., seed: 7}
          '1':
            index: 1
            message: {role: assistant, content: Two.}
            finish_reason: stop
        $drop: [object, created]
        $bare: true
- seq: 2
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    content: Hi.
    usage: {input_tokens: 11, output_tokens: 7}
    native:
      openai-chat:
        $stream:
          events: [start, content, finish, +usage, '[DONE]']
- seq: 3
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error:
    status: 400
    message: No.
    body: {detail: Typed.}
- seq: 4
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: {status: 400}
