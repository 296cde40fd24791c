agenttape: 1
recorded_at: "2026-12-25T13:04:33+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-test
    request:
      params:
        response_format:
          type: json_schema
          json_schema:
            name: Order
            schema:
              properties: {order_id: {title: Order Id, type: integer}}
              required: [order_id]
              title: Order
              type: object
      messages:
        - {role: user, content: "Where is order 17?"}
    response:
      content: '{"order_id": 17}'
      usage: {input_tokens: 10, output_tokens: 2}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad4d-9788-708d-8233-427f4d42c4c8-0
          message:
            like: whole
            additional_kwargs: {parsed: $parsed}
            llm_output: {id: chatcmpl-5772f1264ced40d8a23ac48f}
            order: {additional_kwargs: [1, 0]}
    duration_ms: 14
    hash: f8e295c9afa1094a
  - seq: 2
    kind: llm
    name: gpt-test
    request: {messages: [{role: user, content: "Where is order 17?"}]}
    error:
      type: langchain_openai.chat_models.base:OpenAIRateLimitError
      message: "Error code: 429 - Slow down."
      status: 429
      headers: {x-request-id: req_31e6a9a919234241beeae32c}
      body: {error: {message: Slow down., type: rate_limit_error, param: null, code: null}}
      bases:
        - openai:RateLimitError
        - openai:APIStatusError
        - openai:APIError
        - openai:OpenAIError
        - langchain_core.exceptions:ModelRateLimitError
        - langchain_core.exceptions:ModelError
        - langchain_core.exceptions:LangChainException
      cause:
        type: openai:RateLimitError
        message: "Error code: 429 - Slow down."
        status: 429
        headers: {x-request-id: req_31e6a9a919234241beeae32c}
        body: {error: {message: Slow down., type: rate_limit_error, param: null, code: null}}
    duration_ms: 3
    hash: ab7abd7403804832
