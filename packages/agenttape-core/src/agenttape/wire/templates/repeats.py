"""Takes out of `native` what would repeat the reply's text, whole or token by token."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire import patch

# A shorter text may equal the content by chance, and should not follow an edit of it.
_SHORTEST = 16
_FIELDS = ("content", "reasoning")


def pack(value: Any, response: Json) -> Any:
    """`native`, with references in place of repeats."""
    if isinstance(value, str):
        return _reference(value, response) if len(value) >= _SHORTEST else value
    if isinstance(value, dict):
        packed = {key: pack(item, response) for key, item in value.items()}
        return {"$as_is": packed} if "$same" in value or "$tokens" in value or "$as_is" in value else packed
    if isinstance(value, list):
        if value and isinstance(value[0], dict) and "logprob" in value[0]:
            try:
                return _pack_tokens(value, response)
            except patch.MISSHAPEN:
                pass
        return [pack(item, response) for item in value]
    return value


def unpack(value: Any, response: Json) -> Any:
    """A copy of `native` with its references resolved."""
    if isinstance(value, list):
        return [unpack(item, response) for item in value]
    if not isinstance(value, dict):
        return value
    if "$same" in value:
        if value["$same"] not in _FIELDS:
            raise ValueError("$same must be content or reasoning")
        return (response.get(value["$same"]) or "")[value.get("from") : value.get("to")]
    if "$tokens" in value:
        return _unpack_tokens(unpack(value["$tokens"], response), value["each"])
    return {key: unpack(item, response) for key, item in value.get("$as_is", value).items()}


def _reference(text: str, response: Json) -> Any:
    for field in _FIELDS:
        if text == response.get(field):
            return {"$same": field}
    at = (response.get("reasoning") or "").find(text) if len(text) >= 4 * _SHORTEST else -1
    return text if at < 0 else {"$same": "reasoning", "from": at, "to": at + len(text)}


def _pack_tokens(tokens: list[Json], response: Json) -> Json:
    """Log probabilities as one text and a row a token: its bytes' count, its number, its rivals."""
    pieces = [bytes(list(token.get("bytes") or _encode(token["token"]))) for token in tokens]
    rows = []
    for piece, token in zip(pieces, tokens, strict=True):
        rivals = [
            [None if rival["token"] == token["token"] else rival["token"], rival["logprob"]]
            for rival in token.get("top_logprobs") or ()
        ]
        row = [
            len(piece),
            token["logprob"],
            rivals,
            patch.diff(_token(piece, token["logprob"], rivals), token),
        ]
        while len(row) > 2 and not row[-1]:
            row.pop()
        rows.append(row)
    text = b"".join(pieces).decode("utf-8", "surrogateescape")
    return {"$tokens": {"$same": "content"} if text == response.get("content") else text, "each": rows}


def _unpack_tokens(text: str, rows: list[list[Any]]) -> list[Json]:
    data, at, tokens = _encode(text), 0, []
    for number, (size, logprob, *more) in enumerate(rows, 1):
        piece = data[at:] if number == len(rows) else data[at : at + size]
        at += size
        if piece or not size:
            tokens.append(
                patch.apply(_token(piece, logprob, more[0] if more else []), more[1] if more[1:] else {})
            )
    return tokens


def _token(piece: bytes, logprob: Any, rivals: list[list[Any]]) -> Json:
    def one(data: bytes, logprob: Any) -> Json:
        return {"token": data.decode("utf-8", "backslashreplace"), "logprob": logprob, "bytes": list(data)}

    top = [one(piece if text is None else _encode(text), number) for text, number in rivals]
    return {**one(piece, logprob), "top_logprobs": top}


def _encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")
