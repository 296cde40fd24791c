agenttape: 1
recorded_at: '2026-12-25T13:04:28+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id001 {status: 400, message: No.}
- seq: 2
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id002 {status: 401, message: No.}
- seq: 3
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id003 {status: 403, message: No.}
- seq: 4
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id004 {status: 404, message: No.}
- seq: 5
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id005 {status: 413, message: No.}
- seq: 6
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id006 {status: 429, message: No.}
- seq: 7
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id007 {status: 500, message: No.}
- seq: 8
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id008 {status: 504, message: No.}
- seq: 9
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: &id009 {status: 529, message: No.}
- seq: 10
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id001
- seq: 11
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id002
- seq: 12
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id003
- seq: 13
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id004
- seq: 14
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id005
- seq: 15
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id006
- seq: 16
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id007
- seq: 17
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id008
- seq: 18
  kind: llm
  name: test
  request:
    messages:
    - {role: user, content: Go.}
  error: *id009
