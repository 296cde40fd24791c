"""A reply's list of blocks, with the neutral fields taken out and put back.

A layout has one entry a block: its type, and whatever differs from the usual block of that type. In place
of a text stands its size: characters for content, paragraphs for reasoning, nothing for the last one.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire import patch
from agenttape.wire.arguments import spell, spelling_of

Path = tuple[str | int, ...]

REST = -1
_PARAGRAPH = "\n\n"


class Blocks:
    """Splits one API's blocks into neutral fields and a layout, and joins the two again."""

    usual: ClassVar[dict[str, Json]] = {}
    """The usual block of each type that holds text, with `REST` for the text."""
    fresh: ClassVar[dict[str, Any]] = {}
    """The entry for `reasoning`, `content` and `tool_calls` where a layout has no place for them."""
    call_types: tuple[str, ...] = ()

    def type_of(self, block: Json) -> Any:
        return block.get("type")

    def slots(self, block: Json) -> Iterator[tuple[Path, str]]:
        """Where a block holds text, and whether that is `content` or `reasoning`."""
        return iter(())

    def read_call(self, block: Json) -> tuple[Json, Any]:
        """A call's neutral form, and its arguments as they were sent."""
        raise NotImplementedError

    def write_call(self, kind: str, call: Json, text: str) -> Json:
        raise NotImplementedError

    def read(self, blocks: list[Json]) -> Json:
        """The neutral fields that these blocks hold."""
        texts: dict[str, list[str]] = {"content": [], "reasoning": []}
        calls = []
        for block in blocks:
            if self.type_of(block) in self.call_types:
                calls.append(self.read_call(block)[0])
            for path, field in self.slots(block):
                if (text := patch.dig(block, path)) and isinstance(text, str):
                    texts[field].append(text)
        content, reasoning = "".join(texts["content"]), _PARAGRAPH.join(texts["reasoning"])
        return {"content": content, "reasoning": reasoning, "tool_calls": calls}

    def extract_template(self, blocks: list[Json]) -> list[Any]:
        """The layout of these blocks."""
        entries: list[Any] = []
        seen: set[str] = set()
        for block in reversed(blocks):
            kind = self.type_of(block)
            if kind in self.call_types:
                call, text = self.read_call(block)
                spelling = spelling_of(text, call["arguments"]) if isinstance(text, str) else "compact"
                entry = patch.diff(self.write_call(kind, call, spell(call["arguments"], spelling)), block)
                if spelling != "compact":
                    entry["$spelling"] = spelling
            elif kind in self.usual:
                for path, field in reversed(list(self.slots(block))):
                    if isinstance(text := patch.dig(block, path), str):
                        size = len(text) if field == "content" or not text else text.count(_PARAGRAPH) + 1
                        block = patch.put(block, path, REST if size and field not in seen else size)
                        seen.update([field] if size else ())
                entry = patch.diff(self.usual[kind], block)
            else:
                entries.append(block)
                continue
            entries.append({"type": kind, **entry} if entry else kind)
        return entries[::-1]

    def render_template(self, layout: list[Any] | None, response: Json) -> list[Json]:
        """The blocks for a response, which may have been edited since the layout was made."""
        reasoning = response.get("reasoning")
        left = {
            "content": response.get("content") or "",
            "reasoning": reasoning.split(_PARAGRAPH) if reasoning else [],
        }
        calls = list(response.get("tool_calls") or ())[::-1]
        blocks: list[Json] = []
        first_call = None

        def place(entry: Any) -> list[Json]:
            if isinstance(entry, str):
                if entry not in (*self.usual, *self.call_types):
                    raise ValueError(f"{entry} is not a type of block")
                entry = {"type": entry}
            kind = self.type_of(entry)
            if kind in self.call_types:
                return [self._call(kind, entry, calls.pop())] if calls else []
            return self._text(patch.apply(self.usual[kind], entry), left) if kind in self.usual else [entry]

        for entry in layout or ():
            placed = place(entry)
            if first_call is None and placed and self.type_of(placed[0]) in self.call_types:
                first_call = len(blocks)
            blocks += placed
        for field, at in (("content", len(blocks) if first_call is None else first_call), ("reasoning", 0)):
            if left[field] and field in self.fresh:
                blocks[at:at] = place(self.fresh[field])
        while calls and self.call_types:
            blocks += place(self.fresh["tool_calls"])
        return blocks

    def _call(self, kind: str, entry: Json, call: Json) -> Json:
        arguments = call.get("arguments", {})
        if kind.startswith("custom") and not isinstance(arguments, str):
            kind, entry = self.fresh["tool_calls"], {}
        block = self.write_call(kind, call, spell(arguments, entry.get("$spelling", "compact")))
        filled: Json = patch.apply(block, {key: value for key, value in entry.items() if key != "$spelling"})
        return filled

    def _text(self, block: Json, left: Json) -> list[Json]:
        emptied = []
        for path, field in list(self.slots(block)):
            if type(size := patch.dig(block, path)) is int:
                size = len(left[field]) + 1 if size == REST else size
                share, left[field] = left[field][:size], left[field][size:]
                block = patch.put(block, path, share if field == "content" else _PARAGRAPH.join(share))
                emptied.append(field == "content" and size > 0 and not share)
        return [] if emptied and all(emptied) else [block]
