agenttape: 1
recorded_at: "2026-12-25T13:16:46+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: "Yes"
      finish_reason: cancelled
      usage: {input_tokens: 11, output_tokens: 7}
      chunks: [3]
      native:
        openai-responses:
          id: resp_8ba8a85b2bc473715706
          error: {code: late}
          moderation: {flagged: false}
          $layout:
            - type: message
              id: msg_1
              content:
                "0":
                  logprobs:
                    $tokens: {$same: content}
                    each: [[3, -0.5, [], {$drop: [bytes, top_logprobs]}]]
    duration_ms: 4
    hash: cb27d073608fdae8
