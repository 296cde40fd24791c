agenttape: 2
recorded_at: "2026-12-25T17:56:56+00:00"
note: Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct, run locally.
events:
  - seq: 1
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      params: {temperature: 0.0, tool_choice: auto, parallel_tool_calls: true}
      settings: {is_chat_model: true, is_function_calling_model: true}
      tools:
        - name: lookup_order
          description: |-
            lookup_order(order_id: int) -> str
            Look up the status and the price of an order.
          parameters:
            properties: {order_id: {title: Order Id, type: integer}}
            required: [order_id]
            type: object
            additionalProperties: false
        - name: refund
          description: |-
            refund(order_id: int, dollars: int) -> str
            Pay money back for an order.
          parameters:
            properties:
              order_id: {title: Order Id, type: integer}
              dollars: {title: Dollars, type: integer}
            required: [order_id, dollars]
            type: object
            additionalProperties: false
      messages:
        - {role: system, content: You help the customers of a shop. Be brief.}
        - {role: user, content: "What is the status of order 1042?"}
    response:
      tool_calls:
        - {id: call_c41fb83a84524dd49f61ba50, name: lookup_order, arguments: {order_id: 1042}}
      native: {"openai-chat": {"id": "chatcmpl-102dc12feb784a97be950083", "created": 1798221251, "$layout": [{"type": "function", "$spelling": "spaced"}], "$bare": true, "$stream": {"cuts": {"choices.0.message.tool_calls.0.function.arguments": [18]}, "events": [{"start call.0 tool_calls.0.function.arguments": {"choices": {"0": {"delta": {"$drop": ["content"]}}}}}, "finish", "[DONE]"]}}}
    duration_ms: 45504
    unset: additional_kwargs audio_config context_window=3900 logprobs max_tokens modalities query_wrapper_prompt reasoning_effort should_use_structured_outputs strict system_prompt tokenizer top_logprobs=0
    hash: "8eff71da3ea073c4"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_c41fb83a84524dd49f61ba50}
    response: {result: Order 1042 is a desk lamp. It cost 40 dollars and was delivered on Monday.}
    duration_ms: 1
    hash: "97978f3daeafc97e"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response:
      content: The status of order 1042 is that it is a desk lamp, costing 40 dollars, delivered on Monday, and has not been completed yet.
      chunks: [3, 7, 3, 6, 1, 1, 1, 1, 1, 3, 5, 3, 3, 2, 5, 5, 2, 8, 1, 1, 8, 2, 12, 7, 2, 7, 4, 5, 10, 4, 1]
      native: {"openai-chat": {"id": "chatcmpl-041caac5ff1c4a2fab306ca0", "created": 1798221296, "$bare": true, "$stream": {"events": ["start content", "content *30", "finish", "[DONE]"]}}}
    duration_ms: 27408
    hash: "08bfa7f914ef5115"
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: It arrived broken. Refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_bddbddb2b95a44678281b451, name: refund, arguments: {order_id: 1042, dollars: 40}}
      native: {"openai-chat": {"id": "chatcmpl-56306e3497aa4e5e84aec1b1", "created": 1798221324, "$layout": [{"type": "function", "$spelling": "spaced"}], "$bare": true, "$stream": {"cuts": {"choices.0.message.tool_calls.0.function.arguments": [33]}, "events": [{"start call.0 tool_calls.0.function.arguments": {"choices": {"0": {"delta": {"$drop": ["content"]}}}}}, "finish", "[DONE]"]}}}
    duration_ms: 52189
    hash: "6d32fea7333e5919"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_bddbddb2b95a44678281b451}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 1
    hash: dbf22efcd7d9d1ff
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: 'The tool refund({"order_id": 1042, "dollars": 40}) returned: Refunded 40 dollars for order 1042.'
      chunks: [3, 5, 7, 14, 1, 1, 1, 1, 2, 11, 1, 1, 3, 10, 6, 2, 1, 1, 1, 8, 4, 6, 1, 1, 1, 1, 1, 1]
      native: {"openai-chat": {"id": "chatcmpl-2bef0452bde1452e892aa7ea", "created": 1798221376, "$bare": true, "$stream": {"events": ["start content", "content *27", "finish", "[DONE]"]}}}
    duration_ms: 39828
    hash: "9ba9e28ee9431fe0"
