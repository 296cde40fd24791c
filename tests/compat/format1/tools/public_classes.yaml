agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: fetch
    request: {arguments: {kind: ToolCall}}
    response:
      result:
        $type: dataclass
        class: agenttape.tape.replies:ToolCall
        value: {name: lookup, arguments: {order_id: 17}, id: call_1}
    duration_ms: 0
    hash: "1472bd51e14d3749"
  - seq: 2
    kind: tool
    name: fetch
    request: {arguments: {kind: Reply}}
    response:
      result:
        $type: dataclass
        class: agenttape.tape.replies:Reply
        value:
          text: Looking.
          tool_calls:
            - $type: dataclass
              class: agenttape.tape.replies:ToolCall
              value: {name: lookup, arguments: {order_id: 17}, id: call_1}
          usage: {$type: tuple, value: [3, 4]}
          finish_reason: null
          chunks: null
    duration_ms: 0
    hash: af43cc45443543ff
  - seq: 3
    kind: tool
    name: fetch
    request: {arguments: {kind: Limits}}
    response:
      result:
        $type: dataclass
        class: agenttape.tape.limits:Limits
        value: {repeats: 2, calls: 9}
    duration_ms: 0
    hash: "7aec89c8bcab8e93"
  - seq: 4
    kind: tool
    name: fetch
    request: {arguments: {kind: Match}}
    response:
      result:
        $type: dataclass
        class: agenttape.matching.match:Match
        value: {order: any, unplayed: error, ignore: [params.seed], fuzzy: {}, portable: false}
    duration_ms: 0
    hash: "4d71412b7f9a9406"
  - seq: 5
    kind: tool
    name: fetch
    request: {arguments: {kind: Fault}}
    response:
      result:
        $type: dataclass
        class: agenttape.tape.faults:Fault
        value: {target: llm, error: timeout, nth: 1, times: 1, rate: null, retry_after: 1}
    duration_ms: 0
    hash: "677427410556a172"
  - seq: 6
    kind: tool
    name: fetch
    request: {arguments: {kind: Usage}}
    response:
      result:
        $type: dataclass
        class: agenttape.cassette.run:Usage
        value: {input_tokens: 0, output_tokens: 0}
    duration_ms: 0
    hash: ad2ef46ebe41ec71
  - seq: 7
    kind: tool
    name: fetch
    request: {arguments: {kind: errors}}
    response:
      result:
        - $type: exception
          value:
            type: agenttape:UsageError
            message: Wrong.
            bases: ["agenttape:TapeError", ValueError]
        - $type: exception
          value: {type: "agenttape:CassetteError", message: Damaged., bases: ["agenttape:TapeError"]}
    duration_ms: 0
    hash: "72f2d2634eafc618"
