agenttape: 1
recorded_at: "2026-12-25T13:33:07+00:00"
note: Recorded by AgentTape 0.1.0 from tests/redaction/programs.py. No model ran.
events:
  - seq: 1
    kind: embedding
    name: made-up
    request: {texts: ["<redacted:1>-7 is open", plain]}
    response: {vectors: [{$type: float32, value: AACQQQ==}, {$type: float32, value: AACgQA==}]}
    duration_ms: 0
    hash: "06bac015ea99ea8b"
  - seq: 2
    kind: tool
    name: echo
    request: {arguments: {token: "<redacted:2>", url: "https://files.test/get?key=<redacted:3>"}}
    response: {result: {token: "<redacted:2>", url: "https://files.test/get?key=<redacted:3>"}}
    duration_ms: 0
    hash: "8818e6dc77b58e71"
  - seq: 3
    kind: tool
    name: echo
    request: {arguments: {api_key: "<redacted:4>", password: "<redacted:5>"}}
    response: {result: {api_key: "<redacted:4>", password: "<redacted:5>"}}
    duration_ms: 0
    hash: f6f15a3e2fd73b20
  - seq: 4
    kind: llm
    name: made-up
    request:
      messages:
        - {role: user, content: "Close <redacted:1>-12 and <redacted:1>-13, please."}
    response: {content: Done.}
    duration_ms: 0
    hash: "17cf174e6cd124a7"
  - seq: 5
    kind: tool
    name: echo
    request: {arguments: {"<redacted:6>": {"<redacted:6>": 1}, text: "<redacted:6>s"}}
    response: {result: {"<redacted:6>": {"<redacted:6>": 1}, text: "<redacted:6>s"}}
    duration_ms: 0
    hash: ac16749282717331
  - seq: 6
    kind: tool
    name: echo
    request: {arguments: {body: {$type: bytes, value: R0VUIC9nZXQ/a2V5PTxyZWRhY3RlZDozPg==}}}
    response: {result: {body: {$type: bytes, value: R0VUIC9nZXQ/a2V5PTxyZWRhY3RlZDozPg==}}}
    duration_ms: 0
    hash: "40a6219f07da6a4c"
  - seq: 7
    kind: tool
    name: echo
    request: {arguments: {note: "<redacted:7>"}}
    response: {result: {note: "<redacted:7>"}}
    duration_ms: 0
    hash: fd0bc241df99bff9
