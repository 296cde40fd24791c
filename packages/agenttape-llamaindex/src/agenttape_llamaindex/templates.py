"""Objects as plain data for `native`, with a reference wherever they repeat a neutral field.

A text that starts with `@` is a reference, such as `@content`; `@@` stands for a real `@`. A mapping with the key
`@` is an instance of the class named there.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from llama_index.core.base.llms import types
from llama_index.core.schema import TextNode
from pydantic import BaseModel, RootModel

from agenttape.adapter import decode, encode, unkeepable, warn

_SHORT = {
    cls.__name__: f"{cls.__module__}:{cls.__qualname__}"
    for cls in (*vars(types).values(), TextNode)
    if isinstance(cls, type) and cls.__module__.startswith("llama_index.")
}
_DEEPEST = 40
# These may equal a short answer by chance, and should not follow an edit of it.
_LABELS = frozenset({"@", "role", "type", "object", "model", "status", "finish_reason", "stop_reason"})


def flatten(value: Any, depth: int = 0) -> Any:
    """A copy as plain data, without the fields that have their defaults."""
    cls = type(value)
    if cls is str:
        return "@" + value if value.startswith("@") else value
    if value is None or cls in (int, float, bool):
        return value
    if depth < _DEEPEST:
        if cls is list:
            return [flatten(item, depth + 1) for item in value]
        if cls is dict:
            if all(type(key) is str and key[:1] not in ("@", "$") for key in value):
                return {key: flatten(item, depth + 1) for key, item in value.items()}
            return {"@": "dict", "items": flatten([list(pair) for pair in value.items()], depth + 1)}
        if cls is types.MessageRole:
            return f"@role {value.value}"
        if (fields := _fields(value)) is not None:
            name = f"{cls.__module__}:{cls.__qualname__}"
            name = cls.__name__ if _SHORT.get(cls.__name__) == name else name
            kind = {} if isinstance(value, BaseModel) else {"@kind": "dataclass"}
            return {"@": name, **kind, **{key: flatten(item, depth + 1) for key, item in fields.items()}}
    if not unkeepable(value):
        return decode(encode(value))
    warn(
        f"a {cls.__qualname__} in a raw result cannot be recorded, and will be None in replay. "
        "To keep it, use agenttape.register_codec.",
    )
    return None


def _fields(value: Any) -> dict[str, Any] | None:
    cls: Any = type(value)
    if not isinstance(value, BaseModel) and dataclasses.is_dataclass(cls):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(cls)}
    if not isinstance(value, BaseModel) or isinstance(value, RootModel):
        return None
    # A provider's SDK tells a field that was sent from one that was not.
    sent = () if cls.__module__.startswith("llama_index.") else value.model_fields_set
    defaults = _defaults(cls)
    fields = {
        name: item
        for name, item in vars(value).items()
        if name in defaults and (name in sent or not _is_default(item, defaults[name]))
    }
    return fields | (value.model_extra or {})


@functools.lru_cache(maxsize=256)
def _defaults(cls: Any) -> dict[str, Any]:
    return {
        name: field.default_factory() if field.default_factory in (dict, list) else field.default
        for name, field in cls.model_fields.items()
    }


def _is_default(item: Any, default: Any) -> bool:
    return type(item) is type(default) and bool(item == default)


def refer(tree: Any, reference: Callable[[Any, str], str | None], key: str = "") -> Any:
    """A flattened value with each text or mapping for which `reference` has a name replaced by that."""
    if isinstance(tree, list):
        return [refer(item, reference, key) for item in tree]
    if type(tree) is dict:
        name = reference(tree, key) if tree else None
        return (
            f"@{name}"
            if name
            else {k: v if k in _LABELS else refer(v, reference, k) for k, v in tree.items()}
        )
    if type(tree) is str and tree and (tree[0] != "@" or tree[:2] == "@@"):
        name = reference(tree.removeprefix("@"), key)
        return f"@{name}" if name else tree
    return tree


def _no_references(name: str) -> Any:
    raise ValueError(f"native has the unknown reference @{name}")


def build(tree: Any, resolve: Callable[[str], Any] = _no_references) -> Any:
    """The objects again, made by the engine's rules: nothing is imported and no constructor runs."""
    return decode(_stored(tree, resolve))


def _stored(tree: Any, resolve: Callable[[str], Any]) -> Any:
    if type(tree) is str and tree.startswith("@"):
        if tree.startswith("@role "):
            return {"$type": "enum", "class": _SHORT["MessageRole"], "value": tree[6:]}
        return encode(tree[1:] if tree.startswith("@@") else resolve(tree[1:]))
    if type(tree) is list:
        return [_stored(item, resolve) for item in tree]
    if type(tree) is not dict:
        return encode(tree)
    fields = {key: _stored(item, resolve) for key, item in tree.items() if not key.startswith("@")}
    if "@" not in tree:
        return fields
    if tree["@"] == "dict":
        return {"$type": "dict", "value": fields["items"]}
    return {
        "$type": tree.get("@kind", "pydantic"),
        "class": _SHORT.get(tree["@"], tree["@"]),
        "value": fields,
    }
