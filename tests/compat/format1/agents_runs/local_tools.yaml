agenttape: 1
recorded_at: "2026-12-25T13:04:32+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: llm
    name: gpt-5.5
    request:
      tools:
        - {name: shell, native: {type: shell, environment: {type: local}}}
        - {name: local_shell, native: {type: local_shell}}
        - {name: apply_patch, native: {type: apply_patch}}
        - {name: sql, description: Run a query., native: {type: custom}}
        - {name: computer, native: {type: computer}}
      messages:
        - {role: user, content: Go.}
    response:
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-responses:
          $layout:
            - id: item_0
              action: {commands: [ls], timeout_ms: 500}
              call_id: call_0
              status: completed
              type: shell_call
          $headers: {x-request-id: req_1}
    duration_ms: 354
    hash: e6aec0994932fe86
  - seq: 2
    kind: tool
    name: shell
    after: []
    request: {arguments: {commands: [ls], timeout_ms: 500}}
    response:
      result:
        $type: dataclass
        class: agents.tool:ShellResult
        value:
          output:
            - $type: dataclass
              class: agents.tool:ShellCommandOutput
              value:
                stdout: a.txt
                stderr: ""
                outcome:
                  $type: dataclass
                  class: agents.tool:ShellCallOutcome
                  value: {type: exit, exit_code: null}
                command: null
                provider_data: null
          max_output_length: null
          provider_data: null
    duration_ms: 0
    hash: "55e2ddf611132425"
  - seq: 3
    kind: llm
    name: gpt-5.5
    after: [1]
    request:
      continues: 1
      reply: {echoed: [shell_call 55914a2e]}
      messages:
        - role: tool
          tool_call_id: call_0
          content: [{stdout: a.txt, outcome: {type: exit, exit_code: null}}]
          native: {type: shell_call_output}
    response:
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-responses:
          $layout:
            - id: item_1
              action: {command: [ls], env: {}, type: exec}
              call_id: call_1
              status: completed
              type: local_shell_call
          $headers: {x-request-id: req_1}
    duration_ms: 8
    hash: e60aac449b642c1f
  - seq: 4
    kind: tool
    name: local_shell
    after: []
    request: {arguments: {command: [ls], env: {}, type: exec}}
    response: {result: a.txt}
    duration_ms: 0
    hash: "56827dfbba1d2a7a"
  - seq: 5
    kind: llm
    name: gpt-5.5
    after: [3]
    request:
      continues: 3
      reply: {echoed: [local_shell_call 1a4d1c7d]}
      messages:
        - {role: tool, result_of: 4, tool_call_id: call_1, native: {type: local_shell_call_output}}
    response:
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-responses:
          $layout:
            - id: item_2
              call_id: call_2
              operation:
                diff: |
                  -a
                  +b
                path: a.txt
                type: update_file
              status: completed
              type: apply_patch_call
          $headers: {x-request-id: req_1}
    duration_ms: 6
    hash: "9c35ab535b650fd1"
  - seq: 6
    kind: tool
    name: apply_patch
    after: []
    request:
      arguments:
        type: update_file
        path: a.txt
        diff: |
          -a
          +b
    response:
      result:
        $type: dataclass
        class: agents.editor:ApplyPatchResult
        value: {status: completed, output: Patched.}
    duration_ms: 0
    hash: "7c9122a1d53251ab"
  - seq: 7
    kind: llm
    name: gpt-5.5
    after: [5]
    request:
      continues: 5
      reply: {echoed: [apply_patch_call 2b38c4eb]}
      messages:
        - role: tool
          tool_call_id: call_2
          content: Patched.
          native: {type: apply_patch_call_output, status: completed}
    response:
      tool_calls: [{id: call_3, name: sql, arguments: SELECT 1}]
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-responses:
          id: resp_75b5259a78a0cbf732a5
          $layout: [{type: custom_tool_call, id: item_3}]
          $headers: {x-request-id: req_1}
    duration_ms: 5
    hash: f22e1bd1af2f9161
  - seq: 8
    kind: tool
    name: sql
    request: {answers: call_3}
    response: {result: "1"}
    duration_ms: 0
    hash: "170ef0e09c975a82"
  - seq: 9
    kind: llm
    name: gpt-5.5
    request: {continues: 7, messages: [{role: tool, result_of: 8}]}
    response:
      usage: {input_tokens: 11, output_tokens: 7}
      native:
        openai-responses:
          $layout:
            - id: item_4
              call_id: call_4
              pending_safety_checks: []
              status: completed
              type: computer_call
              actions: [{button: left, type: click, x: 1, "y": 2}]
          $headers: {x-request-id: req_1}
    duration_ms: 7
    hash: "4504e88244cb2148"
  - seq: 10
    kind: tool
    name: computer
    after: []
    request: {arguments: {actions: [{button: left, type: click, x: 1, "y": 2}]}}
    response: {result: c2NyZWVu}
    duration_ms: 0
    hash: "6e2b966e75b8c97b"
  - seq: 11
    kind: llm
    name: gpt-5.5
    after: [9]
    request:
      continues: 9
      reply: {echoed: [computer_call 2eed677f]}
      messages:
        - role: tool
          tool_call_id: call_4
          content: [{type: computer_screenshot, image_url: "data:image/png;base64,c2NyZWVu"}]
          native: {type: computer_call_output}
    response:
      content: Done.
      usage: {input_tokens: 0, output_tokens: 0}
      native: {openai-responses: {$headers: {x-request-id: req_1}}}
    duration_ms: 8
    hash: "1a85e060e898e9d3"
