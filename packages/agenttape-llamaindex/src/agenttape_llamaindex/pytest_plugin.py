"""The fixtures `llamaindex_settings` and `llamaindex_tape`. LlamaIndex is imported only when one is used."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from agenttape import Tape


@pytest.fixture
def llamaindex_settings(request: pytest.FixtureRequest) -> Iterator[Any]:
    """LlamaIndex's `Settings`, with no model and no handler. All is put back after the test."""
    from agenttape_llamaindex.isolation import isolated, short_paths

    with pytest.MonkeyPatch.context() as monkeypatch, short_paths():
        yield isolated(monkeypatch, seed=request.node.name)


@pytest.fixture
def llamaindex_tape(llamaindex_settings: Any, tape: Tape) -> Tape:
    """The test's tape, as the `tape` fixture gives it, with `llamaindex_settings` around it."""
    return tape
