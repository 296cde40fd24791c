agenttape: 1
recorded_at: '2026-12-25T13:13:18+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    tool_calls:
    - {id: call_1, name: sql, arguments: GO}
    native:
      openai-responses:
        $bare: true
        $layout:
        - reasoning
        - custom_tool_call
        - {type: note, id: ''}
- seq: 2
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  response:
    finish_reason: failed
    native:
      openai-responses: {$bare: true}
