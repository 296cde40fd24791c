agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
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
    name: Search
    request: {query: refunds, params: {k: 2}}
    response:
      documents:
        - {content: About refunds, id: doc-1, metadata: {page: 3, tags: {$type: tuple, value: [a]}}}
    duration_ms: 0
    hash: e82f1aa0303e8048
  - seq: 3
    kind: retrieval
    name: VectorStoreRetriever
    request: {query: "How long?", params: {search_type: similarity, k: 1}}
    response: {documents: [{content: Tea., id: tea}]}
    duration_ms: 1
    hash: "99d9bc638cd82356"
  - seq: 4
    kind: embedding
    name: Letters
    parent: 3
    request: {texts: ["How long?"], native: {langchain: query}}
    response: {vectors: [{$type: float32, value: AADAPwAAgD4=}]}
    duration_ms: 0
    hash: ce08f00b8b420ba9
