agenttape: 2
recorded_at: "2026-12-25T14:45:25+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: Parrot
    request: {params: {temperature: 0.5}, messages: [{role: user, content: Go.}]}
    response:
      content: Two words.
      usage: {input_tokens: 3, output_tokens: 4}
      native:
        openai-responses:
          id: resp_1
          $layout: [{type: message, id: msg_1, content: {"0": {$drop: [logprobs]}}}]
    duration_ms: 41
    hash: "59f27f61634d294f"
  - seq: 2
    kind: llm
    name: Parrot
    after: []
    request: {params: {temperature: 0.5}, messages: [{role: user, content: Again.}]}
    response:
      content: Two words.
      model: parrot
      native:
        openai-responses:
          id: resp_2
          created_at: 1
          parallel_tool_calls: false
          $drop:
            - status
            - error
            - incomplete_details
            - usage
            - instructions
            - metadata
            - previous_response_id
          $layout: [{type: message, id: msg_1, content: {"0": {$drop: [logprobs]}}}]
          $bare: true
          $stream: {unsent: true, events: [completed]}
        openai-agents: {requests: 0}
    duration_ms: 158
    hash: e64fc60f50ca03f2
