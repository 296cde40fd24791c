"""Which parts of a described call go into its request, given the cassette that it is compared with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from agenttape.cassette.event import FORMAT_2_KEYS, Event, Json
from agenttape.cassette.run import Cassette
from agenttape.cassette.text import canonical, digest
from agenttape.cassette.values import encode
from agenttape.engine.call import Call
from agenttape.matching.match import Match


class RequestFilter:
    """Adds the headers that count, and leaves out what the recording could not have stored."""

    def __init__(self, match: Match, recorded: Cassette | None) -> None:
        self._headers = match.compared_headers
        events = recorded.events if recorded else []
        self.all_format_1 = recorded is not None and recorded.format == 1
        self.has_format_1 = self.all_format_1 or any(event.format == 1 for event in events)
        # What the cassette knows of settings, for each kind and name, and for each kind as a whole.
        self._recorded: dict[tuple[str, str | None], _RecordedSettings] = defaultdict(_RecordedSettings)
        for event in events:
            if event.format > 1:
                for name in (event.name, None):
                    self._recorded[event.kind, name].add(event)

    def has_format_2(self, call: Call) -> bool:
        """Whether the cassette holds a format 2 event of this call's kind and name."""
        return (call.kind, call.name) in self._recorded

    def current(self, call: Call) -> Call:
        """The call as it is stored and compared."""
        request = call.request
        if isinstance(call.headers, Mapping):  # An older adapter's call may use the name for something else.
            named = {
                name.lower(): value for name, value in call.headers.items() if name.lower() in self._headers
            }
            if named:
                request = {**request, "headers": dict(sorted(named.items()))}
        if not (call.default_settings or call.unset_settings or request.get("settings")):
            return call if request is call.request else with_request(call, request)
        key = (call.kind, call.name if self.has_format_2(call) else None)
        settings, unset = (self._recorded.get(key) or _RecordedSettings()).split(call)
        request = {**request, "settings": settings}
        if not settings:
            del request["settings"]
        changed = with_request(call, request)
        changed.unset_settings = unset
        return changed

    def format_1(self, call: Call) -> Call:
        """The call without what format 1 never stored."""
        if call.request.keys().isdisjoint(FORMAT_2_KEYS):
            return call
        return with_request(call, {k: v for k, v in call.request.items() if k not in FORMAT_2_KEYS})


class _RecordedSettings:
    """The settings that a cassette's program chose, and the defaults that its library had for the others."""

    def __init__(self) -> None:
        self._chosen: set[str] = set()
        self._entries: set[str] = set()  # Of the events' `unset`.
        self._valued: set[str] = set()  # The fields whose default was not blank.
        self._last_unset: tuple[str, ...] = ()

    def add(self, event: Event) -> None:
        self._chosen.update(event.head.get("settings") or ())
        if event.unset == self._last_unset:  # Every call of one model lists the same.
            return
        self._last_unset = event.unset
        self._entries.update(event.unset)
        self._valued.update(entry.partition("=")[0] for entry in event.unset if "=" in entry)

    def split(self, call: Call) -> tuple[Json, tuple[str, ...]]:
        """Returns the settings that a call's request holds, and the entries for its event's `unset`."""
        settings, given = {}, call.request.get("settings", {})
        # Most fields are blank now, and had no other default in the recording.
        doubtful = sorted(self._valued.union(given).intersection(call.unset_settings))
        unset = (
            [name for name in call.unset_settings if name not in doubtful]
            if doubtful
            else [*call.unset_settings]
        )
        for name, value in (dict.fromkeys(doubtful) | given).items():
            is_blank = name not in given
            entry = name if is_blank else _entry(name, value)
            if not (is_blank or name in call.default_settings):
                # The program may have begun to pass the value that was the default.
                is_unset = entry in self._entries and name not in self._chosen
            elif name in self._entries or name in self._valued:
                is_unset = entry in self._entries  # If not, the library has changed this default.
            else:
                # A field that the recording's library did not have matches at its default.
                is_unset = is_blank or name not in self._chosen
            if is_unset:
                unset.append(entry)
            else:
                settings[name] = value
        return settings, tuple(sorted(unset))


def _entry(name: str, default: object) -> str:
    """A field with its default, in one word. Only numbers stand in full, since a text may be long or secret."""
    if isinstance(default, int | float):
        return f"{name}={default}".removesuffix(".0")
    return f"{name}=#{digest(canonical(encode(default)), 4).hex()}"


def with_request(call: Call, request: Json) -> Call:
    """What the encoder reads of a call, with another request. The adapter reads its own again, to load the answer."""
    changed = Call(call.kind, call.name, request)
    changed.credentials, changed.constant_messages = call.credentials, call.constant_messages
    changed.unset_settings = call.unset_settings
    return changed
