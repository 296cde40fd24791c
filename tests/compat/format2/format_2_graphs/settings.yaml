agenttape: 2
recorded_at: "2026-12-25T14:46:20+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: parrot
    request:
      params: {temperature: 0.0}
      settings:
        accent: a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish
      messages:
        - {role: user, content: "How much?"}
    response:
      content: $5, please.
      native:
        langchain:
          id: lc_run--01a2adaa-c4df-707f-9f9e-b7c048b96fe4-0
          message:
            like: text
            response_metadata:
              accent: a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish
            llm_output: {cost: 0.5}
    duration_ms: 0
    unset: output_version require_finish_signal
    hash: "37f0deaf17992d36"
  - seq: 2
    kind: llm
    name: parrot
    request:
      params: {temperature: 0.0}
      settings: {same_as: 1}
      messages:
        - {role: user, content: "And now?"}
    response:
      content: $5, please.
      native:
        langchain:
          id: lc_run--01a2adaa-c6f8-7399-a049-1c33ae1c64e1-0
          message:
            like: text
            response_metadata:
              accent: a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish, a little Scottish
            llm_output: {cost: 0.5}
    duration_ms: 25
    hash: "5264bddaaa354833"
