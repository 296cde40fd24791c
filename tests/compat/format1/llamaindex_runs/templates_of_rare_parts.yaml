agenttape: 1
recorded_at: "2026-12-25T13:13:20+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: parrot
    request:
      params: {temperature: 0.2}
      messages:
        - {role: user, content: input_tokens output_tokens}
    response:
      content: Counted.
      usage: {input_tokens: 5, output_tokens: 7}
      native:
        llamaindex:
          reply:
            raw:
              "@": tests.compat.programs.llamaindex_runs:Counts
              "@kind": dataclass
              usage: {input_tokens: 5, output_tokens: 7, $drop: [prompt_tokens, completion_tokens]}
          completion: true
    duration_ms: 0
    hash: "0f41a72561e874a7"
  - seq: 2
    kind: llm
    name: parrot
    request:
      params: {temperature: 0.2}
      messages:
        - {role: user, content: prompt_token_count candidates_token_count}
    response:
      content: Counted.
      usage: {input_tokens: 5, output_tokens: 7}
      native:
        llamaindex:
          reply:
            raw:
              "@": tests.compat.programs.llamaindex_runs:Counts
              "@kind": dataclass
              usage:
                prompt_token_count: 5
                candidates_token_count: 7
                $drop: [prompt_tokens, completion_tokens]
          completion: true
    duration_ms: 0
    hash: "1814f45ad50702a4"
  - seq: 3
    kind: llm
    name: parrot
    request:
      params: {temperature: 0.2}
      messages:
        - {role: user, content: inputTokens outputTokens}
    response:
      content: Counted.
      usage: {input_tokens: 5, output_tokens: 7}
      native:
        llamaindex:
          reply:
            raw:
              "@": tests.compat.programs.llamaindex_runs:Counts
              "@kind": dataclass
              usage: {inputTokens: 5, outputTokens: 7, $drop: [prompt_tokens, completion_tokens]}
          completion: true
    duration_ms: 0
    hash: e3fecefe04ed6e73
  - seq: 4
    kind: llm
    name: parrot
    request: {params: {temperature: 0.2}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Looking.
      reasoning: Hm, yes.
      chunks: [4, 4]
      native:
        llamaindex:
          stream:
            - message:
                blocks:
                  "0": {"@": ThinkingBlock, content: "@reasoning", $drop: [text]}
                  "1": {"@": TextBlock, text: "@content"}
              additional_kwargs: {thinking_delta: "@piece reasoning"}
              takes: content, reasoning
              times: 2
            - raw: {delta: {partial_json: "@piece other"}}
              delta: ""
              takes: other
              $drop: [additional_kwargs]
              times: 2
          cuts: {reasoning: [2, 6], other: [8, 9]}
          other: '{"query": "shop"}'
    duration_ms: 1
    hash: "672f587690f1af67"
