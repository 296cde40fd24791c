agenttape: 1
recorded_at: "2026-12-25T13:04:10+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: parrot
    request: {params: {temperature: 0.7}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      content: Looking.
      reasoning: Think first.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      finish_reason: length
      native:
        llamaindex:
          reply:
            raw:
              spelt: "@spelt 0 compact"
              input: "@arguments 0"
              stop_reason: max_tokens
              $drop: [finish_reason]
    duration_ms: 0
    hash: "409b055f85084f03"
  - seq: 2
    kind: llm
    name: parrot
    request: {params: {temperature: 0.7}, messages: [{role: user, content: "Where is order 17?"}]}
    response:
      reasoning: Think first.
      content: Looking.
      tool_calls: [{id: call_1, name: lookup, arguments: {order_id: 17}}]
      chunks: [4, 4]
      native:
        llamaindex:
          stream:
            - message: {blocks: {"0": {"@": ThinkingBlock, content: "@reasoning", $drop: [text]}}}
              delta: ""
              additional_kwargs: {thinking_delta: "@piece reasoning"}
              takes: reasoning
              times: 2
            - message: {blocks: {"1": {"@": TextBlock, text: "@content"}}}
              delta: "@piece content"
              takes: content
              $drop: [additional_kwargs]
              times: 2
            - message:
                blocks: {"2": {"@": ToolCallBlock, tool_call_id: "@id 0", tool_name: "@name 0"}}
              raw: {delta: {partial_json: "@piece json 0"}, final: "@whole_arguments 0"}
              delta: ""
              takes: json 0
            - {message: {blocks: {"2": {tool_kwargs: "@arguments 0"}}}, raw: {final: "@arguments 0"}}
          cuts: {reasoning: [5, 7], json 0: [11, 4]}
          spellings: {"0": compact}
    duration_ms: 2
    hash: dfb92b0f096940d3
  - seq: 3
    kind: llm
    name: parrot
    request: {params: {temperature: 0.7}, messages: [{role: user, content: Go.}]}
    response:
      content: "@home it left our store early on Monday."
      usage: {input_tokens: 5, output_tokens: 7}
      native:
        llamaindex:
          reply:
            additional_kwargs:
              "@": dict
              items:
                - [tail, "@part content 6 +0"]
                - [head, "@part content 0 18"]
                - ["@@odd", {"@": dict, items: [[1, {$type: tuple, value: [2]}]]}]
                - [handle, "@@parrot"]
            raw: {"@": "tests.compat.programs.llamaindex_runs:Raw", text: "@content"}
          completion: true
    duration_ms: 0
    hash: "19f1e76639e46597"
  - seq: 4
    kind: llm
    name: parrot
    request: {params: {temperature: 0.7}, messages: [{role: user, content: Go.}]}
    response:
      content: "@home it left our store early on Monday."
      chunks: [14, 14, 12]
      native:
        llamaindex:
          stream:
            - {raw: {all: "@whole content", piece: "@content"}}
            - {raw: {piece: "@piece content"}}
            - {raw: {all: "@content"}}
          completion: true
    duration_ms: 1
    hash: a06a3807dba231b2
  - seq: 5
    kind: llm
    name: parrot
    request: {params: {temperature: 0.2}, messages: [{role: user, content: "Where is order 17?"}]}
    response: {content: Two words.}
    duration_ms: 1
    hash: e0487f7276f0569d
  - seq: 6
    kind: llm
    name: parrot
    request: {params: {temperature: 0.2}, messages: [{role: user, content: "Where is order 17?"}]}
    response: {content: Two words., chunks: [3, 7]}
    duration_ms: 1
    hash: "6aab1f975194ba6f"
  - seq: 7
    kind: llm
    name: parrot
    request: {params: {temperature: 0.2}, messages: [{role: user, content: Go.}]}
    response: {content: Two words.}
    duration_ms: 0
    hash: a29c36ec4a47f6ad
  - seq: 8
    kind: llm
    name: parrot
    request: {params: {temperature: 0.2}, messages: [{role: user, content: Go.}]}
    response: {content: Two words., chunks: [3, 7]}
    duration_ms: 0
    hash: "92229ac70f90a032"
