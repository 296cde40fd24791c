"""The adapter's entry point: its hooks, and every other private name that it relies on."""

from __future__ import annotations

from collections.abc import Callable

from agenttape.adapter import Needs, Seams
from agenttape_langchain import (
    agents,
    checkpoints,
    client_errors,
    handler_runs,
    long_term_stores,
    models,
    overrides,
    retrieval,
    stores,
    tools,
    versions,
)
from agenttape_langchain.targets import CHAT_MODEL, CHAT_MODELS, TEXT_MODEL, TOOL
from agenttape_langchain.versions import since

_CORE = [
    Needs(f"{CHAT_MODEL}._convert_input"),
    Needs(f"{CHAT_MODEL}._get_invocation_params"),
    Needs(f"{CHAT_MODEL}._llm_type"),
    Needs(f"{CHAT_MODELS}:SimpleChatModel._call"),
    Needs(f"{CHAT_MODELS}:LC_ID_PREFIX", when=versions.CORE_1),
    Needs(f"{CHAT_MODELS}:_LC_ID_PREFIX", when=versions.CORE_0),
    Needs(f"{TEXT_MODEL}._convert_input"),
    Needs(f"{TEXT_MODEL}._identifying_params"),
    Needs("langchain_core.language_models.llms:LLM._call"),
    Needs("langchain_core.language_models.llms:LLM._acall"),
    Needs("langchain_core.messages.ai:AIMessageChunk.chunk_position", when=versions.CORE_1),
    Needs("langchain_core.messages.tool:ToolOutputMixin"),
    Needs("langchain_core.messages.utils:_create_message_from_message_type.__openai_role__"),
    Needs("langchain_core.runnables.config:var_child_runnable_config"),
    Needs(f"{TOOL}._filter_injected_args", when=versions.FILTERS_INJECTED),
]


def _optional(when: Callable[[], bool], module: str, *names: str) -> list[Needs]:
    """Declares names in a package that the program may never import."""
    return [Needs(f"{module}:{name}", lazy=True, when=when) for name in names]


def _classic(when: Callable[[], bool], package: str) -> list[list[Needs]]:
    chain = ("run", "arun", "prep_inputs", "aprep_inputs", "_call", "_acall", "prep_outputs", "aprep_outputs")
    executor = ("_iter_next_step", "_aiter_next_step", "_return", "_areturn")
    return [
        _optional(when, f"{package}.chains.base", *(f"Chain.{name}" for name in chain)),
        _optional(when, f"{package}.agents.agent", *(f"AgentExecutor.{name}" for name in executor)),
        _optional(when, f"{package}.agents.agent", "ExceptionTool"),
        _optional(when, f"{package}.agents.tools", "InvalidTool"),
        _optional(when, f"{package}.retrievers.ensemble", "EnsembleRetriever"),
    ]


_OPENAI, _ANTHROPIC = "langchain_openai.chat_models.base", "langchain_anthropic.chat_models"
_OPTIONAL = [
    _classic(since("langchain-classic", "1"), "langchain_classic"),
    _classic(since("langchain", "0.3", before="1"), "langchain"),
    _optional(
        since("langchain", "1.1"),
        "langchain.agents.factory",
        *(f"create_agent.{name}" for name in ("model", "system_message", "default_tools")),
    ),
    _optional(
        versions.LANGGRAPH, "langgraph._internal._constants", "CONFIG_KEY_SCRATCHPAD", "CONFIG_KEY_RESUME_MAP"
    ),
    _optional(
        versions.LANGGRAPH,
        "langgraph._internal._scratchpad",
        *(f"PregelScratchpad.{name}" for name in ("resume", "get_null_resume", "interrupt_counter")),
    ),
    _optional(versions.LANGGRAPH, "langgraph.errors", "GraphInterrupt", "ParentCommand"),
    _optional(versions.LANGGRAPH, "langgraph.pregel", "Pregel"),
    _optional(versions.LANGGRAPH, "langgraph.types", "Command", "Interrupt.id", "Send", "interrupt"),
    _optional(
        since("langgraph-prebuilt", "1.0.2"),
        "langgraph.prebuilt.tool_node",
        *("ToolNode._tools_by_name", "ToolRuntime.context", "ToolRuntime.state"),
    ),
    _optional(since("langchain-chroma", "0.1"), "langchain_chroma.vectorstores", "Chroma._client"),
    _optional(since("langchain-openai", "0.3.35"), _OPENAI, "_handle_openai_bad_request"),
    _optional(since("langchain-openai", "1.1.9"), _OPENAI, "_handle_openai_api_error"),
    _optional(since("langchain-anthropic", "0.3.22"), _ANTHROPIC, "_handle_anthropic_bad_request"),
    _optional(since("langchain-anthropic", "1.6"), _ANTHROPIC, "_handle_anthropic_api_error"),
]

# Of two hooks on one method, the later is the outer one. A run must be on its tape before a call is described.
install = Seams(
    _CORE,
    _OPTIONAL,
    client_errors.NEEDS,
    models.SEAMS,
    tools.SEAMS,
    agents.SEAMS,
    retrieval.SEAMS,
    stores.SEAMS,
    checkpoints.SEAMS,
    long_term_stores.SEAMS,
    overrides.SEAMS,
    handler_runs.SEAMS,
)
