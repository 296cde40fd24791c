"""What a tool changed in its context: recorded as it ends, and made again in replay."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical
from agenttape.cassette.values import BadValue, decode, encode

Path = tuple[Any, ...]
_DEEPEST = 8
_HOLDER = "holder"


class _Opaque:
    """A field that cannot be kept, such as a connection. It is fine for as long as it is not replaced."""

    def __init__(self, value: Any, cause: BadValue) -> None:
        self.value, self.cause = value, cause


def snapshot(state: Any) -> dict[Path, Any]:
    return dict(_walk(state, (), frozenset()))


def _walk(value: Any, path: Path, above: frozenset[int]) -> Iterator[tuple[Path, Any]]:
    fields = _fields(value, top=not path)
    if fields is not None and len(path) < _DEEPEST and id(value) not in above:
        yield path, (_HOLDER, type(value))
        for name, item in list(fields.items()):
            yield from _walk(item, (*path, name), above | {id(value)})
        return
    try:
        yield path, encode(value)
    except BadValue as cause:
        yield path, _Opaque(value, cause)


def _fields(value: Any, top: bool) -> Any:
    """The fields of a mapping, dataclass or pydantic model; at the top, of any object."""
    if isinstance(value, dict) or (top and isinstance(value, MutableMapping)):
        return value
    names = getattr(type(value), "__dataclass_fields__", None)
    if names is not None:
        if type(value).__dataclass_params__.frozen and not top:
            return None
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    if hasattr(type(value), "__pydantic_fields__"):
        return vars(value) | (getattr(value, "__pydantic_extra__", None) or {})
    return getattr(value, "__dict__", None) if top else None


def changes(before: dict[Path, Any], state: Any, version: int | None) -> list[Json]:
    """With a `version`, other tools ran meanwhile: whole values are kept, and the latest wins in replay."""
    after = snapshot(state)
    found: list[Json] = []
    settled: list[Path] = []
    for path in {**after, **before}:
        if not path or any(path[: len(done)] == done for done in settled):
            continue
        old, new = before.get(path), after.get(path)
        change: Json
        if path not in after:
            change = {"delete": True}
        elif path in before and _same(old, new):
            continue
        elif version is None and type(old) is type(new) is list and _same(old, new[: len(old)]):
            change = {"append": new[len(old) :]}
        else:
            try:
                change = {"set": encode(_follow(state, path))}
            except BadValue as error:
                error.path[:0] = ["context", *map(str, path)]
                raise
        settled.append(path)
        found.append(
            {"path": encode(list(path)), **change, **({} if version is None else {"version": version})}
        )
    return found


def apply(recorded: list[Json], state: Any, versions: dict[Path, int]) -> None:
    for change in recorded:
        path = tuple(decode(change["path"]))
        if "version" in change:
            key = (id(state), *path)
            if any(versions.get(key[:end], 0) > change["version"] for end in range(2, len(key) + 1)):
                continue
            versions[key] = change["version"]
        try:
            _change(_follow(state, path[:-1]), path[-1], change)
        except (LookupError, AttributeError, TypeError) as error:
            raise BadValue(f"the context has no {'.'.join(map(str, path))} to change: {error!r}") from None


def _change(holder: Any, name: Any, change: Json) -> None:
    mapping = isinstance(holder, MutableMapping)
    if "append" in change:
        _follow(holder, (name,)).extend(decode(change["append"]))
    elif "set" not in change:
        holder.pop(name, None) if mapping else vars(holder).pop(name, None)
    else:
        value = decode(change["set"])
        current = holder.get(name) if mapping else getattr(holder, name, None)
        if type(current) is type(value) is list:
            current[:] = value  # The program may hold the list itself.
        elif type(current) is type(value) is set:
            current.intersection_update(value)
            current.update(value)
        elif mapping:
            holder[name] = value
        else:
            setattr(holder, name, value)


def _follow(value: Any, path: Path) -> Any:
    for name in path:
        value = value[name] if isinstance(value, MutableMapping) else getattr(value, name)
    return value


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, _Opaque) or isinstance(new, _Opaque):
        return isinstance(old, _Opaque) and isinstance(new, _Opaque) and old.value is new.value
    return bool(old == new) and (isinstance(old, tuple) or canonical(old) == canonical(new))
