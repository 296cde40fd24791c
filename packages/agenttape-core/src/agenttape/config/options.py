"""The arguments of a tape, and what each may be."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from agenttape.cassette.event import BODIES
from agenttape.config.faults import Fault
from agenttape.config.fixes import Fixes
from agenttape.config.gaps import AllowedGaps, policy_named
from agenttape.config.hosts import Hosts
from agenttape.config.limits import Limits
from agenttape.config.selectors import Selectors
from agenttape.errors import UsageError
from agenttape.matching.match import Match
from agenttape.redaction import Redactor
from agenttape.text import suggest

MODES = ("replay", "record", "once", "extend", "passthrough")
DRAWS = ("time", "uuid", "random")
_VCRPY_MODES = {"none": "replay", "all": "record", "new_episodes": "extend"}


class Arguments(TypedDict, total=False):
    """The keyword arguments of `use_cassette`, and of each adapter's own way in."""

    mode: str | None
    match: Match | None
    live: str | Iterable[str] | None
    fork: int | None
    freeze: bool | Collection[str] | None
    redact: Iterable[str | re.Pattern[str]] | None
    faults: Iterable[Fault] | None
    latency: float | None
    limits: Limits | None
    allow_hosts: Iterable[str] | None
    rerun: str | Iterable[str] | None
    gaps: str | None
    allow_gaps: Iterable[str] | None


@dataclass(frozen=True)
class Options:
    """A tape's arguments once flags, variables, settings and the lock have had their say."""

    path: Path | None
    mode: str
    """`replay`, `record`, `extend`, `passthrough` or `script`; `once` has been decided."""
    match: Match
    live: Selectors
    fork: int | None
    """The `seq` of the last event that is served before the model goes live."""
    freeze: frozenset[str]
    own_packages: tuple[str, ...]
    redact: tuple[str | re.Pattern[str], ...]
    faults: tuple[Fault, ...]
    latency: float
    limits: Limits
    allow_hosts: Hosts
    rerun: Selectors
    gaps: str
    """`warn` or `error`."""
    allow_gaps: AllowedGaps
    fixes: Fixes
    """Spells the fixes that errors offer."""
    own_match: bool
    own_live: bool
    """Whether `match` and `live` were given for this tape, and not for a whole run or project."""

    @functools.cached_property
    def partial(self) -> bool:
        """Whether this is a replay in which some calls are live."""
        return self.mode == "replay" and (bool(self.live) or self.fork is not None)

    @functools.cached_property
    def offline(self) -> bool:
        """Whether only what `live` names may reach the outside."""
        return self.mode in ("replay", "script")


def mode_named(mode: Any, origin: str = "mode") -> str:
    name = _VCRPY_MODES.get(mode, mode) if isinstance(mode, str) else mode
    if name not in MODES:
        raise UsageError(f"unknown {origin} {mode!r}: {suggest(str(mode), MODES)}")
    return str(name)


def listed(value: Any) -> tuple[Any, ...]:
    """One item stands for a list of one."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def frozen(value: Any) -> frozenset[str]:
    kinds = listed(value) if not isinstance(value, bool) else DRAWS if value else ()
    for kind in kinds:
        if kind not in DRAWS:
            raise UsageError(f"freeze cannot take {kind!r}: {suggest(str(kind), DRAWS)}")
    return frozenset(kinds)


def rerun_selectors(value: Any) -> Selectors:
    selectors = Selectors(value)
    for text in selectors.texts:
        if text.partition(":")[0] not in BODIES:
            raise UsageError(f'rerun selects only tools and retrievers, as in "tool:task"; not {text!r}')
    return selectors


def check_argument(name: str, value: Any) -> None:
    readers: dict[str, Any] = {
        "mode": mode_named,
        "live": Selectors,
        "freeze": frozen,
        "rerun": rerun_selectors,
        "gaps": policy_named,
    }
    classes = {"match": Match, "limits": Limits, "locked": bool}
    if name in readers:
        readers[name](value)
    elif name in classes and not isinstance(value, classes[name]):
        raise UsageError(f"{name} must be a {classes[name].__name__}, not {value!r}")
    elif name == "redact":
        Redactor(listed(value))
    elif name == "own_packages" and not all(isinstance(each, str) and each for each in listed(value)):
        raise UsageError(f"it must be a list of packages' names, not {value!r}")
    elif name == "fork" and type(value) is not int:
        raise UsageError(f"fork must be the seq of an event, a whole number; not {value!r}")
    elif name == "allow_gaps":
        AllowedGaps(listed(value))
    elif name == "allow_hosts":
        Hosts(listed(value))
    elif name == "faults" and not all(isinstance(fault, Fault) for fault in listed(value)):
        raise UsageError(f"faults must be a list of Fault, not {value!r}")
    elif name == "latency" and not (isinstance(value, int | float) and 0 <= value < math.inf):
        raise UsageError(f"latency must be a number, 0 or more, not {value!r}")


def checked(arguments: Arguments) -> dict[str, Any]:
    """The arguments that were given, each checked, and any iterator among them read."""
    given = {}
    for name, value in arguments.items():
        if name not in Arguments.__annotations__:
            raise TypeError(f"unexpected argument {name!r}: {suggest(name, Arguments.__annotations__)}")
        if value is not None:
            given[name] = tuple(value) if hasattr(value, "__next__") else value  # type: ignore[arg-type]
            check_argument(name, given[name])
    return given
