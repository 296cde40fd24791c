"""What a person types when CrewAI asks on the console. Each answer is a `tool` event, so a replay waits for nobody."""

from __future__ import annotations

import builtins
import functools
from types import ModuleType

from agenttape import adapter
from agenttape.adapter import Needs, Patches, Seam, ToolExecution

_ASKING = (
    "crewai.core.providers.human_input:SyncHumanInputProvider._prompt_input",
    "crewai.flow.async_feedback.providers:ConsoleProvider.request_feedback",
    "crewai.flow.async_feedback.providers:ConsoleProvider.request_input",
    "crewai.flow.runtime:Flow._request_human_feedback",
    "crewai.hooks.llm_hooks:LLMCallHookContext.request_human_input",
    "crewai.hooks.tool_hooks:ToolCallHookContext.request_human_input",
)


def _question(prompt: str = "") -> ToolExecution:
    call = ToolExecution("human_input", {"prompt": prompt} if prompt else {})
    call.may_rerun = False
    return call


def _input(*prompt: str) -> str:
    return adapter.call(lambda: _question(*prompt), lambda: builtins.input(*prompt))


def _hide_builtin(patches: Patches, module: ModuleType) -> None:
    patches.set(module, "input", _input)


def _install(patches: Patches) -> None:
    for module in {target.partition(":")[0] for target in _ASKING}:
        patches.when_imported(module, functools.partial(_hide_builtin, patches))


SEAMS = [
    *(Needs(f"{target}.input") for target in _ASKING),
    Seam("crewai.core.providers.human_input:_async_readline", _question),
    _install,
]
