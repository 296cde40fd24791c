"""`allow_hosts`: the hosts that plain HTTP and sockets may reach, unrecorded."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from agenttape.errors import UsageError

# A URL with no path is an obvious way to write a host.
_ENTRY = re.compile(
    r"(?:[a-z][\w+]*://)?(?:\[(?P<v6>[\w:.%]+)\]|(?P<name>[\w.*-]+))(?::(?P<port>\d{1,5}))?/?"
)
_LOCAL = ("localhost", "127.0.0.1", "::1")


def parse_host(text: str) -> tuple[str, int | None] | None:
    if text.count(":") > 1 and is_address(text):
        return _plain(text), None
    found = _ENTRY.fullmatch(text.strip().lower())
    if not found or int(found["port"] or 0) > 65_535 or (found["v6"] and not is_address(found["v6"])):
        return None
    return _plain(found["v6"] or found["name"]), int(found["port"]) if found["port"] else None


def is_address(host: str) -> bool:
    import ipaddress

    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _plain(host: str) -> str:
    """One spelling for each name and address."""
    host = host.lower().rstrip(".")
    with contextlib.suppress(ValueError):
        if ":" in host:
            import ipaddress

            address = ipaddress.IPv6Address(host.partition("%")[0])
            return str(address.ipv4_mapped or address)
        return host if host.isascii() else host.encode("idna").decode()
    return host


class Hosts:
    """The parsed entries of `allow_hosts`."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.texts = list(entries)
        """The entries as they were written."""
        self._entries = []
        for entry in self.texts:
            if not (isinstance(entry, str) and (parsed := parse_host(entry))):
                raise UsageError(f'allow_hosts takes "host" or "host:port", not {entry!r}')
            self._entries.append(parsed)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def names(self, port: int | None) -> list[str]:
        """The hosts that may be reached on this port; with no port, on any."""
        return [name for name, allowed in self._entries if port is None or allowed in (None, port)]

    def allow(self, host: str, port: int | None) -> bool:
        if not self._entries:
            return False
        host = _plain(host)
        return any(
            fnmatchcase(host, name) or (host in _LOCAL and name in _LOCAL) for name in self.names(port)
        )
