agenttape: 1
recorded_at: "2026-12-25T13:33:07+00:00"
note: Recorded by AgentTape 0.1.0 from tests/redaction/programs.py. No model ran.
events:
  - seq: 1
    kind: embedding
    name: made-up
    request: {texts: [deploy --password made-up-0, plain]}
    response: {vectors: [{$type: float32, value: AADYQQ==}, {$type: float32, value: AACgQA==}]}
    duration_ms: 0
    hash: "27bbe6b40f311a92"
  - seq: 2
    kind: tool
    name: echo
    request: {arguments: {password_confirmation: made-up-1}}
    response: {result: {password_confirmation: made-up-1}}
    duration_ms: 0
    hash: ee9b7d9215e8461e
  - seq: 3
    kind: tool
    name: echo
    request:
      arguments:
        text: |
          password   = made-up-2
        password: "<redacted:1>"
        pin: {passwd: "<redacted:2>"}
    response:
      result:
        text: |
          password   = made-up-2
        password: "<redacted:1>"
        pin: {passwd: "<redacted:2>"}
    duration_ms: 0
    hash: ed3fb4b0cd97fc54
  - seq: 4
    kind: llm
    name: made-up
    request: {messages: [{role: user, content: Run deploy --password made-up-3}]}
    response: {content: Done.}
    duration_ms: 0
    hash: "961e18ccd8ab6998"
  - seq: 5
    kind: llm
    name: made-up
    request:
      messages:
        - {role: user, content: Run deploy --password made-up-3}
        - {role: user, content: "I said <redacted:1> to <password>made-up-4</password>"}
    response: {content: Done.}
    duration_ms: 0
    hash: ba2c2074d26c1c99
  - seq: 6
    kind: tool
    name: echo
    request: {arguments: {body: {$type: bytes, value: ZGVwbG95IC0tcGFzc3dvcmQgbWFkZS11cC01}}}
    response: {result: {body: {$type: bytes, value: ZGVwbG95IC0tcGFzc3dvcmQgbWFkZS11cC01}}}
    duration_ms: 0
    hash: da784033b75fa0fe
  - seq: 7
    kind: tool
    name: echo
    request: {arguments: {text: AZURE_OPENAI_KEY=m4d3upm4d3up5}}
    response: {result: {text: AZURE_OPENAI_KEY=m4d3upm4d3up5}}
    duration_ms: 0
    hash: b218599721deffe3
  - seq: 8
    kind: tool
    name: echo
    request: {arguments: {again: AZURE_OPENAI_KEY=m4d3upm4d3up5, token: "<redacted:3>"}}
    response: {result: {again: AZURE_OPENAI_KEY=m4d3upm4d3up5, token: "<redacted:3>"}}
    duration_ms: 0
    hash: "3375b15eb01f6bbb"
