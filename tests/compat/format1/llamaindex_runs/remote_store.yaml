agenttape: 1
recorded_at: "2026-12-25T13:04:13+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: Letters
    request: {texts: [Refunds take five days., Tea.]}
    response:
      vectors: [{$type: float32, value: AABgQAAAOEA=}, {$type: float32, value: AADAPwAAAD8=}]
    duration_ms: 0
    hash: "6f79d285278efbc9"
  - seq: 2
    kind: retrieval
    name: FarStore.add
    request: {documents: [Refunds take five days., Tea.]}
    response: {documents: [{index: 0, id: refunds}, {index: 1, id: tea}]}
    duration_ms: 0
    hash: "7b01f17c3148ec4c"
  - seq: 3
    kind: embedding
    name: Letters
    request: {texts: ["How long?"], params: {purpose: query}}
    response: {vectors: [{$type: float32, value: AADAPwAAgD4=}]}
    duration_ms: 0
    hash: a9f03654cf7a1b52
  - seq: 4
    kind: retrieval
    name: FarStore
    request: {query: "How long?", params: {similarity_top_k: 1}}
    response: {documents: [{content: Refunds take five days., id: refunds, score: 0.75}]}
    duration_ms: 0
    hash: b5df7fcee5324049
  - seq: 5
    kind: retrieval
    name: FarStore.delete
    request: {params: {ref_doc_id: tea}}
    response: {documents: []}
    duration_ms: 0
    hash: "99481da13247d8b0"
