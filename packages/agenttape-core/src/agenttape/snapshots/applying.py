"""Putting a snapshot on an agent or on the user's own runtime, and taking it off again."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import PLACEHOLDER, dotted
from agenttape.cassette.values import encode
from agenttape.drift.tool_schemas import tool_changes
from agenttape.errors import UsageError
from agenttape.snapshots import frameworks, parts
from agenttape.snapshots.snapshot import Snapshot

_ABSENT: Any = object()


@contextlib.contextmanager
def apply(snapshot: Snapshot, *targets: Any, tools: Iterable[Any] = ()) -> Iterator[Snapshot]:
    """Run a `with` block under a snapshot. The targets are as they were afterwards, also after an error.

    A target is a framework's agent, or a runtime of the user's own: a mapping or an object. A snapshot holds
    no code, so a tool that the target lacks must be among `tools`.
    """
    if not isinstance(snapshot, Snapshot):
        raise UsageError(
            f"apply takes a Snapshot and then its targets, not a {type(snapshot).__name__} first"
        )
    with contextlib.ExitStack() as undo:
        application = _Application(snapshot, list(tools), undo)
        runtimes = []
        for target in targets:
            if found := frameworks.find(target):
                application.to_agent(target, *found)
            else:
                runtimes.append(target)
        if runtimes:
            application.to_runtimes(runtimes, all_parts=len(runtimes) == len(targets))
        yield snapshot


class _Application:
    """Puts a snapshot's parts in place on its targets, and notes how to undo each change."""

    def __init__(self, snapshot: Snapshot, extra_tools: list[Any], undo: contextlib.ExitStack) -> None:
        self._label, self._extra_tools, self._undo = snapshot.label, extra_tools, undo
        self._parts = {part: getattr(snapshot, part) for part in snapshot._content}

    def to_agent(self, agent: Any, framework: frameworks.Framework, now: Json) -> None:
        wanted = {
            part: self._unveiled(value, now.get(part), (part,))
            for part, value in self._parts.items()
            if part not in ("tools", "config")
        }
        if "tools" in self._parts:
            wanted["tools"] = self._tools(self._parts["tools"], now.get("tools") or [])
        changes = {part: value for part, value in wanted.items() if value != now.get(part)}
        if not changes:
            return
        framework.apply(agent, copy.deepcopy(changes), self._extra_tools, self._swap)
        after = parts.normal(framework.read(agent) or {})
        for part, value in changes.items():
            if part == "tools":
                self._check_tools(agent, value, after.get(part) or [])
            elif part == "params":
                # A framework may keep a default for a parameter that the snapshot leaves out.
                if failed := [key for key in value if after.get(part, {}).get(key) != value[key]]:
                    raise self._refused(agent, f"it does not take {', '.join(failed)}")
            elif after.get(part) != value:
                raise self._refused(agent, f"its {part} cannot be changed")

    def to_runtimes(self, runtimes: list[Any], all_parts: bool) -> None:
        """Each value goes wherever its name is known. Beside an agent, only the config must find a place."""
        for part, value in self._parts.items():
            holders = [each for each in runtimes if _held(each, part) is not _ABSENT]
            entries = value.items() if part in ("params", "config") and not holders else [(part, value)]
            for name, entry in entries:
                places = [each for each in runtimes if _held(each, name) is not _ABSENT]
                if not places and (part == "config" or (all_parts and entry not in ("", []))):
                    places = [each for each in runtimes if isinstance(each, MutableMapping)][:1]
                    if not places:
                        raise self._refused(runtimes[0], f"it has no attribute {name!r}")
                for place in places:
                    # An attribute with a part's name may hold something else, such as a client.
                    if all_parts or part == "config" or _is_plain(_held(place, name)):
                        self._put(place, name, entry)

    def _put(self, runtime: Any, name: str, value: Any) -> None:
        now = _held(runtime, name)
        if name == "model" and now is not _ABSENT and not isinstance(now, str | None):
            raise self._refused(runtime, "its model is not a name, and no installed adapter knows it")
        if name == "tools" and isinstance(now, list | tuple) and not _is_plain([*now, *self._extra_tools]):
            known = {parts.definition(tool)["name"]: tool for tool in [*self._extra_tools, *now]}
            chosen = [known[each["name"]] for each in value if each["name"] in known]
            found = [parts.definition(tool) for tool in chosen]
            self._check_tools(runtime, self._tools(value, found), found)
            self._swap(runtime, name, chosen)
        elif name in ("params", "config") and (
            dataclasses.is_dataclass(now) or hasattr(type(now), "model_fields")
        ):
            for key, entry in value.items():
                if not hasattr(now, key):
                    raise self._refused(runtime, f"its {name} has no attribute {key!r}")
                self._put(now, key, entry)
        else:
            self._swap(runtime, name, self._unveiled(copy.deepcopy(value), now, (name,)))

    def _tools(self, wanted: list[Json], own: list[Json]) -> list[Json]:
        """A tool that is only named stands for the target's own."""
        known = {tool["name"]: tool for tool in own}
        return [
            known.get(name, tool)
            if len(tool) == 1
            else self._unveiled(tool, known.get(name), ("tools", name))
            for tool in wanted
            for name in [tool["name"]]
        ]

    def _check_tools(self, target: Any, wanted: list[Json], found: list[Json]) -> None:
        if missing := [each["name"] for each in wanted if each["name"] not in {t["name"] for t in found}]:
            raise self._refused(target, f"it has no tool {', '.join(missing)}: pass the code as tools=[...]")
        # What is under `native` is the provider's own, and the framework adds it.
        sides = (
            [{k: v for k, v in each.items() if k != "native"} for each in encode(s)] for s in (found, wanted)
        )
        if left := tool_changes(*sides):
            raise self._refused(target, f"its tools cannot be changed so: {left[0].description}")

    def _unveiled(self, value: Any, now: Any, path: tuple[str | int, ...]) -> Any:
        """The value with the target's own secrets where the snapshot has placeholders."""
        if isinstance(value, dict):
            own = now if isinstance(now, Mapping) else {}
            return {key: self._unveiled(item, own.get(key), (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            items = dict(enumerate(now if isinstance(now, list | tuple) else ()))
            return [self._unveiled(item, items.get(at), (*path, at)) for at, item in enumerate(value)]
        if hasattr(value, "get_secret_value"):
            if now is not None and now is not _ABSENT:
                return now
        elif not PLACEHOLDER.search(value if isinstance(value, str) else repr(value)):
            return value
        elif now is not None and now is not _ABSENT:
            if not isinstance(value, str):
                if _fits(repr(value), repr(now)):
                    return now
            elif _fits(value, str(now)):
                return now
        raise UsageError(
            f"snapshot {self._label} cannot be applied: {dotted(path)} holds a redacted secret, and the target has "
            "no such value there to take it from"
        )

    def _swap(self, owner: Any, name: str, value: Any) -> None:
        before = _held(owner, name)
        try:
            if isinstance(owner, MutableMapping):
                owner[name] = value
                self._undo.callback(
                    *((owner.pop, name, None) if before is _ABSENT else (owner.update, {name: before}))
                )
                return
            given = getattr(owner, "__pydantic_fields_set__", None)
            was_given = given is None or name in given
            inherited = name not in getattr(owner, "__dict__", (name,))
            setattr(owner, name, value)
        except (AttributeError, TypeError, ValueError) as error:
            raise self._refused(owner, f"{name} cannot be set ({type(error).__name__})") from error
        if given is not None and not was_given:
            self._undo.callback(given.discard, name)
        if inherited and name in vars(owner):
            self._undo.callback(delattr, owner, name)
        else:
            self._undo.callback(setattr, owner, name, before)

    def _refused(self, target: Any, cause: str) -> UsageError:
        return UsageError(
            f"snapshot {self._label} cannot be applied to this {type(target).__name__}: {cause}"
        )


def _held(runtime: Any, name: str) -> Any:
    return runtime.get(name, _ABSENT) if isinstance(runtime, Mapping) else getattr(runtime, name, _ABSENT)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | Mapping | None)


def _fits(veiled: str, text: str) -> bool:
    pieces = PLACEHOLDER.split(veiled)[::2]
    return re.fullmatch(".+?".join(map(re.escape, pieces)), text, re.DOTALL) is not None
