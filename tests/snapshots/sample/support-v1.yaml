agenttape_snapshot: 1
name: support
version: 1
description: A sample of format 1, from typed values.
author: AgentTape
created_at: "2026-12-25T06:32:40+00:00"
tags: [baseline]
hash: "85b8abfea805124f1f882e8a9152d2050b0dab992214edec6b6e192c6e0a6322"
model: gpt-4o-mini-2024-07-18
params: {temperature: 0.0}
system_prompt: |-
  You help a shop's customers.
  Be brief.
tools:
  - name: refund
    description: Refund an order.
    parameters: {type: object, properties: {order: {type: integer}}, required: [order]}
config: {refund_limit: {$type: decimal, value: "99.50"}, api_key: "<redacted:1>"}
