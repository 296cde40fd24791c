agenttape: 1
recorded_at: "2026-12-25T13:48:00+00:00"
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
    duration_ms: 241
    hash: bdaa67ff7a2a315f
  - seq: 2
    kind: retrieval
    name: FaissVectorStore.add
    request:
      documents:
        - Refunds take five days.
        - Shipping is free over fifty euros.
        - The shop opens at nine.
    response:
      documents:
        - index: 0
          id: "0"
          native:
            llamaindex:
              node: "76e1db06-d891-46fc-979d-f336e0ea031f"
              source: d059cfbc-c34d-4837-b083-a354ae8b32a2
        - index: 1
          id: "1"
          native:
            llamaindex:
              node: a42274cb-1ced-4475-8cb4-c80f93e02328
              source: "49ecf51c-b2fd-4c6c-987b-b56ec0bcc96b"
        - index: 2
          id: "2"
          native:
            llamaindex:
              node: "68c6520c-64fc-48a6-a625-f722a9526047"
              source: "5dbabc98-b7d6-489d-bb6d-c16f6e643968"
    duration_ms: 3
    hash: "35f0208609a5d852"
  - seq: 3
    kind: embedding
    name: text-embedding-3-small
    request: {texts: ["How many days do refunds take?"], params: {dimensions: 16}}
    response:
      vectors:
        - $type: float32
          value: N+sGPXM4tb6MDKS+fj+tPoS7f761c4g+xvbSvBGtoL0NS/k+QGYBPqmW5jzKglA99Ey0PYMuqr5/oqw+AhorPg==
    duration_ms: 6
    hash: "79cc363d88df2073"
  - seq: 4
    kind: retrieval
    name: FaissVectorStore
    request:
      query: How many days do refunds take?
      params:
        similarity_top_k: 1
        node_ids:
          - "76e1db06-d891-46fc-979d-f336e0ea031f"
          - a42274cb-1ced-4475-8cb4-c80f93e02328
          - "68c6520c-64fc-48a6-a625-f722a9526047"
    response: {documents: [{id: "0", score: 0.76045161485672}]}
    duration_ms: 1
    hash: "4e96285b0badbc0c"
