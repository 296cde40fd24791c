"""Running cases under a snapshot, against the recordings that belong to it."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from agenttape.adapter.drivers import run_apart
from agenttape.api.cassette import use_cassette
from agenttape.cassette.event import Json
from agenttape.config.options import Arguments, checked
from agenttape.engine.engine import Engine
from agenttape.errors import TapeWarning, UsageError, shown
from agenttape.snapshots import aliases
from agenttape.snapshots.applying import apply
from agenttape.snapshots.snapshot import SHORT, Snapshot, redactor_for
from agenttape.snapshots.store import FOLDER, file_stem
from agenttape.tape import Tape
from agenttape.text import printable

Case = Callable[..., Any]


@dataclass(frozen=True)
class Result:
    """How one case fared."""

    name: str
    hash: str
    """The snapshot's."""
    passed: bool
    replayed: bool
    """Whether it ran from its recording, with no real call."""
    cassette: Path
    error: str | None = None
    value: Any = None
    """What the case returned."""

    def __str__(self) -> str:
        how = "replayed" if self.replayed else "not replayed"
        line = f"{'pass' if self.passed else 'FAIL'}  {self.hash[:SHORT]}  {how}  {printable(self.name)}"
        return "\n      ".join([line, *printable(self.error or "", lines=True).splitlines()])


@dataclass(frozen=True)
class Report:
    """The results of a run: iterable, and true if every case passed."""

    snapshot: Snapshot
    results: list[Result]
    warnings: list[str]

    @property
    def hash(self) -> str:
        return self.snapshot.hash

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self)

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __str__(self) -> str:
        total = f"{printable(self.snapshot.label)}: {sum(each.passed for each in self)} of {len(self.results)} passed"
        return "\n".join([*map(str, self), total, *(f"warning: {printable(text)}" for text in self.warnings)])

    def to_dict(self) -> Json:
        results = [
            {key: getattr(each, key) for key in ("name", "passed", "replayed", "error")}
            | {"cassette": shown(each.cassette)}
            for each in self
        ]
        summary = {"snapshot": self.snapshot.label, "hash": self.hash, "passed": self.passed}
        return summary | {"results": results, "warnings": self.warnings}


def run(
    snapshot: Snapshot,
    cases: Mapping[str, Case] | Iterable[Case] | Case,
    *targets: Any,
    tools: Iterable[Any] = (),
    folder: str | os.PathLike[str] | None = None,
    **arguments: Unpack[Arguments],
) -> Report:
    """Run each case on a tape of its own, with the snapshot applied to the targets.

    A case is a function, sync or async, that fails by raising or by returning False. If it has a required
    parameter, that gets the snapshot. Its cassette is `HASH/CASE.yaml` in `folder`, by default `recordings` in
    the snapshot's store. `arguments` are those of `use_cassette`.
    """
    named, extra_tools, given = _named(cases), list(tools), checked(arguments)
    results, answered = [], None
    for name, case in named.items():
        with apply(snapshot, *targets, tools=extra_tools):
            home = Path(folder or (snapshot.path.parent if snapshot.path else Path(FOLDER)) / "recordings")
            path = Path(os.path.abspath(home / snapshot.hash[:SHORT] / f"{file_stem(name)}.yaml"))
            tape, value, error = _attempt(case, snapshot, path, given)
        results.append(Result(name, snapshot.hash, error is None, was_replayed(tape), path, error, value))
        answered = aliases.answered_by(snapshot.model, tape.events if tape else ()) or answered
    warning = aliases.warning(snapshot.model, answered or snapshot.answered_by)
    if warning:
        warnings.warn(warning, TapeWarning, stacklevel=2)
    return Report(snapshot, results, [warning] if warning else [])


def was_replayed(tape: Tape | None) -> bool:
    if not isinstance(tape, Engine) or tape.mode not in ("replay", "extend") or tape.log.live:
        return False
    return tape.path is not None and tape.path.exists()


def _named(cases: Any) -> dict[str, Case]:
    if isinstance(cases, Mapping):
        pairs = [(str(name), case) for name, case in cases.items()]
    else:
        listed = list(cases) if isinstance(cases, Iterable) else [cases]
        pairs = [(getattr(case, "__name__", "<lambda>"), case) for case in listed]
    if not pairs or not all(callable(case) for _, case in pairs):
        raise UsageError("cases must be one or more functions, or a mapping from names to functions")
    for name, case in pairs:
        if inspect.isgeneratorfunction(case) or inspect.isasyncgenfunction(case):
            raise UsageError(f"the case {name} yields, so calling it would run none of it")
    if len(dict(pairs)) < len(pairs):
        raise UsageError(
            "each case needs a name of its own, for its cassette: give a mapping from names to functions"
        )
    return dict(pairs)


def _attempt(
    case: Case, snapshot: Snapshot, path: Path, arguments: Any
) -> tuple[Tape | None, Any, str | None]:
    parameters = inspect.signature(case).parameters.values()
    takes_one = any(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters)
    tape = value = None
    try:
        with use_cassette(path, **arguments) as tape:
            value = case(snapshot) if takes_one else case()
            value = run_apart(value) if inspect.isawaitable(value) else value
            if value is False:
                raise AssertionError("the case returned False")
    except BaseException as error:
        # pytest.fail and pytest.raises fail with a BaseException.
        failure = isinstance(error, Exception) or type(error).__name__ == "Failed"
        if not failure or (tape is None and isinstance(error, UsageError)):
            raise
        redactor = tape.redactor if tape else redactor_for()
        return tape, value, redactor.text(f"{type(error).__name__}: {error}".removesuffix(": "))
    return tape, value, None
