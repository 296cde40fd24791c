agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: retrieval
    name: MultiQueryRetriever
    request: {query: "Money back?"}
    response:
      documents:
        - {content: About refunds, id: doc-1, metadata: {page: 3, tags: {$type: tuple, value: [a]}}}
        - {content: About returns, id: doc-1, metadata: {page: 3, tags: {$type: tuple, value: [a]}}}
    duration_ms: 6
    hash: "98f48e3f8d8f36d7"
  - seq: 2
    kind: llm
    name: gpt-test
    parent: 1
    request:
      messages:
        - role: user
          content: |-
            You are an AI language model assistant. Your task is
                to generate 3 different versions of the given user
                question to retrieve relevant documents from a vector  database.
                By generating multiple perspectives on the user question,
                your goal is to help the user overcome some of the limitations
                of distance-based similarity search. Provide these alternative
                questions separated by newlines. Original question: Money back?
    response:
      content: |-
        refunds
        returns
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-9992-7426-93a5-be87a08c39c6-0
          message: {like: whole, llm_output: {id: chatcmpl-d2bea40840fb422e831ebf7f}}
    duration_ms: 3
    hash: "5fb842f4fbf9cedf"
  - seq: 3
    kind: retrieval
    name: Search
    parent: 1
    request: {query: refunds, params: {k: 2}}
    response:
      documents:
        - {content: About refunds, id: doc-1, metadata: {page: 3, tags: {$type: tuple, value: [a]}}}
    duration_ms: 0
    hash: e82f1aa0303e8048
  - seq: 4
    kind: retrieval
    name: Search
    parent: 1
    request: {query: returns, params: {k: 2}}
    response:
      documents:
        - {content: About returns, id: doc-1, metadata: {page: 3, tags: {$type: tuple, value: [a]}}}
    duration_ms: 0
    hash: "3aad54b08af408c7"
