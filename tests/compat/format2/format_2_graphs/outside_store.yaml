agenttape: 2
recorded_at: "2026-12-25T14:50:16+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: retrieval
    name: Archive.add_texts
    request:
      params: {texts: [Tea., Coffee.], ids: ["1", "2"]}
      settings: {embedding: {name: DeterministicFakeEmbedding, size: 2}}
    response: {result: ["1", "2"]}
    duration_ms: 1163
    hash: "6f22267afe069940"
  - seq: 2
    kind: embedding
    name: DeterministicFakeEmbedding
    parent: 1
    request: {texts: [Tea., Coffee.], settings: {size: 2}}
    response:
      vectors:
        - {$type: float64, value: /fKp12Zf5D+hv6bDpgf1Pw==}
        - {$type: float64, value: WuC8h5ho8j+RfEtmZ+LaPw==}
    duration_ms: 461
    hash: d9c6218003b3f9d8
  - seq: 3
    kind: retrieval
    name: Archive.delete
    request:
      params: {ids: ["2"]}
      settings: {embedding: {name: DeterministicFakeEmbedding, size: 2}}
    response: {result: null}
    duration_ms: 0
    hash: cbf55b494134c045
  - seq: 4
    kind: retrieval
    name: Archive.similarity_search
    request:
      query: Tea.
      params: {k: 2}
      settings: {embedding: {name: DeterministicFakeEmbedding, size: 2}}
    response: {documents: [{content: Tea., id: "1"}]}
    duration_ms: 114
    hash: b150a4645e357b3d
  - seq: 5
    kind: embedding
    name: DeterministicFakeEmbedding
    parent: 4
    request: {texts: [Tea.], native: {langchain: query}, settings: {size: 2}}
    response: {vectors: [{$type: float64, value: /fKp12Zf5D+hv6bDpgf1Pw==}]}
    duration_ms: 0
    hash: "0dcb2ef812d71fe6"
