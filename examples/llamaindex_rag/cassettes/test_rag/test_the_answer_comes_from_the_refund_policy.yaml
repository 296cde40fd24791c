agenttape: 2
recorded_at: "2026-12-25T17:57:14+00:00"
note: Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct and sentence-transformers/all-MiniLM-L6-v2, run locally.
events:
  - seq: 1
    kind: embedding
    name: sentence-transformers/all-MiniLM-L6-v2
    request:
      texts:
        - |-
          file_path: refunds.txt

          Refunds are paid within 14 days of the return. The money goes back to the card that paid for the order.
        - |-
          file_path: shipping.txt

          Shipping is free for orders over 50 dollars. Parcels leave the warehouse on every working day.
        - |-
          file_path: warranty.txt

          Lamps have a warranty of two years. Bulbs and batteries are not covered by it.
    response:
      vectors:
        - $type: vectors
          value: c5ad138f46f3855905fb1f7cde39c3387f8bd3f7e741318821581ca52e204c71
          of: float32
          dimensions: 384
          offset: 0
          count: 3
    duration_ms: 233
    unset: additional_kwargs dimensions
    hash: "5fd288dfc0294127"
  - seq: 2
    kind: embedding
    name: sentence-transformers/all-MiniLM-L6-v2
    request: {texts: ["Within how many days are refunds paid?"]}
    response:
      vectors:
        - $type: vectors
          value: c5ad138f46f3855905fb1f7cde39c3387f8bd3f7e741318821581ca52e204c71
          of: float32
          dimensions: 384
          offset: 4608
          count: 1
    duration_ms: 27
    hash: "30bd24d3f5e68b7c"
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
    request:
      params: {temperature: 0.0}
      settings: {is_chat_model: true}
      messages:
        - role: system
          content: |-
            You are an expert Q&A system that is trusted around the world.
            Always answer the query using the provided context information, and not prior knowledge.
            Some rules to follow:
            1. Never directly reference the given context in your answer.
            2. Avoid statements like 'Based on the context, ...' or 'The context information ...' or anything along those lines.
        - role: user
          content: |-
            Context information is below.
            ---------------------
            file_path: refunds.txt

            Refunds are paid within 14 days of the return. The money goes back to the card that paid for the order.
            ---------------------
            Given the context information and not prior knowledge, answer the query.
            Query: Within how many days are refunds paid?
            Answer: 
    response:
      content: Refunds are paid within 14 days of the return.
      usage: {input_tokens: 168, output_tokens: 15}
      native: {"openai-chat": {"id": "chatcmpl-9e85ce84afc64c8b8c2590be", "choices": {"0": {"logprobs": null}}, "created": 1798221434, "$bare": true}}
    duration_ms: 17558
    unset: additional_kwargs audio_config context_window=3900 is_function_calling_model logprobs max_tokens modalities query_wrapper_prompt reasoning_effort should_use_structured_outputs strict system_prompt tokenizer top_logprobs=0
    hash: "93cb953c54c06e3a"
