"""The chunks of a chat completion.

A label's words: `@1` turns to that choice; `start` opens the message; `call.0` opens that tool call; a path
such as `content` is the next piece of that text; `=key` is a whole key of the message; `finish` ends the
choice; `+key` is that key of the body.
"""

from __future__ import annotations

import re
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire.patch import dig, put, same
from agenttape.wire.templates.grammar import DONE, ENVELOPE, OTHER, Folded, Grammar, Plan, Take, is_json

_HEAD = ("id", "created", "model", "service_tier", "system_fingerprint", "provider")
_UNFOLDED = frozenset({"object", "choices", "obfuscation", "error", ENVELOPE})
# Texts that a delta states, perhaps again and again. Any other text is a piece of a longer one.
_STATED = frozenset({"role", "id", "type", "name", "format", "channel"})
_WORD = re.compile(r"(?!(?:start|finish|call|logprobs|other|unasked)$)[A-Za-z_][\w-]*").fullmatch


class ChatGrammar(Grammar):
    """Describes the chunks of a chat completion, which have no names and end in `[DONE]`."""

    named = False

    def fold(self, events: list[Json]) -> Folded:
        return _Fold(events).folded

    def label_for_request(self, label: str, request_body: Json) -> str:
        return "+usage unasked" if label == "+usage" and not _wants_usage(request_body) else label

    def event(self, label: str, body: Json, take: Take, request_body: Json) -> Json | None:
        chunk: Json = {key: body[key] for key in _HEAD if key in body}
        chunk.update(object="chat.completion.chunk", choices=[])
        if _wants_usage(request_body):
            chunk["usage"] = None
        elif label == "+usage":
            return None
        at = 0
        for word in label.split():
            if word[0] == "+":
                chunk[word[1:]] = body[word[1:]]
            elif word != "unasked":
                if word[0] == "@" or not chunk["choices"]:
                    at = int(word[1:]) if word[0] == "@" else 0
                    whole = body["choices"][at]
                    blank = {key: None for key in whole if key not in ("index", "message")}
                    chunk["choices"].append({"index": whole.get("index", at), "delta": {}, **blank})
                if word[0] != "@":
                    _apply_word(word, chunk["choices"][-1], body["choices"][at], f"choices.{at}", take)
        return chunk

    def plan(self, body: Json, request_body: Json) -> tuple[Plan, Plan]:
        start: Plan = []
        ending: Plan = []
        for at, choice in enumerate(body.get("choices") or ()):
            turn, message = f"@{at} " if at else "", choice["message"]
            steps: Plan = []
            for key in sorted(message, key=lambda key: ("reasoning" not in key, key != "content")):
                if message[key] and key not in ("role", "tool_calls") and _WORD(key):
                    in_pieces = isinstance(message[key], str) and key not in _STATED
                    steps.append((key, f"choices.{at}.message.{key}") if in_pieces else (f"={key}", None))
            for number, call in enumerate(message.get("tool_calls") or ()):
                path = f"tool_calls.{number}." + (
                    "custom.input" if call.get("custom") else "function.arguments"
                )
                steps += [(f"call.{number}", None), (path, f"choices.{at}.message.{path}")]
            opening = f"start {steps.pop(0)[0]}" if steps and steps[0][0] == "call.0" else "start"
            logprobs = [(f"logprobs.{k}", f"choices.{at}.logprobs.{k}") for k in choice.get("logprobs") or ()]
            start += [(turn + label, channel) for label, channel in [(opening, None), *steps, *logprobs]]
            ending.append((f"{turn}finish", None))
        more = [f"+{key}" for key in body if key not in (*_HEAD, "object", "choices", "usage") and _WORD(key)]
        if more:
            ending.append((" ".join([*([ending.pop()[0]] if ending else []), *more]), None))
        if body.get("usage") and _wants_usage(request_body):
            ending.append(("+usage", None))
        return start, [*ending, ("[DONE]", None)]

    def content_channels(self, body: Json) -> list[str]:
        content = dig(body, ("choices", 0, "message", "content"))
        return ["choices.0.message.content"] if isinstance(content, str) else []

    def is_padded(self, label: str) -> bool:
        return True

    def is_whole(self, events: list[Json], request_body: Json) -> bool:
        if DONE in events[-8:]:
            return True
        choices = (choice for e in events if isinstance(e.get("choices"), list) for choice in e["choices"])
        finished = {str(dig(choice, ["index"])) for choice in choices if dig(choice, ["finish_reason"])}
        counted = not _wants_usage(request_body) or any(event.get("usage") for event in events)
        return counted and len(finished) >= (request_body.get("n") or 1)


