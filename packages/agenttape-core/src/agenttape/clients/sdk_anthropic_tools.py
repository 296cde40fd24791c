"""The tools that the Anthropic SDK's runners call: functions, MCP tools, memory, and the browser and computer."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agenttape.adapter import Call, Hook, Needs, Refusal, Seams, acall, call, fields, is_taping
from agenttape.clients import sdk_tools
from agenttape.clients.versions import since

__tracebackhide__ = True

Describe = Callable[..., Call | None]

_FUNCTIONS = "anthropic.lib.tools._beta_functions"
_MEMORY = "anthropic.lib.tools._beta_builtin_memory_tool"
_TOOLSETS = "anthropic.lib.tools._toolsets._runnable"
_GATES = (
    "anthropic.lib.tools._toolsets._base:BaseToolset._toolset_options",
    "anthropic.lib.tools._toolsets._base:BaseToolsetOptions.confirm",
    "anthropic.lib.tools._toolsets._browser:BrowserOptions.url_policy",
    "anthropic.lib.tools._toolsets._browser:BrowserOptions.file_policy",
)
_WORKER = "anthropic.lib.environments._worker:EnvironmentWorker"


def _of_tool(tool: Any, input: Any) -> Call | None:
    return sdk_tools.describe(tool.name, input, getattr(tool, "func", None))


def _of_clearing(tool: Any) -> Call | None:
    return sdk_tools.describe(f"{tool.name}.clear_all_memory", {})


def _of_member(toolset: Any, context: Any, name: str, input: Any) -> Call | None:
    described = sdk_tools.SdkToolCall(f"{toolset.toolset_name}.{name}", input)
    # The member is served together with the callbacks that let it run, so a change to those must be a mismatch.
    options = getattr(toolset, "_toolset_options", None)
    gates = {gate: getattr(options, gate, None) for gate in ("confirm", "url_policy", "file_policy")}
    if settings := {gate: fields.plain(value) for gate, value in gates.items() if value}:
        described.request["settings"] = settings
    return described


def _listed(result: Any) -> Any:
    """A tool may give its blocks as any iterable, and a generator's body must run inside the call."""
    return list(result) if isinstance(result, Iterator) else result


def _sync(original: Any, describe: Describe) -> Any:
    def method(*args: Any, **kwargs: Any) -> Any:
        if not is_taping():
            return original(*args, **kwargs)
        return call(lambda: describe(*args, **kwargs), lambda: _listed(original(*args, **kwargs)))

    return method


def _async(original: Any, describe: Describe) -> Any:
    async def method(*args: Any, **kwargs: Any) -> Any:
        async def real() -> Any:
            result = original(*args, **kwargs)
            result = await result if inspect.isawaitable(result) else result
            return _listed(result) if is_taping() else result

        return await acall(lambda: describe(*args, **kwargs), real)

    return method


def seams(newer: tuple[int, ...]) -> Seams:
    """`newer` is the release from which on every one of these names is required."""
    methods: list[tuple[str, str, Describe]] = [
        (_FUNCTIONS, "FunctionTool.call", _of_tool),
        (_FUNCTIONS, "BuiltinFunctionTool.call", _of_tool),
        (_MEMORY, "AbstractMemoryTool.clear_all_memory", _of_clearing),
        (_TOOLSETS, "RunnableToolset.call", _of_member),
    ]
    hooks = []
    for module, name, describe in methods:
        for prefix, make in (("Beta", _sync), ("BetaAsync", _async)):
            target = f"{module}:{prefix}{name}"
            when = None if module == _FUNCTIONS else since(newer, target)
            hooks.append(Hook(target, partial(make, describe=describe), subclasses=True, when=when))
    what = "Anthropic's environment worker, which writes skills and memories to disk,"
    fix = "Test its tools with a tool runner."
    workers = [f"{_WORKER}.run", f"{_WORKER}.handle_item"]
    refusals = [Refusal(each, what, fix, lazy=True, when=since(newer, each)) for each in workers]
    return Seams(hooks, refusals, [Needs(each, lazy=True, when=since(newer, each)) for each in _GATES])
