"""What each conformance test works with: a server, two counted tools, and a cassette."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import yaml

from agenttape.api.cassette import use_cassette
from agenttape.api.environment import env
from agenttape.conformance.server import Server
from agenttape.tape import Tape

KEY = "sk-conformance-0123456789abcdef"


def keys(key: str | None) -> contextlib.AbstractContextManager[Any]:
    """Sets every provider's key for a block, or takes them all away."""
    aws = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    return env(**dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", *aws), key))


class Stage:
    """Holds one conformance test's server, tools and cassette, and counts the tool bodies that run."""

    def __init__(self, path: Path, server: Server) -> None:
        self.path, self.server, self.url = path, server, server.url
        self.bodies = 0

        def lookup_order(order_id: int) -> str:
            """Find an order."""
            self.bodies += 1
            return f"Order {order_id} shipped on Monday."

        def refund(order_id: int) -> str:
            """Refund an order."""
            self.bodies += 1
            raise PermissionError("The bank said no.")

        self.tools: list[Callable[..., str]] = [lookup_order, refund]

    @contextlib.contextmanager
    def recording(self, *replies: Any, **arguments: Any) -> Iterator[Tape]:
        self.server.replies.extend(replies)
        with keys(KEY), use_cassette(self.path, mode="record", **arguments) as tape:
            yield tape
        assert KEY not in self.path.read_text("utf-8")

    @contextlib.contextmanager
    def replaying(self, **arguments: Any) -> Iterator[Tape]:
        """With no key; and nothing real may run, however the block ends."""
        before = (self.server.hits, self.bodies)
        try:
            with keys(None), use_cassette(self.path, mode="replay", **arguments) as tape:
                yield tape
        finally:
            assert (self.server.hits, self.bodies) == before, "something real ran in replay"
            assert "agenttape" not in os.environ.get("OPENAI_API_KEY", "")

    @contextlib.contextmanager
    def events(self) -> Iterator[list[Any]]:
        """Gives the cassette's events as they are stored, and writes them back."""
        stored = yaml.safe_load(self.path.read_text("utf-8"))
        yield stored["events"]
        self.path.write_text(yaml.safe_dump(stored, sort_keys=False), "utf-8")

    def edit(self, old: str, new: str) -> None:
        text = self.path.read_text("utf-8")
        assert text.count(old) == 1, f"{old!r} must stand once in the cassette:\n{text}"
        self.path.write_text(text.replace(old, new), "utf-8")


def functions_of(packages: tuple[str, ...]) -> dict[tuple[str, ...], Any]:
    """Every function and method of these packages' imported modules, with what its closure holds."""
    found: dict[tuple[str, ...], Any] = {}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in packages:
            continue
        classes = [cls for cls in vars(module).values() if isinstance(cls, type) and cls.__module__ == name]
        for label, owner in [("", module), *((cls.__qualname__, cls) for cls in classes)]:
            for attribute, value in list(vars(owner).items()):
                value = value.__func__ if type(value) in (classmethod, staticmethod) else value
                if type(value) is FunctionType:
                    found[name, label, attribute] = (value, _enclosed(value))
    return found


def _enclosed(function: FunctionType) -> list[Any]:
    held = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # The cell is empty.
            if type(cell.cell_contents) is FunctionType:
                held.append(cell.cell_contents)
    return held
