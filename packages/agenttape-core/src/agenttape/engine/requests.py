"""Which parts of a described call go into its request, given the cassette that it is compared with."""

from __future__ import annotations

import copy
from collections import defaultdict

from agenttape.cassette.event import FORMAT_2_KEYS, Json
from agenttape.cassette.run import Cassette
from agenttape.engine.call import Call
from agenttape.matching.match import Match


class RequestFilter:
    """Adds the headers that count, and leaves out what the recording could not have stored."""

    def __init__(self, match: Match, recorded: Cassette | None) -> None:
        self._headers = match.compared_headers
        self._replaying = recorded is not None
        events = recorded.events if recorded else []
        self.all_format_1 = recorded is not None and recorded.format == 1
        self.has_format_1 = self.all_format_1 or any(event.format == 1 for event in events)
        # The settings that the cassette knows, for each kind and name, and for each kind as a whole.
        self._settings: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        for event in events:
            if event.format > 1:
                settings = event.head.get("settings") or {}
                for name in (event.name, None):
                    self._settings[event.kind, name].update(settings, event.unset)

    def has_format_2(self, call: Call) -> bool:
        """Whether the cassette holds a format 2 event of this call's kind and name."""
        return (call.kind, call.name) in self._settings

    def current(self, call: Call) -> Call:
        """The call as it is stored and compared."""
        request = call.request
        if call.headers:
            named = {
                name.lower(): value for name, value in call.headers.items() if name.lower() in self._headers
            }
            if named:
                request = {**request, "headers": dict(sorted(named.items()))}
        if self._replaying and call.default_settings:
            # A field that the recording's library did not have matches at its default.
            known = self._settings[call.kind, call.name if self.has_format_2(call) else None]
            if newer := set(call.default_settings) - known:
                settings = {k: v for k, v in request.get("settings", {}).items() if k not in newer}
                request = {**request, "settings": settings}
        return _with_request(call, request)

    def format_1(self, call: Call) -> Call:
        """The call without what format 1 never stored."""
        if call.request.keys().isdisjoint(FORMAT_2_KEYS):
            return call
        return _with_request(call, {k: v for k, v in call.request.items() if k not in FORMAT_2_KEYS})


def _with_request(call: Call, request: Json) -> Call:
    """A copy, since an adapter reads its own request again when it loads the answer."""
    if request is call.request:
        return call
    changed = copy.copy(call)
    changed.request = request
    return changed
