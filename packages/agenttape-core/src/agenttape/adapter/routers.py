"""A component that hands its calls on to others, such as a fallback over two models.

It is the program's own logic, so it runs in replay, over served calls.
"""

from __future__ import annotations

import contextlib
import warnings
import weakref
from collections.abc import Callable, Iterator

from agenttape.errors import TapeWarning
from agenttape.runtime import scope

_decided: dict[int, bool] = {}


def is_router(component: object, holds_others: Callable[[], bool]) -> bool:
    """Decided at a component's first call: one that makes its parts on first use does not make them in replay."""
    key = id(component)
    if key not in _decided:
        _decided[key] = holds_others()
        weakref.finalize(component, _decided.pop, key, None)
    return _decided[key]


@contextlib.contextmanager
def routing(name: str) -> Iterator[None]:
    """Goes around a call that is no event of its own. Warns if no other was made: then it did the work itself."""
    tape = scope.responsible()
    before = tape.calls if tape else 0
    yield
    if tape and tape.calls == before and tape.mode != "passthrough" and not tape.error:
        warnings.warn(
            f"{tape.label}: {name} is expected to hand its calls on, so it runs in replay, but it answered with no "
            "call on the tape. If it does real work of its own, put that in an @agenttape.tool.",
            TapeWarning,
            stacklevel=3,
        )
