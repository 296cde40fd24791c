agenttape: 2
recorded_at: "2026-12-25T17:59:20+00:00"
note: Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct, run locally.
events:
  - seq: 1
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      params: {temperature: 0.0}
      tools:
        - name: lookup_order
          description: Get an order's item, price and status.
          parameters:
            properties: {order_id: {title: Order Id, type: integer}}
            required: [order_id]
            title: lookup_order_args
            type: object
            additionalProperties: false
          native: {"strict": true}
        - name: refund
          description: Pay money back for an order.
          parameters:
            properties:
              order_id: {title: Order Id, type: integer}
              dollars: {title: Dollars, type: integer}
            required: [order_id, dollars]
            title: refund_args
            type: object
            additionalProperties: false
          native: {"strict": true}
      messages:
        - role: system
          content: You are a shop's support agent. Use the tools to look up orders and to refund them. Be brief.
        - {role: user, content: "What is the status of order 1042?"}
    response:
      tool_calls:
        - {id: call_40a9a4cda3c94f948c67bb07, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 462, output_tokens: 35}
      native: {"openai-chat": {"id": "chatcmpl-3008ca308e594243b53d0fa8", "choices": {"0": {"logprobs": null}}, "created": 1798221477, "$layout": [{"type": "function", "$spelling": "spaced"}], "$bare": true}}
    duration_ms: 42874
    hash: "9d668d1e35c94ce0"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_40a9a4cda3c94f948c67bb07}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 1
    hash: "19d0eac001e9d0df"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: str}]}
    response:
      content: The order 1042 has arrived, but it's broken.
      usage: {input_tokens: 106, output_tokens: 16}
      native: {"openai-chat": {"id": "chatcmpl-6af024f86e1f49bb922b98bb", "choices": {"0": {"logprobs": null}}, "created": 1798221493, "$bare": true}}
    duration_ms: 16147
    hash: d4cd5017b31100f4
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_3ddf861077434b1b90af1279, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 547, output_tokens: 43}
      native: {"openai-chat": {"id": "chatcmpl-d7717ddaa7304ea68378b444", "choices": {"0": {"logprobs": null}}, "created": 1798221544, "$layout": [{"type": "function", "$spelling": "spaced"}], "$bare": true}}
    duration_ms: 50250
    hash: "417ec066410bc3d8"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_3ddf861077434b1b90af1279}
    response: {result: Refunded 40 dollars for order 1042.}
    context: [{path: [refunded], append: [1042]}]
    duration_ms: 1
    hash: d99369923cc26ab0
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: The refund for order 1042 has been successfully processed.
      usage: {input_tokens: 188, output_tokens: 15}
      native: {"openai-chat": {"id": "chatcmpl-d04f164fb37b4298bdbd2ba1", "choices": {"0": {"logprobs": null}}, "created": 1798221560, "$bare": true}}
    duration_ms: 16244
    hash: "358cf362eb03e071"
