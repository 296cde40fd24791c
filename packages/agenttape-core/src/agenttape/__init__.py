"""Record a real run of an AI agent once, then replay it in tests: offline, free, and with no side effects.

Importing this package changes nothing and loads nothing: each name is imported when it is first used.
"""

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agenttape import messages as messages
    from agenttape import snapshots as snapshots
    from agenttape.api.cassette import use_cassette as use_cassette
    from agenttape.api.environment import env as env
    from agenttape.api.script import use_script as use_script
    from agenttape.api.tools import tool as tool
    from agenttape.api.trial_runs import trials as trials
    from agenttape.cassette.event import Event as Event
    from agenttape.cassette.run import Cassette as Cassette
    from agenttape.cassette.user_codecs import register_codec as register_codec
    from agenttape.config.faults import Fault as Fault
    from agenttape.config.limits import Limits as Limits
    from agenttape.drift import diff as diff
    from agenttape.engine.fakes.mock_tool import MockTool as MockTool
    from agenttape.engine.fakes.replies import Reply as Reply
    from agenttape.engine.fakes.replies import ToolCall as ToolCall
    from agenttape.errors import CassetteError as CassetteError
    from agenttape.errors import GapError as GapError
    from agenttape.errors import LoopError as LoopError
    from agenttape.errors import MismatchError as MismatchError
    from agenttape.errors import NetworkBlockedError as NetworkBlockedError
    from agenttape.errors import TapeError as TapeError
    from agenttape.errors import TapeWarning as TapeWarning
    from agenttape.errors import UnplayedError as UnplayedError
    from agenttape.errors import UsageError as UsageError
    from agenttape.matching.match import Match as Match
    from agenttape.recorder.middleware import RecorderMiddleware as RecorderMiddleware
    from agenttape.recorder.recorder import Recorder as Recorder
    from agenttape.runtime.propagation import bind as bind
    from agenttape.storage.cassettes import load as load
    from agenttape.tape import Tape as Tape

__version__ = "0.1.0"

_HOMES = {
    "Cassette": "cassette.run",
    "CassetteError": "errors",
    "Event": "cassette.event",
    "Fault": "config.faults",
    "GapError": "errors",
    "Limits": "config.limits",
    "LoopError": "errors",
    "Match": "matching.match",
    "MismatchError": "errors",
    "MockTool": "engine.fakes.mock_tool",
    "NetworkBlockedError": "errors",
    "Recorder": "recorder.recorder",
    "RecorderMiddleware": "recorder.middleware",
    "Reply": "engine.fakes.replies",
    "Tape": "tape",
    "TapeError": "errors",
    "TapeWarning": "errors",
    "ToolCall": "engine.fakes.replies",
    "UnplayedError": "errors",
    "UsageError": "errors",
    "bind": "runtime.propagation",
    "diff": "drift",
    "env": "api.environment",
    "load": "storage.cassettes",
    "register_codec": "cassette.user_codecs",
    "tool": "api.tools",
    "trials": "api.trial_runs",
    "use_cassette": "api.cassette",
    "use_script": "api.script",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> "Any":
        if name in ("messages", "snapshots"):
            return importlib.import_module(f"agenttape.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'agenttape' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"agenttape.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__", "messages", "snapshots"]