def _wants_usage(request_body: Json) -> bool:
    return bool((request_body.get("stream_options") or {}).get("include_usage"))


def _apply_word(word: str, choice: Json, whole: Json, root: str, take: Take) -> None:
    """Add to a chunk's choice what one word of its label stands for."""
    delta, message = choice["delta"], whole["message"]
    if word == "start":
        delta["role"] = message.get("role", "assistant")
        delta.update({key: None for key, value in message.items() if value is None})
        delta["content"] = None if message.get("content") is None else ""
    elif word == "finish":
        choice.update({key: value for key, value in whole.items() if key not in ("message", "logprobs")})
    elif word[0] == "=":
        delta[word[1:]] = message[word[1:]]
    elif word.startswith("call."):
        call = {"index": int(word[5:]), **message["tool_calls"][int(word[5:])]}
        for kind, key in (("function", "arguments"), ("custom", "input")):
            if isinstance(call.get(kind), dict):
                call[kind] = {**call[kind], key: ""}
        delta.setdefault("tool_calls", []).append(_copy(call))
    elif word.startswith("logprobs."):
        blank = choice.get("logprobs") or dict.fromkeys(whole["logprobs"])
        choice["logprobs"] = {**blank, word[9:]: take(f"{root}.{word}")}
    else:
        _insert(delta, message, word.split("."), take(f"{root}.message.{word}"))


def _copy(value: Any) -> Any:
    return {key: _copy(item) for key, item in value.items()} if isinstance(value, dict) else value


def _insert(delta: Json, whole: Json, path: list[str], piece: Any) -> None:
    key, *path = path
    if not path:
        delta[key] = piece
    elif isinstance(whole[key], list):
        number, *path = path
        entry = whole[key][int(number)]
        head = {k: v for k, v in entry.items() if k in _STATED or k == "index"}
        head = {"index": int(number)} if key == "tool_calls" else head
        entries = delta[key] = delta.get(key) or []
        if not entries or any(entries[-1].get(k) != v for k, v in head.items()):
            entries.append(head)
        _insert(entries[-1], entry, path, piece)
    else:
        delta[key] = delta.get(key) or {}
        _insert(delta[key], whole[key], path, piece)


