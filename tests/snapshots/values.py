"""Plain values that the tests of this folder share."""

MODEL = "gpt-4o-mini-2024-07-18"
KEY = "sk-proj-" + "madeUp0123456789" * 3

CASSETTE = """\
agenttape: 1
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0, max_completion_tokens: 50}
      tools: [{name: refund, parameters: {type: object}}]
      messages: [{role: system, content: Be brief.}, {role: user, content: Hi}]
    response: {content: Hello, model: gpt-4o-mini-2024-07-18}
  - seq: 2
    kind: llm
    name: judge
    request: {messages: [{role: user, content: Was it good}]}
    response: {content: It was}
"""


def refund(required=("order",), **properties):
    properties = {"order": {"type": "integer"}} | properties
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": "refund", "description": "Refund an order.", "parameters": schema}
