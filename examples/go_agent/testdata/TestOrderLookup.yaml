agenttape: 1
note: Typed for this example. No model or shop gave these answers.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      tools:
        - name: lookup_order
          description: Find an order by its number.
          parameters: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      tool_calls:
        - {id: call_1, name: lookup_order, arguments: {order_id: 17}}
  - seq: 2
    kind: http
    name: GET shop.example
    request: {method: GET, url: "https://shop.example/orders/17"}
    response: {body: Shipped on Monday.}
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request:
      continues: 1
      messages:
        - {role: tool, tool_call_id: call_1, content: Shipped on Monday.}
    response:
      content: Order 17 shipped on Monday.
