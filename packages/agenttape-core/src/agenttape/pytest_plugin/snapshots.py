"""The marker `agenttape_snapshot`: a test under a snapshot, against the recording that belongs to it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from agenttape.pytest_plugin import naming

if TYPE_CHECKING:
    from agenttape.snapshots import Snapshot
    from agenttape.tape import Tape

__tracebackhide__ = True

_NAME = "agenttape_snapshot"
_OWN = ("store", "target", "tools")
_SNAPSHOT: pytest.StashKey[Snapshot | Exception] = pytest.StashKey()
_TAPE: pytest.StashKey[Tape] = pytest.StashKey()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{_NAME}(*references, target=None, store=None, tools=(), **arguments): run this test under each "
        "configuration snapshot, with the arguments of use_cassette",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker(_NAME)
    if marker and len(marker.args) > 1:
        if _NAME not in metafunc.fixturenames:
            metafunc.fixturenames.append(_NAME)
        ids = [str(getattr(each, "label", each)) for each in marker.args]
        metafunc.parametrize(_NAME, marker.args, indirect=True, ids=ids)


@pytest.hookimpl(tryfirst=True)
def pytest_itemcollected(item: pytest.Item) -> None:
    marker, names = item.get_closest_marker(_NAME), getattr(item, "fixturenames", None)
    if marker is None or names is None:
        return
    if _NAME not in names:
        item.fixturenames = [*names, _NAME]  # type: ignore[attr-defined]
    arguments = {key: value for key, value in marker.kwargs.items() if key not in _OWN}
    try:
        snapshot = item.stash[_SNAPSHOT] = _load(item, marker)
        if (naming.marker_arguments(item) | arguments).get("path") is None:
            arguments["path"] = naming.cassette_for(item).with_suffix(f".{snapshot.hash[:12]}.yaml")
    except Exception as error:
        item.stash[_SNAPSHOT] = error  # It fails this test, and not the whole collection.
    else:
        item.add_marker(pytest.mark.agenttape(**arguments), append=False)


def _load(item: pytest.Item, marker: pytest.Mark) -> Snapshot:
    from agenttape.errors import UsageError
    from agenttape.snapshots.snapshot import Snapshot
    from agenttape.snapshots.store import FOLDER, Store

    if not marker.args:
        raise UsageError(f'@pytest.mark.{_NAME} needs a snapshot, such as "support@2" or "baseline"')
    reference = getattr(getattr(item, "callspec", None), "params", {}).get(_NAME, marker.args[0])
    if isinstance(reference, Snapshot):
        return reference
    store = marker.kwargs.get("store")
    if store is None:
        root = item.config.rootpath
        folders = [each / FOLDER for each in item.path.parents if each.is_relative_to(root)]
        store = next((each for each in folders if any(each.glob("*-v*.yaml"))), root / FOLDER)
    return (store if isinstance(store, Store) else Store(item.path.parent / Path(store))).load(reference)


@pytest.fixture
def agenttape_snapshot(request: pytest.FixtureRequest) -> Iterator[Snapshot]:
    """The snapshot that `@pytest.mark.agenttape_snapshot` names, applied to the marker's `target`."""
    from agenttape.errors import TapeWarning, UsageError
    from agenttape.snapshots import aliases, apply

    item = request.node
    snapshot = item.stash.get(_SNAPSHOT, UsageError(f"the fixture {_NAME} needs @pytest.mark.{_NAME}"))
    if isinstance(snapshot, Exception):
        raise snapshot
    tape = item.stash[_TAPE] = request.getfixturevalue("_agenttape")
    given = item.get_closest_marker(_NAME).kwargs
    named = given.get("target", ())
    targets = [
        request.getfixturevalue(each) if isinstance(each, str) else each
        for each in (named if isinstance(named, list | tuple) else [named])
        if each is not None
    ]
    with apply(snapshot, *targets, tools=given.get("tools", ())):
        yield snapshot
    answered = aliases.answered_by(snapshot.model, tape.events) or snapshot.answered_by
    if text := aliases.warning(snapshot.model, answered):
        warnings.warn(text, TapeWarning, stacklevel=1)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """As properties, these reach the summary under xdist, and a JUnit report."""
    snapshot = item.stash.get(_SNAPSHOT, None)
    if snapshot is None or isinstance(snapshot, Exception) or call.when == "teardown":
        return
    if call.when == "call" or call.excinfo:
        from agenttape.api.snapshot_runs import was_replayed

        item.user_properties += [
            (_NAME, snapshot.label),
            (f"{_NAME}_hash", snapshot.hash),
            (f"{_NAME}_replayed", was_replayed(item.stash.get(_TAPE, None))),
        ]


def pytest_terminal_summary(terminalreporter: Any) -> None:
    rows = {}
    for outcome, word in (("passed", "pass"), ("failed", "FAIL"), ("error", "FAIL")):
        for report in terminalreporter.stats.get(outcome, ()):
            found = dict(getattr(report, "user_properties", ()))
            if _NAME in found:
                how = "replayed" if found[f"{_NAME}_replayed"] else "not replayed"
                rows[report.nodeid] = f"{word}  {found[f'{_NAME}_hash'][:12]}  {how}  {found[_NAME]}"
    if rows:
        from agenttape.text import printable

        terminalreporter.section("agenttape snapshots")
        for test, row in sorted(rows.items()):
            terminalreporter.line(printable(f"{row}  {test}"))
