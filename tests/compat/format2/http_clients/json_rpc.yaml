agenttape: 2
recorded_at: "2026-12-25T14:49:36+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: rpc
    name: tools/list
    request: {url: "http://shop.test/mcp"}
    response: {result: {tools: [{name: add, inputSchema: {type: object}}]}}
    duration_ms: 46
    hash: a3ff9d1fdc888115
  - seq: 2
    kind: tool
    name: add
    request: {arguments: {a: 2}}
    response: {result: "3", native: {mcp: {rest: {isError: false}}}}
    duration_ms: 54
    hash: "744cd6db3ca2992c"
  - seq: 3
    kind: tool
    name: add
    request: {arguments: {a: 3}}
    response: {result: "3", native: {mcp: {structured: value, rest: {isError: false}}}}
    duration_ms: 98
    hash: "7d504779b77a3058"
  - seq: 4
    kind: tool
    name: add
    request: {arguments: {a: 4}}
    response: {result: "3", native: {mcp: {rest: {isError: true}}}}
    duration_ms: 35
    hash: "66fdca5b46b2abb9"
  - seq: 5
    kind: rpc
    name: missing
    request: {url: "http://shop.test/mcp"}
    response: {error: {code: -32601, message: No such method.}}
    duration_ms: 147
    hash: "1d459694a4512600"
  - seq: 6
    kind: rpc
    name: batch
    request: {params: [{method: first}, {method: second}], url: "http://shop.test/mcp"}
    response: {result: [{result: 1}, {error: {code: 1, message: No.}}]}
    duration_ms: 20
    hash: eddb457af531b90b
  - seq: 7
    kind: rpc
    name: slow
    request: {url: "http://shop.test/mcp"}
    response:
      messages:
        - {method: notifications/progress, params: {progress: 1}}
      result: {}
      native: {http: {status: 200, headers: {content-type: text/event-stream}}}
    duration_ms: 63
    hash: "1bfab3b06aaf72a5"
  - seq: 8
    kind: rpc
    name: notifications/initialized
    request: {url: "http://shop.test/mcp"}
    response: {native: {http: {status: 202, headers: {content-type: application/json}}}}
    duration_ms: 36
    hash: "7831fc577b9cf1b9"
