agenttape: 1
recorded_at: "2026-12-25T13:48:01+00:00"
note: Recorded by AgentTape 0.1.0 from a scripted server. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: text-embedding-3-small
    request:
      texts: [Refunds take five days., Shipping is free over fifty euros., The shop opens at nine.]
      params: {dimensions: 16}
    response:
      vectors:
        - $type: float32
          value: LoABv0Nq1j20cme+8vPpPt1bOb7SYUU+N3FkvYVFDL0C69c+ymZPvkJr2LzbXDu+hUUMve9RJb6o1aw+g0aOPQ==
        - $type: float32
          value: /YXePag5Wb4VZtU+uuT0u5H7gr5AQjg+79m9PuJIDTyobzk+uv9kPu/0rT4iXQE/gVzxPcVOKz6xUj++iz93vQ==
        - $type: float32
          value: "0gTGvlBgsjw8yIU94XbnPf4Ucj3qNg2+ir/jvhFEyr7YTe2+0uGpu8nby7yPnza+pzpSPqc6Uj6FmVg9OOiyPg=="
    duration_ms: 9
    hash: bdaa67ff7a2a315f
  - seq: 2
    kind: retrieval
    name: QdrantVectorStore.add
    request:
      documents:
        - Refunds take five days.
        - Shipping is free over fifty euros.
        - The shop opens at nine.
    response:
      documents:
        - index: 0
          id: "37cd9070-2f71-40ea-a4d9-5875cc66581e"
          native: {llamaindex: {source: c048425a-825e-4700-903f-b3cb91527579}}
        - index: 1
          id: "0840d686-2559-44b6-b48d-7cb091a6500f"
          native: {llamaindex: {source: "1064b6cb-03be-43d8-b285-907d471ab580"}}
        - index: 2
          id: ee2ab65c-72ec-44c0-866c-f4e1d115e344
          native: {llamaindex: {source: c8510b15-6eed-4fb4-9893-eb94eaa2020d}}
    duration_ms: 3
    hash: "3c1996ef246e06a7"