class _Fold:
    """Adds chunks up, much as the SDK's stream helper does."""

    def __init__(self, events: list[Json]) -> None:
        self.folded = Folded({"object": "chat.completion"})
        self._places: dict[tuple[str, str], int] = {}
        body, chunks = self.folded.body, [event for event in events if _is_chunk(event)]
        for key in _HEAD:
            if values := [chunk[key] for chunk in chunks if key in chunk]:
                body[key] = next(filter(None, values), values[0])
        body.update(_constant_keys(chunks, _UNFOLDED.union(_HEAD)))
        by_index: dict[int, list[Json]] = {}
        for chunk in chunks:
            for choice in chunk.get("choices") or ():
                by_index.setdefault(choice.get("index") or 0, []).append(choice)
        self._order = sorted(by_index)
        body["choices"] = [
            {
                "index": index,
                "message": {"role": "assistant", "content": None},
                "finish_reason": None,
                **_constant_keys(by_index[index], frozenset({"index", "delta", "message"}), nulls=True),
            }
            for index in self._order
        ]
        self._opened: set[int] = set()
        for event in events:
            label = self._chunk(event) if _is_chunk(event) else "[DONE]" if event == DONE else OTHER
            self.folded.labels.append(label)
        for channel in self.folded.pieces:
            path = tuple(int(step) if step.isdigit() else step for step in channel.split("."))
            self.folded.body = put(self.folded.body, path, self.folded.joined(channel))

    def _chunk(self, chunk: Json) -> str:
        body, words = self.folded.body, []
        for number, choice in enumerate(chunk.get("choices") or ()):
            at = self._order.index(choice.get("index") or 0)
            whole, choice_words = body["choices"][at], []
            if at not in self._opened and dig(choice, ("delta", "role")):
                self._opened.add(at)
                choice_words.append("start")
            self._merge(
                whole["message"], choice.get("delta") or {}, f"choices.{at}.message.", "", choice_words
            )
            for key, tokens in (choice.get("logprobs") or {}).items():
                whole["logprobs"] = {key: None, **(whole.get("logprobs") or {})}
                if tokens and isinstance(tokens, list) and _WORD(key):
                    self.folded.add(f"choices.{at}.logprobs.{key}", tokens)
                    choice_words.append(f"logprobs.{key}")
            if choice.get("finish_reason"):
                choice_words.append("finish")
            words += [f"@{at}", *choice_words] if at or number or not choice_words else choice_words
        shown = (key for key in chunk if key in body and key not in _HEAD and key not in _UNFOLDED)
        return " ".join(words + [f"+{key}" for key in shown if same(chunk[key], body[key])])

    def _merge(self, whole: Json, delta: Json, root: str, path: str, choice_words: list[str]) -> None:
        for key, value in delta.items():
            here, held = path + key, whole.get(key)
            if not _WORD(key) or value is None or value in ("", []):
                whole.setdefault(key, value if path or not _WORD(key) else None)
            elif isinstance(value, str) and key in _STATED:
                whole[key] = held + value if key == "name" and held and held != value else held or value
            elif isinstance(value, str) and isinstance(held, list):
                self._merge(whole, {key: [{"type": "text", "text": value}]}, root, path, choice_words)
            elif isinstance(value, dict):
                whole[key] = held or {}
                self._merge(whole[key], value, root, f"{here}.", choice_words)
            elif isinstance(value, list) and all(_continues(key, entry) for entry in value):
                whole[key] = held or []
                for entry in value:
                    number = self._place(whole[key], entry, root + here, choice_words)
                    self._merge(whole[key][number], entry, root, f"{here}.{number}.", choice_words)
                    if here == "tool_calls":
                        whole[key][number].pop("index", None)
            elif isinstance(value, (str, list)):
                whole.setdefault(key, None)
                self.folded.add(root + here, value)
                choice_words.append(here)
            else:
                whole[key] = value

    def _place(self, entries: list[Json], entry: Json, path: str, choice_words: list[str]) -> int:
        """The position of the entry that a delta continues, or of a new one."""
        key = (path, str(entry.get("index")))
        number, is_call = self._places.get(key), path.endswith("message.tool_calls")
        if number is not None:
            held = entries[number]
            marks = ("id",) if is_call else ("id", "type")
            other = any(entry.get(mark) and held.get(mark) and entry[mark] != held[mark] for mark in marks)
            # Some providers number no call, or all alike, and give them no ids.
            whole_call = dig(entry, ("function", "name")) and not entry.get("id") and "index" not in entry
            if not other and not whole_call:
                return number
        self._places[key] = len(entries)
        if is_call:
            choice_words.append(f"call.{len(entries)}")
        entries.append({})
        return len(entries) - 1


def _is_chunk(event: Json) -> bool:
    choices = event.get("choices") or []
    return is_json(event) and ("choices" in event or "usage" in event) and isinstance(choices, list)


def _continues(key: str, entry: Any) -> bool:
    marks = ("index", "text", "thinking", "summary")
    return isinstance(entry, dict) and (key == "tool_calls" or any(mark in entry for mark in marks))


def _constant_keys(parts: list[Json], skipped: frozenset[str], *, nulls: bool = False) -> Json:
    """The keys that have one value throughout, and the last word on usage and on why a choice ended."""
    found: Json = {}
    varied = set()
    for part in parts:
        for key, value in part.items():
            if key in skipped or (key != "logprobs" and not _WORD(key)):
                continue
            if value is None or key == "logprobs":
                found.update({key: None} if nulls and key not in found else {})
                continue
            if found.get(key) is not None and not key.endswith(("usage", "reason")) and found[key] != value:
                varied.add(key)
            found[key] = value
    return {key: value for key, value in found.items() if key not in varied}
