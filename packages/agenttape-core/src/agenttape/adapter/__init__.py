"""What an adapter is made of. docs/adapters.md shows a whole one.

An adapter is a `Seams`, named by an entry point in the group `agenttape.adapters`. It declares where its
framework makes model and tool calls, and describes each of those as a `Call`. A plain function
`install(patches)` is an adapter too.
"""

from agenttape import _clash  # noqa: F401
from agenttape.adapter.activation import register
from agenttape.adapter.adapter_errors import InvalidCall
from agenttape.adapter.context_streams import aenter, enter
from agenttape.adapter.credentials import credentials_of
from agenttape.adapter.drivers import (
    acall,
    aiterate,
    asettle,
    begin,
    call,
    current_tape,
    is_taping,
    iterate,
    may_intervene,
    plumbing,
    raise_stuck,
    refuse,
    settle,
    untaped,
)
from agenttape.adapter.kinds import asks_rerun
from agenttape.adapter.mcp_clients import McpConnection, McpRequest, McpToolExecution
from agenttape.adapter.openai_objects import openai_object
from agenttape.adapter.otlp_exports import OTLP_EXPORTS
from agenttape.adapter.relay import Relay
from agenttape.adapter.routers import is_made_of, is_router, routed, routing
from agenttape.adapter.script import Script
from agenttape.adapter.seams import Attribute, Hook, Needs, Refusal, Seam, Seams, Subclasses
from agenttape.adapter.settings import add_settings, headers_of
from agenttape.adapter.state_hooks import StateCall, StateKeeper
from agenttape.adapter.tool_execution import ToolExecution
from agenttape.adapter.way_in import WayIn
from agenttape.cassette.event import Json
from agenttape.cassette.text import split
from agenttape.cassette.values import BadValue, decode, encode, unkeepable, unkeepable_in_format_1
from agenttape.config.options import Arguments
from agenttape.config.placeholder_keys import is_placeholder_key
from agenttape.engine.call import Call, RejectedReply
from agenttape.engine.effects import Effect, on_inner_calls
from agenttape.engine.exchange import Exchange
from agenttape.engine.starting_state import StartingState, starting_state
from agenttape.protocols.rpc import mcp_settings
from agenttape.runtime.patches import Patches
from agenttape.runtime.scope import is_between_calls, warn
from agenttape.tape import Tape

__all__ = [
    "OTLP_EXPORTS",
    "Arguments",
    "Attribute",
    "BadValue",
    "Call",
    "Effect",
    "Exchange",
    "Hook",
    "InvalidCall",
    "Json",
    "McpConnection",
    "McpRequest",
    "McpToolExecution",
    "Needs",
    "Patches",
    "Refusal",
    "RejectedReply",
    "Relay",
    "Script",
    "Seam",
    "Seams",
    "StartingState",
    "StateCall",
    "StateKeeper",
    "Subclasses",
    "Tape",
    "ToolExecution",
    "WayIn",
    "acall",
    "add_settings",
    "aenter",
    "aiterate",
    "asettle",
    "asks_rerun",
    "begin",
    "call",
    "credentials_of",
    "current_tape",
    "decode",
    "encode",
    "enter",
    "headers_of",
    "is_between_calls",
    "is_made_of",
    "is_placeholder_key",
    "is_router",
    "is_taping",
    "iterate",
    "may_intervene",
    "mcp_settings",
    "on_inner_calls",
    "openai_object",
    "plumbing",
    "raise_stuck",
    "refuse",
    "register",
    "routed",
    "routing",
    "settle",
    "split",
    "starting_state",
    "unkeepable",
    "unkeepable_in_format_1",
    "untaped",
    "warn",
]
