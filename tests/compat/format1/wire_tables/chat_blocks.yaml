agenttape: 1
recorded_at: "2026-12-25T13:04:28+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      tool_calls:
        - {id: call_0, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_1, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_2, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_3, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_4, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_5, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_6, name: lookup, arguments: "{not json"}
        - {id: call_sql, name: sql, arguments: SELECT 1}
      finish_reason: stop
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          choices: {"0": {message: {$drop: [refusal, annotations]}}}
          provider: Shop
          citations: [a]
          $layout:
            - function
            - {type: function, $spelling: spaced}
            - {type: function, $spelling: indented}
            - {type: function, $spelling: compact ascii}
            - {type: function, $spelling: spaced ascii}
            - {type: function, $spelling: "{ _ : ^, _ : [/, &] }"}
            - function
            - custom
          $headers: {x-request-id: req_1}
    duration_ms: 2
    hash: "344bca37a7a7c150"
  - seq: 2
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      tool_calls:
        - {id: call_0, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_1, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_2, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_3, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_4, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_5, name: lookup, arguments: {city: Zürich, tags: [a/b, "<c>"]}}
        - {id: call_6, name: lookup, arguments: "{not json"}
        - {id: call_sql, name: sql, arguments: SELECT 1}
      finish_reason: stop
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          provider: Shop
          citations: [a]
          choices: {"0": {message: {$drop: [refusal, annotations]}}}
          $drop: [usage]
          $layout:
            - function
            - {type: function, $spelling: spaced}
            - {type: function, $spelling: indented}
            - {type: function, $spelling: compact ascii}
            - {type: function, $spelling: spaced ascii}
            - {type: function, $spelling: "{ _ : ^, _ : [/, &] }"}
            - function
            - custom
    duration_ms: 7
    hash: "5fbe01e3cbd28946"
  - seq: 3
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: Yes.
      reasoning: Hm.
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          choices: {"0": {message: {$drop: [refusal, annotations]}}}
          provider: Shop
          citations: [a]
          $reasoning: content
          $content: [thinking, text]
          $headers: {x-request-id: req_1}
    duration_ms: 2
    hash: "25b77256012b7374"
  - seq: 4
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: Yes.
      reasoning: Hm.
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          provider: Shop
          citations: [a]
          choices: {"0": {message: {$drop: [refusal, annotations]}}}
          $drop: [usage]
          $reasoning: content
          $content: [thinking, text]
          $stream:
            events:
              - start
              - content.0.thinking.0.text content.1.text
              - finish +citations
              - "[DONE]"
    duration_ms: 3
    hash: "9512020ab7eebbae"
  - seq: 5
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: "Yes"
      reasoning: A thought that is long enough.
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          choices:
            "0":
              message:
                reasoning_details:
                  - {type: reasoning.text, text: {$same: reasoning}, format: plain, index: 0}
                $drop: [refusal, annotations]
          provider: Shop
          citations: [a]
          $reasoning: reasoning
          $headers: {x-request-id: req_1}
    duration_ms: 5
    hash: f723989f43afcc16
  - seq: 6
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: "Yes"
      reasoning: A thought that is long enough.
      chunks: [3]
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          provider: Shop
          citations: [a]
          choices:
            "0":
              message:
                reasoning_details:
                  - {type: reasoning.text, text: {$same: reasoning}, format: plain, index: 0}
                $drop: [refusal, annotations]
          $drop: [usage]
          $reasoning: reasoning
          $stream:
            events:
              - start
              - reasoning
              - reasoning_details.0.text
              - content
              - finish +citations
              - "[DONE]"
    duration_ms: 3
    hash: "0d5d0a681be74462"
  - seq: 7
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: "Yes"
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          choices:
            "0":
              message: {$drop: [refusal, annotations]}
              logprobs:
                content: {$tokens: {$same: content}, each: [[3, -0.5, [[null, -0.5]]]]}
                refusal: null
          provider: Shop
          citations: [a]
          $headers: {x-request-id: req_1}
    duration_ms: 2
    hash: "94fdda75193deb80"
  - seq: 8
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: "Yes"
      chunks: [3]
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          provider: Shop
          citations: [a]
          choices:
            "0":
              message: {$drop: [refusal, annotations]}
              logprobs:
                refusal: null
                content: {$tokens: {$same: content}, each: [[3, -0.5, [[null, -0.5]]]]}
          $drop: [usage]
    duration_ms: 3
    hash: "6ee2e27c2f492d0f"
