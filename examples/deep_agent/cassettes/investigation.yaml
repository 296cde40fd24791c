agenttape: 2
recorded_at: "2026-12-25T14:07:15+00:00"
note: Recorded from a scripted server, not from a real model. The replies are in record.py.
events:
  - seq: 1
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.0}
      tools:
        - name: ls
          description: |-
            Lists all files in a directory.

            This is useful for exploring the filesystem and finding the right file to read or edit.
            You should almost ALWAYS use this tool before using the read_file or edit_file tools.
          parameters:
            properties:
              path:
                description: Absolute path to the directory to list. Must be absolute, not relative.
                type: string
            required: [path]
            type: object
        - name: read_file
          description: |-
            Reads a file from the filesystem. Assume any path the user provides is valid; reading a missing file returns an error.

            Usage:
            - By default, it reads up to 100 lines starting from the beginning of the file. Use `offset`/`limit` to page through large files instead of reading them whole.
            - A status header, `@@ field | field | ... @@`, sits above the file content, and every line after it is verbatim file content. When content is truncated, there may be an explanation before the header. Never include the header when editing.
            - Speculatively batch multiple `read_file` calls in one response when several files may be useful.
            - An empty file returns a system-reminder warning in place of contents.
            - Large tool results may be offloaded to a file; the tool message gives the path. Read that path here, paging with `offset`/`limit`.
            - Images (`.png`, `.jpg`, etc.), audio, video, and PDFs return multimodal content blocks (https://docs.langchain.com/oss/python/langchain/messages#multimodal).
            - For images and PDFs, pagination via `offset`/`limit` is text-only - supply `file_path` only
            - Always read a file before editing it.
          parameters:
            properties:
              file_path:
                description: Absolute path to the file to read. Must be absolute, not relative.
                type: string
              offset:
                default: 0
                description: Line number to start reading from (0-indexed). Use for pagination of large files.
                type: integer
              limit:
                default: 100
                description: Maximum number of lines to read. Use for pagination of large files.
                type: integer
            required: [file_path]
            type: object
        - name: write_file
          description: |-
            Writes content to a file. Creates the file if it does not exist; replaces it entirely if it does.

            Usage:
            - Use this tool when you intend to create a new file or replace the whole file. You do not need to read the file first.
            - Prefer to edit existing files (with the edit_file tool) over creating new ones when possible.
          parameters:
            properties:
              file_path:
                description: Absolute path where the file should be written. Must be absolute, not relative.
                type: string
              content:
                description: The text content to write to the file. This parameter is required.
                type: string
            required: [file_path, content]
            type: object
        - name: edit_file
          description: |-
            Performs exact string replacements in files.

            Usage:
            - You must read the file before editing; this tool errors otherwise.
            - Preserve the exact source indentation from the read output, and never include the read status header in old_string or new_string.
            - Prefer editing an existing file over creating a new one.
            - Only use emojis if the user explicitly requests it.
          parameters:
            properties:
              file_path:
                description: Absolute path to the file to edit. Must be absolute, not relative.
                type: string
              old_string:
                description: The exact text to find and replace. Must be unique in the file unless replace_all is True.
                type: string
              new_string:
                description: The text to replace old_string with. Must be different from old_string.
                type: string
              replace_all:
                default: false
                description: If True, replace all occurrences of old_string. If False (default), old_string must be unique.
                type: boolean
            required: [file_path, old_string, new_string]
            type: object
        - name: delete
          description: |-
            Deletes a file or directory from the filesystem.

            Usage:
            - Permanently removes the file or directory at the given absolute path.
            - Deleting a directory removes it and everything inside it, recursively. Prefer
              deleting a directory in one call over deleting each file individually.
            - This cannot be undone, so only delete paths you are sure are no longer needed.
          parameters:
            properties:
              file_path:
                description: Absolute path to the file to delete. Must be absolute, not relative.
                type: string
            required: [file_path]
            type: object
        - name: glob
          description: |-
            Find files matching a glob pattern, returning absolute paths.

            Supports `*` (any characters within a path segment), `**` (any directories), `?` (single character), `[abc]` (one character from a set), and `{a,b}` (alternatives), e.g. `*.py`, `src/**/*.py`, `*.{yml,yaml}`.

            A pattern without `/` matches the file name at any depth under the search root (`*.py` matches `src/app/main.py`). A pattern containing `/` matches the search-root-relative path (`src/**/*.py`). A leading `/` anchors to the search root (`/*.py` matches only top-level Python files).

            Leading-dot names are only matched when the pattern segment itself starts with `.` (use `.env`, or `.github/**/*.yml`). Because `**` will not descend into dot-directories, the bare form `*.yml` is *broader* than `**/*.yml` and is usually what you want.
          parameters:
            properties:
              pattern:
                description: Glob pattern to match files (e.g., '*.py', '**/*.py', '/subdir/**/*.md'). A pattern without '/' matches the file name at any depth; a pattern containing '/' matches the search-root-relative path; a leading '/' anchors to the search root ('/*.py' matches only top-level files). Leading-dot names are excluded unless the pattern segment starts with '.', so prefer the bare form '*.py' over '**/*.py' -- '**' will not descend into dot-directories like '.github'.
                type: string
              path:
                anyOf: [{type: string}, {type: "null"}]
                default: null
                description: Base directory to search from. Defaults to the backend's default root.
            required: [pattern]
            type: object
        - name: grep
          description: |-
            Search for a LITERAL text pattern across files (NOT regex).

            The pattern is matched verbatim: regex metacharacters are ordinary characters, not operators. To match any of several strings, run a separate grep for each; `grep(pattern="foo|bar")` searches for the literal text "foo|bar", and `.*` or `\.` match those characters literally.

            Returns matching files or content per `output_mode`. Offloaded large tool results live under the artifacts root (`/large_tool_results/` by default); grep that directory to search them when you do not know the exact path.
          parameters:
            properties:
              pattern:
                description: Text pattern to search for (literal string, not regex).
                type: string
              path:
                anyOf: [{type: string}, {type: "null"}]
                default: null
                description: Directory to search in. Defaults to current working directory.
              glob:
                anyOf: [{type: string}, {type: "null"}]
                default: null
                description: Glob pattern (NOT regex) limiting which files are searched (e.g. '*.py', '*.ts'). A pattern without '/' matches the file name at any depth; a pattern containing '/' matches the search-root-relative path (e.g. 'src/**/*.py'). This is an in-tool file filter, not a call to the separate glob tool. Brace expansion (e.g. '*.{ts,tsx}') is not supported on all backends; run a separate search per extension for reliable results.
              output_mode:
                default: files_with_matches
                description: "Shape of the returned text. 'files_with_matches' (default): newline-separated matching file paths. 'content': matching lines grouped by file under a '<path>:' header, each line indented and formatted '<line_number>: <line text>' (only the matched line, no surrounding context). 'count': one '<path>: <match_count>' line per file."
                enum: [files_with_matches, content, count]
                type: string
              max_count:
                anyOf: [{exclusiveMinimum: 0, type: integer}, {type: "null"}]
                default: null
                description: Optional cap on the total number of matches returned across all files. Leave unset to use the configured default. When the cap is hit, results are truncated and a note says so; narrow the pattern or path to see the rest.
            required: [pattern]
            type: object
        - name: task
          description: |-
            Launch an ephemeral subagent to handle a complex, multi-step task.

            Available agent types and the tools they have access to:
            - general-purpose: General-purpose agent for researching complex questions, searching for files and content, and executing multi-step tasks. When you are searching for a keyword or file and are not confident that you will find the right match in the first few tries use this agent to perform the search for you. This agent has access to all tools as the main agent.
            - clerk: Looks up orders.

            Specify subagent_type to select the agent. Usage notes:
            - Launch multiple agents concurrently when their tasks are independent, using a single message with multiple tool calls.
            - Each invocation is stateless by default: the agent sees only the prompt you give it and returns a single final report. Put full detail in the prompt and state exactly what it should return — unless an agent type below says it inherits your conversation instead.
            - The agent's report is not shown to the user; relay a summary yourself.
            - Tell the agent whether to create content, analyze, or only research, since it can't necessarily see the user's intent unless it inherits your conversation, as noted per agent type below.
            - If an agent's description says to use it proactively, do so without waiting to be asked.
            - When only general-purpose is available, use it for any complex, context-heavy task; it has the same capabilities as the main agent.
          parameters:
            properties:
              description:
                description: A detailed description of the task for the subagent to perform autonomously. Include all necessary context and specify the expected output format.
                type: string
              subagent_type:
                description: The type of subagent to use. Must be one of the available agent types listed in the tool description.
                type: string
            required: [description, subagent_type]
            type: object
      messages:
        - role: system
          content: You investigate complaints. Have the clerk find the facts, then file a report in /reports/.
        - {role: user, content: "What went wrong with order 1042?"}
    response:
      tool_calls:
        - id: call_fe7aa95a65b64ac5accb600c
          name: task
          arguments: {subagent_type: clerk, description: Look up order 1042.}
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-faf7-7608-aadc-44a6f92997d5-0
          message: {like: whole, llm_output: {id: chatcmpl-59cfbfd5be34461590813df1}}
    duration_ms: 121
    unset: context_management disabled_params extra_body frequency_penalty include logit_bias logprobs max_tokens model_kwargs n output_version presence_penalty prompt_cache_options reasoning reasoning_effort require_finish_signal seed service_tier stop store stream_usage tiktoken_model_name top_logprobs top_p truncation use_previous_response_id verbosity
    hash: "1e5c10fb4061ddd8"
  - seq: 2
    kind: tool
    name: task
    rerun: true
    request: {answers: call_fe7aa95a65b64ac5accb600c}
    response:
      result: The facts are in /notes.md.
      native:
        langchain:
          around:
            $command:
              update:
                files:
                  /notes.md:
                    content: A desk lamp for 40 dollars, which arrived broken.
                    encoding: utf-8
                    created_at: "2026-12-25T14:07:14.649903+00:00"
                    modified_at: "2026-12-25T14:07:14.649903+00:00"
                messages:
                  - {$answer: {}}
    duration_ms: 282
    hash: ee0764bd89ecee54
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    parent: 2
    request:
      params: {temperature: 0.0}
      tools:
        - name: ls
          description: |-
            Lists all files in a directory.

            This is useful for exploring the filesystem and finding the right file to read or edit.
            You should almost ALWAYS use this tool before using the read_file or edit_file tools.
          parameters:
            properties:
              path:
                description: Absolute path to the directory to list. Must be absolute, not relative.
                type: string
            required: [path]
            type: object
        - name: read_file
          description: |-
            Reads a file from the filesystem. Assume any path the user provides is valid; reading a missing file returns an error.

            Usage:
            - By default, it reads up to 100 lines starting from the beginning of the file. Use `offset`/`limit` to page through large files instead of reading them whole.
            - A status header, `@@ field | field | ... @@`, sits above the file content, and every line after it is verbatim file content. When content is truncated, there may be an explanation before the header. Never include the header when editing.
            - Speculatively batch multiple `read_file` calls in one response when several files may be useful.
            - An empty file returns a system-reminder warning in place of contents.
            - Large tool results may be offloaded to a file; the tool message gives the path. Read that path here, paging with `offset`/`limit`.
            - Images (`.png`, `.jpg`, etc.), audio, video, and PDFs return multimodal content blocks (https://docs.langchain.com/oss/python/langchain/messages#multimodal).
            - For images and PDFs, pagination via `offset`/`limit` is text-only - supply `file_path` only
            - Always read a file before editing it.
          parameters:
            properties:
              file_path:
                description: Absolute path to the file to read. Must be absolute, not relative.
                type: string
              offset:
                default: 0
                description: Line number to start reading from (0-indexed). Use for pagination of large files.
                type: integer
              limit:
                default: 100
                description: Maximum number of lines to read. Use for pagination of large files.
                type: integer
            required: [file_path]
            type: object
        - name: write_file
          description: |-
            Writes content to a file. Creates the file if it does not exist; replaces it entirely if it does.

            Usage:
            - Use this tool when you intend to create a new file or replace the whole file. You do not need to read the file first.
            - Prefer to edit existing files (with the edit_file tool) over creating new ones when possible.
          parameters:
            properties:
              file_path:
                description: Absolute path where the file should be written. Must be absolute, not relative.
                type: string
              content:
                description: The text content to write to the file. This parameter is required.
                type: string
            required: [file_path, content]
            type: object
        - name: edit_file
          description: |-
            Performs exact string replacements in files.

            Usage:
            - You must read the file before editing; this tool errors otherwise.
            - Preserve the exact source indentation from the read output, and never include the read status header in old_string or new_string.
            - Prefer editing an existing file over creating a new one.
            - Only use emojis if the user explicitly requests it.
          parameters:
            properties:
              file_path:
                description: Absolute path to the file to edit. Must be absolute, not relative.
                type: string
              old_string:
                description: The exact text to find and replace. Must be unique in the file unless replace_all is True.
                type: string
              new_string:
                description: The text to replace old_string with. Must be different from old_string.
                type: string
              replace_all:
                default: false
                description: If True, replace all occurrences of old_string. If False (default), old_string must be unique.
                type: boolean
            required: [file_path, old_string, new_string]
            type: object
        - name: delete
          description: |-
            Deletes a file or directory from the filesystem.

            Usage:
            - Permanently removes the file or directory at the given absolute path.
            - Deleting a directory removes it and everything inside it, recursively. Prefer
              deleting a directory in one call over deleting each file individually.
            - This cannot be undone, so only delete paths you are sure are no longer needed.
          parameters:
            properties:
              file_path:
                description: Absolute path to the file to delete. Must be absolute, not relative.
                type: string
            required: [file_path]
            type: object
        - name: glob
          description: |-
            Find files matching a glob pattern, returning absolute paths.

            Supports `*` (any characters within a path segment), `**` (any directories), `?` (single character), `[abc]` (one character from a set), and `{a,b}` (alternatives), e.g. `*.py`, `src/**/*.py`, `*.{yml,yaml}`.

            A pattern without `/` matches the file name at any depth under the search root (`*.py` matches `src/app/main.py`). A pattern containing `/` matches the search-root-relative path (`src/**/*.py`). A leading `/` anchors to the search root (`/*.py` matches only top-level Python files).

            Leading-dot names are only matched when the pattern segment itself starts with `.` (use `.env`, or `.github/**/*.yml`). Because `**` will not descend into dot-directories, the bare form `*.yml` is *broader* than `**/*.yml` and is usually what you want.
          parameters:
            properties:
              pattern:
                description: Glob pattern to match files (e.g., '*.py', '**/*.py', '/subdir/**/*.md'). A pattern without '/' matches the file name at any depth; a pattern containing '/' matches the search-root-relative path; a leading '/' anchors to the search root ('/*.py' matches only top-level files). Leading-dot names are excluded unless the pattern segment starts with '.', so prefer the bare form '*.py' over '**/*.py' -- '**' will not descend into dot-directories like '.github'.
                type: string
              path:
                anyOf: [{type: string}, {type: "null"}]
                default: null
                description: Base directory to search from. Defaults to the backend's default root.
            required: [pattern]
            type: object
        - name: grep
          description: |-
            Search for a LITERAL text pattern across files (NOT regex).

            The pattern is matched verbatim: regex metacharacters are ordinary characters, not operators. To match any of several strings, run a separate grep for each; `grep(pattern="foo|bar")` searches for the literal text "foo|bar", and `.*` or `\.` match those characters literally.

            Returns matching files or content per `output_mode`. Offloaded large tool results live under the artifacts root (`/large_tool_results/` by default); grep that directory to search them when you do not know the exact path.
          parameters:
            properties:
              pattern:
                description: Text pattern to search for (literal string, not regex).
                type: string
              path:
                anyOf: [{type: string}, {type: "null"}]
                default: null
                description: Directory to search in. Defaults to current working directory.
              glob:
                anyOf: [{type: string}, {type: "null"}]
                default: null
                description: Glob pattern (NOT regex) limiting which files are searched (e.g. '*.py', '*.ts'). A pattern without '/' matches the file name at any depth; a pattern containing '/' matches the search-root-relative path (e.g. 'src/**/*.py'). This is an in-tool file filter, not a call to the separate glob tool. Brace expansion (e.g. '*.{ts,tsx}') is not supported on all backends; run a separate search per extension for reliable results.
              output_mode:
                default: files_with_matches
                description: "Shape of the returned text. 'files_with_matches' (default): newline-separated matching file paths. 'content': matching lines grouped by file under a '<path>:' header, each line indented and formatted '<line_number>: <line text>' (only the matched line, no surrounding context). 'count': one '<path>: <match_count>' line per file."
                enum: [files_with_matches, content, count]
                type: string
              max_count:
                anyOf: [{exclusiveMinimum: 0, type: integer}, {type: "null"}]
                default: null
                description: Optional cap on the total number of matches returned across all files. Leave unset to use the configured default. When the cap is hit, results are truncated and a note says so; narrow the pattern or path to see the rest.
            required: [pattern]
            type: object
        - name: lookup_order
          description: Get an order's item, price and status.
          parameters: {properties: {order_id: {type: integer}}, required: [order_id], type: object}
      messages:
        - {role: system, content: "You look up orders, and write what you find to /notes.md."}
        - {role: user, content: Look up order 1042.}
    response:
      tool_calls:
        - {id: call_08ec1f73e0d64d8b81e95aec, name: lookup_order, arguments: {order_id: 1042}}
      usage: {input_tokens: 20, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-fc67-715d-8cbd-406692bc53b4-0
          message: {like: whole, llm_output: {id: chatcmpl-7e2edd80cc7a4cf99c2bf92a}}
    duration_ms: 27
    hash: "52ac9308fd4050e6"
  - seq: 4
    kind: tool
    name: lookup_order
    parent: 2
    request: {answers: call_08ec1f73e0d64d8b81e95aec}
    response: {result: "A desk lamp for 40 dollars, which arrived broken."}
    duration_ms: 0
    hash: "6f70cda645a9ed08"
  - seq: 5
    kind: llm
    name: gpt-4o-mini
    parent: 2
    request: {continues: 3, reply: {name: clerk}, messages: [{role: tool, result_of: 4}]}
    response:
      tool_calls:
        - id: call_b1cf6bb66e7746e6a94474b7
          name: write_file
          arguments:
            file_path: /notes.md
            content: A desk lamp for 40 dollars, which arrived broken.
      usage: {input_tokens: 40, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-fcb2-713e-8eff-8253d66b1ba4-0
          message: {like: whole, llm_output: {id: chatcmpl-71445acfaf7e4319b2cac39a}}
    duration_ms: 19
    hash: b186bfafc679bb2d
  - seq: 6
    kind: tool
    name: write_file
    parent: 2
    request: {answers: call_b1cf6bb66e7746e6a94474b7}
    response:
      result: Updated file /notes.md
      native: {langchain: {around: {$answer: {name: write_file}}}}
    context:
      - effect: langchain.state_write
        value:
          key: files
          update:
            /notes.md:
              content: A desk lamp for 40 dollars, which arrived broken.
              encoding: utf-8
              created_at: "2026-12-25T14:07:14.649903+00:00"
              modified_at: "2026-12-25T14:07:14.649903+00:00"
    duration_ms: 10
    hash: c449f099b5245d1d
  - seq: 7
    kind: llm
    name: gpt-4o-mini
    parent: 2
    request: {continues: 5, reply: {name: clerk}, messages: [{role: tool, result_of: 6}]}
    response:
      content: The facts are in /notes.md.
      usage: {input_tokens: 60, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-fd04-7192-b33d-42a0df0bfa7a-0
          message: {like: whole, llm_output: {id: chatcmpl-e4d624aa83b44f189ae43250}}
    duration_ms: 38
    hash: d18a14caf6a321d5
  - seq: 8
    kind: llm
    name: gpt-4o-mini
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response:
      tool_calls:
        - {id: call_17c66053da3f43c780c3b57f, name: read_file, arguments: {file_path: /notes.md}}
      usage: {input_tokens: 40, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-fd7b-7021-b08c-16e4f8ef1053-0
          message: {like: whole, llm_output: {id: chatcmpl-6dfa895fea7441ceadd3b488}}
    duration_ms: 39
    hash: a904cdfa76adc459
  - seq: 9
    kind: tool
    name: read_file
    request: {answers: call_17c66053da3f43c780c3b57f}
    response:
      result: |-
        @@ lines 1-1 of 1 @@
        A desk lamp for 40 dollars, which arrived broken.
      native: {langchain: {around: {$answer: {name: read_file}}}}
    duration_ms: 3
    hash: "263281b08f783df1"
  - seq: 10
    kind: llm
    name: gpt-4o-mini
    request: {continues: 8, messages: [{role: tool, result_of: 9}]}
    response:
      tool_calls:
        - id: call_7fd4c99ada154d60b1b01db3
          name: write_file
          arguments: {file_path: /reports/1042.md, content: The lamp broke. Refund 40 dollars.}
      usage: {input_tokens: 60, output_tokens: 5}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-fde5-7687-bd6b-5e07158def5e-0
          message: {like: whole, llm_output: {id: chatcmpl-15d171be0e164248b09177cf}}
    duration_ms: 25
    hash: "40f21afc6cdf92aa"
  - seq: 11
    kind: tool
    name: write_file
    request: {answers: call_7fd4c99ada154d60b1b01db3}
    response:
      result: Updated file /reports/1042.md
      native: {langchain: {around: {$answer: {name: write_file}}}}
    duration_ms: 1
    hash: cf6cda2430c07852
  - seq: 12
    kind: llm
    name: gpt-4o-mini
    request: {continues: 10, messages: [{role: tool, result_of: 11}]}
    response:
      content: The lamp arrived broken, and I have filed a report.
      usage: {input_tokens: 80, output_tokens: 10}
      native:
        langchain:
          style: openai
          id: lc_run--01a2ad86-fe8c-7138-8c96-628d172efc79-0
          message: {like: whole, llm_output: {id: chatcmpl-1eacac9d7a804b7e90c12513}}
    duration_ms: 26
    hash: "62b0f01fb1903120"
