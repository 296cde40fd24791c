agenttape: 1
recorded_at: "2026-12-25T13:13:18+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: "Yes"
      tool_calls: [{id: call_1, name: lookup, arguments: {}}]
      chunks: [3]
      native:
        openai-responses:
          id: resp_1
          $drop:
            - created_at
            - error
            - incomplete_details
            - usage
            - instructions
            - metadata
            - parallel_tool_calls
            - previous_response_id
            - tool_choice
            - tools
          $layout:
            - type: message
              id: msg_1
              content:
                "0":
                  logprobs:
                    $tokens: {$same: content}
                    each: [[3, -0.5, [], {$drop: [bytes, top_logprobs]}]]
            - {type: function_call, id: fc_1, $drop: [status]}
          $bare: true
          $stream:
            padding: " abc"
            every: {$sse: {event: null}, $drop: [sequence_number]}
            events:
              - queued
              - output_item.added 0
              - {output_text.delta 0 0 empty: {$drop: [obfuscation]}}
              - output_text.delta 0 0 logprobs
              - output_text.done 0 0
              - output_item.added 1 whole
              - completed
    duration_ms: 6
    hash: "00fe0d318af4d3f3"
