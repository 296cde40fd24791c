"""`allow_hosts`: the hosts that plain HTTP and sockets may reach, unrecorded."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from agenttape.errors import UsageError

_ENTRY = re.compile(
    r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[\w.*-]+))(?::(?P<port>\d{1,5}))?|(?P<bare>[0-9a-f:]+)"
)
_LOCAL = ("localhost", "127.0.0.1", "::1")


def parse_host(text: str) -> tuple[str, int | None] | None:
    if found := _ENTRY.fullmatch(text.lower()):
        return found["v6"] or found["name"] or found["bare"], int(found["port"]) if found["port"] else None
    return None


class Hosts:
    def __init__(self, entries: Iterable[str] = ()) -> None:
        self._entries = []
        for entry in entries:
            if not (isinstance(entry, str) and (parsed := parse_host(entry))):
                raise UsageError(f'allow_hosts takes "host" or "host:port", not {entry!r}')
            self._entries.append(parsed)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def names(self, port: int | None) -> list[str]:
        """The hosts that may be reached on this port; with no port, on any."""
        return [name for name, allowed in self._entries if port is None or allowed in (None, port)]

    def allow(self, host: str, port: int | None) -> bool:
        host = host.lower().rstrip(".")
        return any(
            fnmatchcase(host, name) or (host in _LOCAL and name in _LOCAL) for name in self.names(port)
        )
