"""How the events of a model's stream are laid out in the bytes of an HTTP body."""

from __future__ import annotations

from collections.abc import Sequence

from agenttape.wire import sse


class Framing:
    """Converts between a body and its events. This base class handles server-sent events.

    In every framing an event is an `sse.Event`, whose `data` is its text and whose `event` is its name.
    """

    content_type = "text/event-stream; charset=utf-8"

    def carries(self, media_type: str) -> bool:
        """Whether a reply of this media type is a stream in this framing."""
        return media_type == self.content_type.partition(";")[0].lower()

    def parse(self, data: bytes, *, partial: bool = False) -> list[sse.Event]:
        """The events in a body. Of a `partial` one, an event that had only begun is left out."""
        parser = sse.Parser()
        return parser.feed(data) + ([] if partial else parser.close(exact=True))

    def write(
        self, events: Sequence[sse.Event], *, partial: bool = False, continues: bool = False
    ) -> list[bytes]:
        """The chunks of a body. A `partial` one is left open, and one that `continues` follows such a body."""
        return [sse.write(event) for event in events]

    def may_report_failure(self, data: bytes) -> bool:
        """Whether these bytes may begin an error that the client raises without closing the stream."""
        return False


SSE = Framing()
