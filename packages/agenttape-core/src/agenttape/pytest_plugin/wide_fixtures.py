"""Noticing a model call from a fixture that tests share. No test's tape covers such a fixture."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Generator, Iterator
from types import CoroutineType, FrameType
from typing import Any

import pytest

from agenttape.pytest_plugin import naming

__tracebackhide__ = True

_MODEL_CLIENTS = ("openai.", "anthropic.", "litellm.", "ollama.", "cohere.", "mistralai.", "google.genai.")

_setting_up: list[tuple[Any, Callable[[str], None] | None]] = []
"""The wide fixtures that are being set up, each with what takes its note, if its test has a tape."""
_listening = False


class WideFixtures:
    """Gives `note` a message for each wide fixture of a taped test that calls a model with no tape."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._is_watching = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        # Blocking the network stops such a call.
        self._is_watching = naming.has_tape(item) and not item.config.getoption("tape_block_network")

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        global _listening
        if fixturedef.scope == "function":
            return (yield)
        if self._is_watching and not _listening:
            _listening = True
            sys.addaudithook(_audit)
        _setting_up.append((fixturedef, self._note if self._is_watching else None))
        try:
            return (yield)
        finally:
            _setting_up.pop()


def advice() -> list[str]:
    """Says how to put the wide fixture that is being set up on a tape. It is empty at any other time."""
    return [
        f"The {fixture.scope}-scoped fixture `{fixture.argname}` runs before any test's tape opens. Put its work, "
        "such as building an index or starting an app's lifespan, in `with agenttape.use_cassette(...)`, "
        "or make it function-scoped."
        for fixture, _ in _setting_up[-1:]
    ]


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event != "socket.connect":
        return
    for fixture, note in _setting_up[-1:]:
        scope = sys.modules.get("agenttape.runtime.scope")
        if note and not (scope and scope.possible_tapes()) and (client := _model_client()):
            _setting_up[-1] = (fixture, None)
            note(" ".join([f"A real call was made through {client}, with no tape.", *advice()]))


def _model_client() -> str | None:
    for frame in _frames():
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_MODEL_CLIENTS):
            return module.partition(".")[0]
    return None


def _frames() -> Iterator[FrameType]:
    """The caller's frames, and those of its loop's other tasks: an async client connects in a task of its own."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back
    asyncio = sys.modules.get("asyncio")
    for task in asyncio.all_tasks() if asyncio and asyncio._get_running_loop() else ():
        yield from _awaiting(task.get_coro())


def _awaiting(awaited: Any) -> Iterator[FrameType]:
    """The frames of a suspended coroutine, and of all that it awaits."""
    if isinstance(awaited, CoroutineType) and awaited.cr_frame:
        yield awaited.cr_frame
        yield from _awaiting(awaited.cr_await)
    elif type(awaited).__name__ == "async_generator_asend":  # Only the collector can tell whose step it is.
        for generator in gc.get_referents(awaited):
            yield from _awaiting(getattr(generator, "ag_await", None))
