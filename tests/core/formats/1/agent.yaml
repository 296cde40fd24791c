agenttape: 1
recorded_at: "2026-12-25T09:30:00+01:00"
note: Typed, to hold every key of format 1. It must open unchanged in every later release.
utc_offset: "+01:00"
events:
  - seq: 1
    kind: llm
    name: m
    request:
      params: {temperature: 0}
      tools:
        - {name: lookup, description: Find an order., parameters: {type: object}}
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: "Café?"}
    response:
      reasoning: I should look.
      tool_calls:
        - {id: c1, name: lookup, arguments: {order_id: 17}}
      model: m-2026-01-01
      usage: {input_tokens: 52, output_tokens: 18}
      native: {some-dialect: {id: r1}}
    started_ms: 0
    duration_ms: 812
    hash: 3f2a9c41d07be655
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: c1}
    response:
      result: {shipped: {$type: tuple, value: [2026, 1]}}
    context:
      - {path: [seen], append: [17]}
      - {path: [last], set: 17, version: 1}
      - {path: [draft], delete: true}
  - seq: 3
    kind: llm
    name: m
    parent: 2
    request:
      tools: {same_as: 1}
      messages:
        - {messages_of: 1, first: 0, count: 2}
        - {response_of: 1}
    abandoned: cancelled
  - seq: 4
    kind: llm
    name: m
    request:
      continues: 1
      reply: {echoed: [thinking 0a1b2c3d]}
      messages:
        - {role: tool, result_of: 2, as: str}
    response: {content: It has shipped., finish_reason: length, chunks: [2, 4, 9]}
  - seq: 5
    kind: llm
    name: m
    after: [1]
    optional: true
    request:
      messages:
        - {messages_of: 1}
        - {role: user, parts: ["Sum up: ", {content_of: 4}]}
    response: {content: Ship}
    abandoned: closed
  - seq: 6
    kind: embedding
    name: e
    request: {texts: [hello]}
    response: {vectors: [{$type: float32, value: AACAPwAAAD8=}]}
  - seq: 7
    kind: retrieval
    name: Store
    request: {query: hello, params: {k: 1}}
    response: {documents: [{content: Hello., id: d1, metadata: {page: 1}, score: 0.5}]}
  - seq: 8
    kind: http
    name: POST example.com
    request: {method: POST, url: "https://example.com/a", json: {api_key: "<redacted:1>"}}
    response: {status: 201, headers: {content-type: application/json}, json: {ok: true}}
  - seq: 9
    kind: rpc
    name: ping
    request: {params: {}}
    response: {result: {}}
  - seq: 10
    kind: tool
    name: slow
    request: {arguments: {}}
    error: {type: TimeoutError, message: Too slow., cause: {type: OSError, message: Reset.}}
  - seq: 11
    kind: llm
    name: m
    request: {messages: [{role: user, content: Again.}]}
    error: {message: Overloaded., status: 529, headers: {retry-after: "1"}, body: {}, partial: {content: Ag}}
