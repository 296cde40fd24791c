agenttape: 2
recorded_at: "2026-12-25T16:59:12+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      messages:
        - role: user
          content: >
            Check each order before you say anything about it, and never guess.
            Check each order before you say anything about it, and never guess.
            Check each order before you say anything about it, and never guess. 


            - Be brief.
              Be kind.
    response:
      content: One.
      usage: {input_tokens: 10, output_tokens: 2}
      native: {"openai-chat": {"id": "chatcmpl-2de3fc44760d4eb58b38f057", "created": 1798217951, "choices": {"0": {"message": {"refusal": null}, "logprobs": null}}, "$bare": true, "$headers": {"x-request-id": "req_058cfe24de674ad0963fa13e"}}}
    duration_ms: 56
    hash: "67a87f6e9183c0d0"
  - seq: 2
    kind: llm
    name: gpt-test
    request:
      messages:
        - role: user
          content: "Say \"hello\" first, and then ask for the number of the order. \
            Say \"hello\" first, and then ask for the number of the order. \
            Say \"hello\" first, and then ask for the number of the order. \r\n\
            \  请先检查订单。请先检查订单。请先检查订单。请先检查订单。\
            请先检查订单。请先检查订单。请先检查订单。请先检查订单。\
            请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。请先检查订单。"
    response:
      content: Two.
      usage: {input_tokens: 10, output_tokens: 2}
      native: {"openai-chat": {"id": "chatcmpl-066c2cd283dc464e808f97f9", "created": 1798217952, "choices": {"0": {"message": {"refusal": null}, "logprobs": null}}, "$bare": true, "$headers": {"x-request-id": "req_e6c2dd3f89f2413bac044d67"}}}
    duration_ms: 91
    hash: f618c599a3bafd54
  - seq: 3
    kind: llm
    name: gpt-test
    request:
      messages:
        - role: user
          content: |
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
            Answer with a Thought.
    response:
      content: "Thought: look it up."
      usage: {input_tokens: 10, output_tokens: 4}
      native: {"openai-chat": {"id": "chatcmpl-9e5251368547421695792f17", "created": 1798217952, "choices": {"0": {"message": {"refusal": null}, "logprobs": null}}, "$bare": true, "$headers": {"x-request-id": "req_da1f914099e742ddb427cb02"}}}
    duration_ms: 84
    hash: "59af05d5fc188a01"
  - seq: 4
    kind: llm
    name: gpt-test
    request:
      messages:
        - role: user
          parts:
            - {prompt_of: 3}
            - {content_of: 3}
            - |2-

              Observation: Shipped.
    response:
      content: It shipped.
      usage: {input_tokens: 10, output_tokens: 2}
      native: {"openai-chat": {"id": "chatcmpl-67e374bca44c4753a401e7df", "created": 1798217952, "choices": {"0": {"message": {"refusal": null}, "logprobs": null}}, "$bare": true, "$headers": {"x-request-id": "req_6188c13de8c24681b73f2aae"}}}
    duration_ms: 68
    hash: "242191e4d2bbadee"
