agenttape: 1
recorded_at: "2026-12-25T13:04:29+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: Yes.More.
      reasoning: Hm.
      tool_calls: [{id: toolu_1, name: lookup, arguments: {order_id: 17}}]
      finish_reason: stop
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        anthropic-messages:
          id: msg_8ba8a85b2bc473715706
          stop_reason: stop_sequence
          stop_sequence: END
          usage:
            cache_creation: {ephemeral_5m_input_tokens: 3}
            service_tier: standard
            inference_geo: eu
            server_tool_use: {web_search_requests: 1}
            output_tokens_details: {thinking_tokens: 2}
            iterations: []
          stop_details: {type: none}
          container: {id: box_1}
          context_management: {applied_edits: []}
          $layout:
            - {type: thinking, signature: c2ln}
            - {type: redacted_thinking, data: aGlkZGVu}
            - {type: compaction, content: Earlier.}
            - {type: server_tool_use, id: srvtoolu_1, name: web_search, input: {query: shop}}
            - {type: text, text: 4, citations: [{type: char_location, cited_text: "Y"}]}
            - text
            - tool_use
          $bare: true
          $headers: {x-request-id: req_1}
    duration_ms: 2
    hash: f9b51e8a1d12ab7d
  - seq: 2
    kind: llm
    name: test
    request: {messages: [{role: user, content: Go.}]}
    response:
      content: Yes.More.
      reasoning: Hm.
      tool_calls: [{id: toolu_1, name: lookup, arguments: {order_id: 17}}]
      finish_reason: stop
      usage: {input_tokens: 11, output_tokens: 7}
      chunks: [4, 5]
      native:
        anthropic-messages:
          id: msg_8ba8a85b2bc473715706
          stop_reason: stop_sequence
          stop_sequence: END
          usage:
            cache_creation: {ephemeral_5m_input_tokens: 3}
            service_tier: standard
            inference_geo: eu
            server_tool_use: {web_search_requests: 1}
            output_tokens_details: {thinking_tokens: 2}
            iterations: []
          stop_details: {type: none}
          container: {id: box_1}
          context_management: {applied_edits: []}
          $layout:
            - {type: thinking, signature: c2ln}
            - {type: redacted_thinking, data: aGlkZGVu}
            - {type: compaction, content: Earlier.}
            - {type: server_tool_use, id: srvtoolu_1, name: web_search, input: {query: shop}}
            - {type: text, text: 4, citations: [{type: char_location, cited_text: "Y"}]}
            - text
            - tool_use
          $bare: true
    duration_ms: 4
    hash: dcd4887b06aa87c4
