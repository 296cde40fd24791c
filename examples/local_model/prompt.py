"""Tool calling for a model whose chat template knows only system, user and assistant text."""

import json
import re
from typing import Any

Json = dict[str, Any]

# The wording that the model was tuned on, from the model card of
# HuggingFaceTB/SmolLM2-1.7B-Instruct (Hugging Face, Apache License 2.0).
_TOOLS = """\
You are an expert in composing functions. You are given a question and a set of possible functions.\x20
Based on the question, you will need to make one or more function/tool calls to achieve the purpose.\x20
If none of the functions can be used, point it out and refuse to answer.\x20
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>%s</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. \
If no function call is needed, please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>"""

_ANSWER_NOW = "Using these results, answer in one short sentence."


def tools_on_offer(request: Json) -> list[Json]:
    """The tools to describe. None after a result: that prompt allows nothing but further calls."""
    tools: list[Json] = request.get("tools") or []
    choice = request.get("tool_choice")
    if isinstance(choice, dict):
        return [tool for tool in tools if tool["function"]["name"] == choice["function"]["name"]]
    if choice == "none" or (choice != "required" and request["messages"][-1]["role"] == "tool"):
        return []
    return tools


def render(messages: list[Json], tools: list[Json]) -> list[dict[str, str]]:
    """Turn OpenAI messages into plain turns. A tool's call and result become a line of the user's."""
    system = [_text(message) for message in messages if message["role"] in ("system", "developer")]
    if tools:
        system.append(_TOOLS % json.dumps(tools))
    turns = [("system", text) for text in system]
    calls: dict[str, Json] = {}
    for message in messages:
        calls |= {call["id"]: call["function"] for call in message.get("tool_calls") or []}
        if message["role"] == "tool":
            call = calls.get(message["tool_call_id"])
            if call is None:
                raise ValueError(f"no earlier tool call has the id {message['tool_call_id']!r}")
            turns.append(("user", f"The tool {call['name']}({call['arguments']}) returned: {_text(message)}"))
        elif message["role"] in ("user", "assistant") and not message.get("tool_calls"):
            turns.append((message["role"], _text(message)))
    if not tools and messages[-1]["role"] == "tool":
        turns.append(("user", _ANSWER_NOW))
    merged: list[dict[str, str]] = []
    for role, text in turns:
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += f"\n\n{text}"
        else:
            merged.append({"role": role, "content": text})
    return merged


def parse_calls(text: str) -> list[Json] | None:
    """The calls in a reply, as OpenAI `function` objects, or None if it holds no well-formed list."""
    found = re.search(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)
    try:
        calls = json.loads(found[1] if found else text)
        if not isinstance(calls, list):
            calls = [calls]
        return [{"name": call["name"], "arguments": json.dumps(call["arguments"])} for call in calls]
    except (ValueError, KeyError, TypeError):
        return None


def _text(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    if any(part["type"] != "text" for part in content):
        raise ValueError("this model reads text only")
    return "\n".join(part["text"] for part in content)
