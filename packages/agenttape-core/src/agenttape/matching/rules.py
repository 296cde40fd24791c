"""`ignore` and `fuzzy`: masking the parts of a request that may differ."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from agenttape.cassette.event import FORMAT_2_KEYS, Json
from agenttape.cassette.render import untyped
from agenttape.cassette.text import map_text
from agenttape.cassette.values import TAG
from agenttape.errors import UsageError
from agenttape.matching.functions import Deferred, FunctionRule, actual
from agenttape.text import suggest

_HEX = "[0-9a-fA-F]"
_CLOCK = r"\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
SHAPES = {
    "uuid": re.compile(
        rf"(?<!{_HEX})(?:{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}|{_HEX}{{32}})(?!{_HEX})"
    ),
    "timestamp": re.compile(
        rf"(?<!\d)(?:\d{{4}}-[01]\d-[0-3]\d(?:[T ]{_CLOCK})?|[0-2]\d:[0-5]\d:[0-6]\d(?:\.\d+)?"
        r"|(?<![\w.-])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?![\w-]))(?!\d)"
    ),
}
_REQUEST_KEYS = (
    *("arguments", "messages", "params", "tools", "texts", "query", "documents"),
    *("method", "url", "json", "form", "multipart", "body", "native"),
    *FORMAT_2_KEYS,
)
_MESSAGE_KEYS = ("role", "content", "tool_calls", "tool_call_id", "name", "echoed", "native")
_IGNORED = {"role": "ignored"}

Mask = Callable[[Any, list[Any]], Any]


class _Rule:
    def __init__(self, path: str, mask: Mask | None) -> None:
        import jsonpath

        if not isinstance(path, str) or not path.strip("$. "):
            raise UsageError(f"a path must be text such as 'arguments.request_id', not {path!r}")
        self.path, self.mask, self.used = path, mask, False
        query = path if path.startswith("$") else f"${path}" if path[0] in ".[" else f"$.{path}"
        _check_names(path, query)
        self.position: int | None = None
        if index := re.match(r"\$\.messages\[(\d+)\]", query):
            self.position, query = int(index[1]), f"$.messages[0]{query[index.end() :]}"
        # Most paths can be applied to one message at a time, so that each message is masked once.
        self.local = bool(index or re.match(r"\$(?:\.\.|\.(?!messages\b)\w|\.messages(?:\[[*?]|\.))", query))
        try:
            self.query = jsonpath.compile(query)
        except jsonpath.JSONPathError as error:
            raise UsageError(
                f"the path {path!r} is not valid JSONPath: {str(error).splitlines()[0]}"
            ) from None


class Rules:
    """Applies the `ignore` and `fuzzy` rules of a `Match` to requests."""

    def __init__(self, ignore: Iterable[str], fuzzy: Mapping[str, Any]) -> None:
        masks = [(_Rule(path, _mask(path, rule)), callable(rule)) for path, rule in fuzzy.items()]
        functions = [rule for rule, is_function in masks if is_function]
        self._rules = [rule for rule, is_function in masks if not is_function]
        # Functions come last, so that they are shown nothing that another rule has freed.
        self._rules += [*(_Rule(path, None) for path in ignore), *functions]
        self.has_functions = bool(functions)

    def __bool__(self) -> bool:
        return bool(self._rules)

    @property
    def unused(self) -> list[str]:
        return [rule.path for rule in self._rules if not rule.used]

    @property
    def need_whole_request(self) -> bool:
        return not all(rule.local for rule in self._rules)

    def on_whole(self, request: Json, found: list[Any]) -> Json:
        """Masks with the rules that need to see all messages. Fuzzy values are added to `found`."""
        masked = _apply([rule for rule in self._rules if not rule.local], request, found)
        if messages := masked.get("messages"):
            listed = messages if isinstance(messages, list) else [messages]
            return {**masked, "messages": [_as_message(message) for message in listed]}
        return masked

    def on_head(self, head: Json, found: list[Any]) -> Json:
        return _apply([rule for rule in self._rules if rule.local], head, found)

    def on_message(self, message: Json, position: int, found: list[Any]) -> Json:
        rules = [rule for rule in self._rules if rule.local and rule.position in (None, position)]
        masked = _apply(rules, {"messages": [message]}, found).get("messages")
        return _as_message(masked[0] if isinstance(masked, list) else masked)


def _as_message(masked: Any) -> Json:
    """What stands for a message, which a rule may have masked whole."""
    if isinstance(masked, Deferred):
        return {**_IGNORED, "content": masked}
    return masked if isinstance(masked, dict) else _IGNORED


def _apply(rules: list[_Rule], request: Json, found: list[Any]) -> Json:
    plain = untyped(request) if rules else None
    places: list[tuple[_Rule, Any]] = [
        (rule, match.parts) for rule in rules for match in rule.query.finditer(plain) if match.parts
    ]
    if places:
        request = copy.deepcopy(request)
    for rule, parts in places:
        rule.used = True
        holder: Any = request
        try:
            for step in parts[:-1]:
                holder = holder[step]
                while isinstance(holder, dict) and TAG in holder:
                    holder = holder["value"]
            if rule.mask:
                holder[parts[-1]] = rule.mask(holder[parts[-1]], found)
            elif isinstance(holder, list):
                holder[parts[-1]] = dict(_IGNORED)
            else:
                del holder[parts[-1]]
        except (LookupError, TypeError):
            continue  # Another rule has already masked something around it.
    return request


def _mask(path: str, rule: Any) -> Mask:
    if isinstance(rule, str) and rule in SHAPES:
        return shape_mask(SHAPES[rule], rule)
    if isinstance(rule, re.Pattern) and isinstance(rule.pattern, str):
        return shape_mask(rule, "pattern")
    if isinstance(rule, Mapping):
        return _schema_mask(path, dict(rule))
    if callable(rule) and not isinstance(rule, type):
        return _function_mask(FunctionRule(path, rule))
    raise UsageError(
        f'the fuzzy rule for {path!r} must be "uuid", "timestamp", a compiled pattern, a JSON Schema '
        f"or a function (recorded, now), not {rule!r}"
    )


def _function_mask(rule: FunctionRule) -> Mask:
    def mask(value: Any, found: list[Any]) -> Any:
        found.append(untyped(actual(value)))
        return Deferred(rule, value)

    return mask


def shape_mask(shape: re.Pattern[str], label: str) -> Mask:
    def mask(value: Any, found: list[Any]) -> Any:
        def hide(match: re.Match[str]) -> str:
            found.append(match[0])
            return f"<{label}>"

        if type(value) in (int, float) and shape.fullmatch(str(value)):
            found.append(value)
            return {"number": label}
        return map_text(value, lambda text: text if isinstance(text, Deferred) else shape.sub(hide, text))

    return mask


def _schema_mask(path: str, schema: Json) -> Mask:
    from agenttape.matching import schemas

    if fault := schemas.fault_in_schema(schema):
        raise UsageError(f"the fuzzy rule for {path!r} is not a usable JSON Schema: {fault}")

    def mask(value: Any, found: list[Any]) -> Any:
        if schemas.violation(untyped(value), schema) is not None:
            return value
        found.append(untyped(value))
        return "<fits the schema>"

    return mask


def _check_names(path: str, query: str) -> None:
    for pattern, known, holder in (
        (r"\$\.(\w+)", _REQUEST_KEYS, "request"),
        (r"\$\.messages\[[^\]]*\]\.(\w+)", _MESSAGE_KEYS, "message"),
    ):
        if (name := re.match(pattern, query)) and name[1] not in known:
            raise UsageError(
                f"the path {path!r} can never match: no {holder} has the key {name[1]!r}; {suggest(name[1], known)}"
            )
