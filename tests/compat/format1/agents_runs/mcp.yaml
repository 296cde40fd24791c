agenttape: 1
recorded_at: "2026-12-25T13:04:34+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: rpc
    name: initialize
    request: {params: {server: orders}}
    response: {result: null}
    duration_ms: 984
    hash: "4ffbfe0c38b96060"
  - seq: 2
    kind: rpc
    name: tools/list
    request: {params: {server: orders}}
    response:
      result:
        tools:
          - name: lookup
            description: Find an order.
            inputSchema:
              type: object
              properties: {order_id: {type: integer}}
              required: [order_id]
            outputSchema: {properties: {result: {type: string}}, required: [result], type: object}
    duration_ms: 2
    hash: f0b33f967f002dd8
  - seq: 3
    kind: llm
    name: gpt-test
    request:
      tools:
        - name: lookup
          description: Find an order.
          parameters: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
      messages:
        - {role: user, content: Go.}
    response:
      tool_calls: [{id: call_5db3cfc74708420fb831a476, name: lookup, arguments: {order_id: 17}}]
      usage: {input_tokens: 10, output_tokens: 5}
      native:
        openai-responses:
          id: resp_a66768929e154ddc90f928ca
          created_at: 1798203873
          $layout: [{type: function_call, id: fc_0d69da2483d24bc5833f0960, $spelling: spaced}]
          $bare: true
          $headers: {x-request-id: req_3fa9ea2789714061ab20344a}
    duration_ms: 7
    hash: "74cb095b783d964c"
  - seq: 4
    kind: tool
    name: lookup
    request: {answers: call_5db3cfc74708420fb831a476}
    response:
      result: Shipped.
      native:
        openai-agents:
          _meta: {io.modelcontextprotocol/serverInfo: {name: orders, version: ""}}
          isError: false
          resultType: complete
          structured: text
    duration_ms: 53
    hash: "53aab0cde348337e"
  - seq: 5
    kind: rpc
    name: tools/list
    after: [3]
    request: {params: {server: orders}}
    response: {result: unchanged}
    duration_ms: 3
    hash: "96e43671b7ae4601"
  - seq: 6
    kind: llm
    name: gpt-test
    after: [4, 5]
    request: {continues: 3, messages: [{role: tool, result_of: 4}]}
    response:
      content: It shipped.
      usage: {input_tokens: 30, output_tokens: 2}
      native:
        openai-responses:
          id: resp_b55259bb9e884a3698bc1e1d
          created_at: 1798203874
          $layout: [{type: message, id: msg_eb7a9bacfda442efa4e0c1b1}]
          $bare: true
          $headers: {x-request-id: req_3c2748954bf4459a9bfedd57}
    duration_ms: 4
    hash: d48a86a1a64ec3f1
  - seq: 7
    kind: rpc
    name: tools/list
    request: {params: {server: orders}}
    response: {result: unchanged}
    duration_ms: 2
    hash: "96e43671b7ae4601"
  - seq: 8
    kind: rpc
    name: resources/read
    request: {params: {server: orders, uri: "orders://policy"}}
    response:
      result:
        _meta: {io.modelcontextprotocol/serverInfo: {name: orders, version: ""}}
        ttlMs: 0
        cacheScope: private
        contents: [{uri: "orders://policy", mimeType: text/plain, text: Thirty days.}]
        resultType: complete
    duration_ms: 5
    hash: e50a20d21a90625e
