agenttape: 2
recorded_at: "2026-12-25T14:45:34+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: retrieval
    name: WebSearch
    request: {query: "How long?"}
    response:
      documents:
        - content: At once.
          id: web
          metadata: {url: a}
          score: 0.5
          native: {llamaindex: {excluded_llm_metadata_keys: [url]}}
        - {content: Refunds take five days., id: refunds}
    duration_ms: 0
    hash: "2f141150957b92ee"
  - seq: 2
    kind: retrieval
    name: Reranker
    request: {query: "How long?", params: {top_n: 1}, documents: [At once., Refunds take five days.]}
    response: {documents: [{index: 1, score: 0.875}]}
    duration_ms: 0
    hash: "48f11208be8eba56"
