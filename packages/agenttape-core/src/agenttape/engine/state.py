"""What a tool changed in its context: recorded as it ends, and made again in replay."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, MutableMapping
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.instances import class_attribute, has_setter, is_special, own_dict, put
from agenttape.cassette.pydantic_models import declared_fields, is_model
from agenttape.cassette.text import canonical
from agenttape.cassette.values import BadValue, decode, encode, encode_outcome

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
    if isinstance(value, Enum):
        return None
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


def changes(before: dict[Path, Any], state: Any, version: int | None, of: str | None = None) -> list[Json]:
    """With a `version`, other tools ran meanwhile: whole values are kept, and the latest wins in replay.

    `of` names the holder, if it is another than the call's context.
    """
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
        else:
            try:
                value = _follow(state, path)
                if version is None and type(old) is type(new) is list and _same(old, new[: len(old)]):
                    change = {"append": encode_outcome(value[len(old) :])}
                else:
                    change = {"set": encode_outcome(value)}
            except BadValue as error:
                error.path[:0] = [of or "context", *map(str, path)]
                raise
        settled.append(path)
        if version is not None:
            change["version"] = version
        found.append({**({"of": of} if of else {}), "path": encode(list(path)), **change})
    return found


def apply(recorded: list[Json], state: Any, versions: dict[Path, int]) -> None:
    for change in recorded:
        path = tuple(decode(change["path"]))
        if "version" in change:
            # A named mapping may be made anew for each call, around values that the calls share.
            is_wrapper = "of" in change and isinstance(state, MutableMapping)
            key = (id(state.get(path[0]) if is_wrapper else state), *path)
            if any(versions.get(key[:end], 0) > change["version"] for end in range(2, len(key) + 1)):
                continue
            versions[key] = change["version"]
        try:
            _change(_reach(state, path[:-1]), path[-1], change)
        except (LookupError, AttributeError, TypeError) as error:
            raise BadValue(f"the context has no {'.'.join(map(str, path))} to change: {error!r}") from None


def _change(holder: Any, name: Any, change: Json) -> None:
    fields = _own_fields(holder, name)
    current = fields.get(name)
    if "append" in change:
        if type(current) is not list:
            raise TypeError("it has no list of its own by that name")
        current.extend(decode(change["append"]))
    elif "set" not in change:
        _delete(holder, name)
    else:
        value = decode(change["set"])
        if type(current) is type(value) is list:
            current[:] = value  # The program may hold the list itself.
        elif type(current) is type(value) is set:
            current.intersection_update(value)
            current.update(value)
        else:
            _set(holder, name, value)


def _set(holder: Any, name: Any, value: Any) -> None:
    cls = type(holder)
    if isinstance(holder, MutableMapping):
        holder[name] = value
    elif has_setter(cls, name):
        raise BadValue(
            f"{cls.__qualname__}.{name} has a setter, which a cassette may not run: "
            "keep what tools change in a plain field, and record again"
        )
    elif getattr(class_attribute(cls, "__dataclass_params__"), "frozen", False):
        raise AttributeError("it is frozen")
    elif not is_model(cls):
        put(holder, name, value)
    else:
        if name in declared_fields(cls) or holder.__pydantic_extra__ is None:
            put(holder, name, value)
        else:
            holder.__pydantic_extra__[name] = value
        holder.__pydantic_fields_set__.add(name)


def _delete(holder: Any, name: Any) -> None:
    if isinstance(holder, MutableMapping):
        holder.pop(name, None)
    elif is_model(type(holder)) and name in (holder.__pydantic_extra__ or ()):
        del holder.__pydantic_extra__[name]
    else:
        own_dict(holder).pop(name, None)


def _reach(state: Any, path: Path) -> Any:
    """Follows a cassette's path, through nothing but the fields that a recording looks into."""
    holder = state
    for name in path:
        fields = _own_fields(holder, name)
        if name not in fields:
            raise KeyError(name)
        holder = fields[name]
        if not _is_shared(holder) and _fields(holder, top=False) is None:
            raise TypeError(f"a {type(holder).__qualname__} is changed only as a whole")
    return holder


def _own_fields(holder: Any, name: Any) -> Any:
    """What a holder has of its own, without what its class has. Refuses a step that leaves the context."""
    mapping = isinstance(holder, MutableMapping)
    if _is_shared(holder) or (not mapping and is_special(name)):
        raise BadValue(
            f"a cassette may not change {name!r} of a {type(holder).__qualname__}, which the whole process shares: "
            "keep what tools change in an instance's own fields, and record again"
        )
    if mapping:
        return holder
    fields = dict(own_dict(holder) or {})
    slot = class_attribute(type(holder), name)
    if type(slot) is MemberDescriptorType:
        with contextlib.suppress(AttributeError):
            fields[name] = slot.__get__(holder)
    if is_model(type(holder)):
        fields |= holder.__pydantic_extra__ or {}
    return fields


def _is_shared(holder: Any) -> bool:
    if type(holder) is dict and type(module := holder.get("__name__")) is str:
        return holder is own_dict(sys.modules.get(module))
    return issubclass(type(holder), type | ModuleType | FunctionType | Enum)


def _follow(value: Any, path: Path) -> Any:
    for name in path:
        value = value[name] if isinstance(value, MutableMapping) else getattr(value, name)
    return value


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, _Opaque) or isinstance(new, _Opaque):
        return isinstance(old, _Opaque) and isinstance(new, _Opaque) and old.value is new.value
    return bool(old == new) and (isinstance(old, tuple) or canonical(old) == canonical(new))
