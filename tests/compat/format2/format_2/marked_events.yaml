agenttape: 2
recorded_at: '2026-12-25T14:46:03+00:00'
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called. The outcomes were then replaced by typed ones.
events:
- seq: 1
  kind: tool
  name: stock
  request:
    arguments: {item: tea}
  format: 1
  response: {result: 1}
- seq: 2
  kind: tool
  name: stock
  request:
    arguments: {item: coffee}
    class: Shop
  borrowed: true
  response: {result: 2}
- seq: 3
  kind: tool
  name: stock
  request:
    arguments: {item: milk}
  lacks: class settings
  response: {result: 3}
