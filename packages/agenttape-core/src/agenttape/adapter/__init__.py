"""What an adapter is made of. docs/adapters.md shows a whole one.

An adapter is a function `install(patches)`, named by an entry point in the group `agenttape.adapters`. It
wraps its framework's seams. Each wrapper describes the call as a `Call` and hands it to a driver.
"""

from agenttape import _clash  # noqa: F401
from agenttape.adapter.activation import register
from agenttape.adapter.drivers import (
    acall,
    aiterate,
    asettle,
    begin,
    call,
    current_tape,
    is_taping,
    iterate,
    raise_stuck,
    refuse,
    settle,
    untaped,
)
from agenttape.adapter.relay import Relay
from agenttape.adapter.routers import is_router, routing
from agenttape.adapter.script import Script
from agenttape.adapter.way_in import WayIn
from agenttape.cassette.event import Json
from agenttape.cassette.text import split
from agenttape.cassette.values import BadValue, decode, encode, unkeepable
from agenttape.config.options import Arguments
from agenttape.config.placeholder_keys import is_placeholder_key
from agenttape.engine.call import Call
from agenttape.engine.engine import Tape
from agenttape.engine.exchange import Exchange
from agenttape.runtime.patches import Patches

__all__ = [
    "Arguments",
    "BadValue",
    "Call",
    "Exchange",
    "Json",
    "Patches",
    "Relay",
    "Script",
    "Tape",
    "WayIn",
    "acall",
    "aiterate",
    "asettle",
    "begin",
    "call",
    "current_tape",
    "decode",
    "encode",
    "is_placeholder_key",
    "is_router",
    "is_taping",
    "iterate",
    "raise_stuck",
    "refuse",
    "register",
    "routing",
    "settle",
    "split",
    "unkeepable",
    "untaped",
]
