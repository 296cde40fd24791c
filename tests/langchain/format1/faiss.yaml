agenttape: 1
recorded_at: "2026-12-25T13:48:02+00:00"
note: Recorded by AgentTape 0.1.0 from a scripted server. No real model was called.
events:
  - seq: 1
    kind: embedding
    name: small
    request: {texts: [Refunds take five days.], params: {dimensions: 16}}
    response:
      vectors:
        - $type: float32
          value: LoABv0Nq1j20cme+8vPpPt1bOb7SYUU+N3FkvYVFDL0C69c+ymZPvkJr2LzbXDu+hUUMve9RJb6o1aw+g0aOPQ==
    duration_ms: 6
    hash: "4da154188891d4c5"
  - seq: 2
    kind: tool
    name: learn
    request: {arguments: {text: Shipping is free.}}
    response: {result: "00000000000000000000000000000002"}
    duration_ms: 3
    hash: "93b35ef52b22e550"
  - seq: 3
    kind: embedding
    name: small
    parent: 2
    request: {texts: [Shipping is free.], params: {dimensions: 16}}
    response:
      vectors:
        - $type: float32
          value: Ak/RPsCOjL7Ajow+EhbFviPdOL52ZPE9lOtyPrJy9LyOObG9Y/KhveTHzzwJXR0/dmTxPTCdxj2ycnS9l/LYvQ==
    duration_ms: 3
    hash: f9be0125877beb20
  - seq: 4
    kind: retrieval
    name: VectorStoreRetriever
    request: {query: Shipping, params: {search_type: similarity}}
    response:
      documents:
        - {content: Shipping is free., id: "00000000000000000000000000000002"}
        - {content: Refunds take five days., id: "00000000000000000000000000000001"}
    duration_ms: 2
    hash: "9eed4356baa871d3"
  - seq: 5
    kind: embedding
    name: small
    parent: 4
    request: {texts: [Shipping], params: {dimensions: 16}}
    response:
      vectors:
        - $type: float32
          value: XF7YPUIAhr5jB7G97ehVPhpQAj6kMac+LhNMPlbRHz7mWx07VrX/POZiBT/ZCew+YwexvE8oR77ZJQw+AMi/vg==
    duration_ms: 2
    hash: e0822a2ee6bf598d
