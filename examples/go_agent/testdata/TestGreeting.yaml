agenttape: 1
note: Typed for this example. No model gave this answer.
events:
  - kind: llm
    name: gpt-4o-mini
    request:
      tools:
        - name: lookup_order
          description: Find an order by its number.
          parameters: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
      messages:
        - {role: user, content: Hello}
    response:
      content: Hello! Which order is it about?
