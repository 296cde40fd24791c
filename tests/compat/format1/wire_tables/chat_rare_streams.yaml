agenttape: 1
recorded_at: "2026-12-25T13:13:17+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: One.
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          choices:
            "0":
              message:
                extra: Before.
                seed: 7
                reasoning_details:
                  - {type: note, id: n1, name: first, channel: aside, role: x, text: Hm.}
                $drop: [refusal, annotations]
              $drop: [logprobs]
            "1":
              index: 1
              message: {role: assistant, content: Two., name: Bob}
              finish_reason: stop
          $headers: {x-request-id: req_1}
    duration_ms: 2
    hash: d3fe09debc216649
  - seq: 2
    kind: llm
    name: test
    request: {params: {"n": 2}, messages: [{role: user, content: Go.}]}
    response:
      content: One.
      chunks: [4]
      native:
        openai-chat:
          id: chatcmpl-8ba8a85b2bc473715706
          service_tier: default
          system_fingerprint: null
          choices:
            "0":
              message:
                reasoning_details:
                  - {type: note, id: n1, name: first, channel: aside, role: x, text: Hm.}
                extra: Before.
                seed: 7
            "1":
              index: 1
              message: {role: assistant, content: Two., name: Bob}
              finish_reason: stop
          $bare: true
          $stream:
            events:
              - start
              - reasoning_details.0.text
              - content
              - extra
              - {"@0": {choices: {"0": {delta: {seed: 7}}}}}
              - "@1 start"
              - "@1 content"
              - {"@1": {choices: {"0": {delta: {name: Bob}}}}}
              - finish
              - "@1 finish"
              - "[DONE]"
    duration_ms: 2
    hash: "70b04f37cde4b248"
  - seq: 3
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: One two.
      usage: {input_tokens: 1, output_tokens: 2}
      chunks: [3, 5]
      native:
        openai-chat:
          id: chatcmpl-1
          created: 1
          usage: {$drop: [total_tokens]}
          $bare: true
          $stream:
            padding: "abc abc abc  "
            events:
              - start
              - content *2
              - {finish: {$drop: [obfuscation]}}
              - {"+usage unasked": {$drop: [obfuscation]}}
              - "[DONE]"
    duration_ms: 7
    hash: "7f1dcc72273bf501"
  - seq: 4
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    error:
      message: Overloaded.
      body: {error: {message: Overloaded.}}
      partial:
        content: One two.
        chunks: [3, 5]
        native:
          openai-chat:
            id: chatcmpl-1
            created: 1
            choices: {"0": {finish_reason: null}}
            $bare: true
            $stream: {padding: abc abc abc, events: [start, content *2]}
    duration_ms: 3
    hash: af2ad3068a5f32b7
  - seq: 5
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      native:
        openai-chat:
          choices: []
          $drop: [id, created, model]
          $bare: true
          $stream: {events: [{other: {odd: 1}}, "[DONE]"]}
    duration_ms: 5
    hash: e7100fe92f4d1f5f
