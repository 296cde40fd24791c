agenttape: 2
recorded_at: "2026-12-25T17:54:10+00:00"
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
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
        - name: refund
          description: Pay money back for an order.
          parameters:
            properties: {order_id: {type: integer}, dollars: {type: integer}}
            required: [order_id, dollars]
            type: object
      messages:
        - role: system
          content: You are a shop's support agent. Use the tools to look up orders and to refund them. Be brief.
        - {role: user, content: "What is the status of order 1042?"}
    response:
      tool_calls:
        - {id: call_f8f7d7c92b1e459891938e47, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 401, output_tokens: 35}
      native: {"langchain": {"style": "openai", "id": "lc_run--01a2ae54-c9d5-7461-8f82-2ca047f5fe65-0", "message": {"like": "whole", "llm_output": {"id": "chatcmpl-38d33dcdb7db424bb05a7746"}}}}
    duration_ms: 38341
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: "4c51db12f3b106e4"
  - seq: 2
    kind: tool
    name: lookup_order
    request: {answers: call_f8f7d7c92b1e459891938e47}
    response: {result: {item: desk lamp, dollars: 40, status: arrived broken}}
    duration_ms: 0
    hash: "04967e2b82a50ad7"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 1, messages: [{role: tool, result_of: 2, as: json}]}
    response:
      content: The order for a desk lamp with a total cost of $40 has arrived, but it's broken.
      usage: {input_tokens: 106, output_tokens: 23}
      native: {"langchain": {"style": "openai", "id": "lc_run--01a2ae55-5fc9-7471-96f9-f001df569e2b-0", "message": {"like": "whole", "llm_output": {"id": "chatcmpl-540eb754d749433b8f6c0167"}}}}
    duration_ms: 17805
    hash: be73a957c93948d3
  - seq: 4
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      continues: 3
      messages:
        - {role: user, content: Please refund 40 dollars for order 1042.}
    response:
      tool_calls:
        - {id: call_23dbeec3b635425a81d58598, name: refund, arguments: {order_id: 1042, dollars: 40}}
      usage: {input_tokens: 493, output_tokens: 43}
      native: {"langchain": {"style": "openai", "id": "lc_run--01a2ae55-a55d-7747-94ba-e43860514520-0", "message": {"like": "whole", "llm_output": {"id": "chatcmpl-abac5da450654006b585e2a3"}}}}
    duration_ms: 51835
    hash: "82698ba670a53dff"
  - seq: 5
    kind: tool
    name: refund
    request: {answers: call_23dbeec3b635425a81d58598}
    response: {result: Refunded 40 dollars for order 1042.}
    duration_ms: 3
    hash: "7b2e128732903717"
  - seq: 6
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request: {continues: 4, messages: [{role: tool, result_of: 5}]}
    response:
      content: The order for a desk lamp with a total cost of $40 has been refunded.
      usage: {input_tokens: 195, output_tokens: 20}
      native: {"langchain": {"style": "openai", "id": "lc_run--01a2ae56-6fe4-7419-a6c5-28d5c219c776-0", "message": {"like": "whole", "llm_output": {"id": "chatcmpl-3b5f8534150d4871aeee059f"}}}}
    duration_ms: 20225
    hash: "8a0b0c16df4a60e5"
