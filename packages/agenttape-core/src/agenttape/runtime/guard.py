"""The backstop for any call that a hook misses: no connection leaves a replay."""

from __future__ import annotations

import contextlib
import socket
import sys
from typing import Any

from agenttape.config.hosts import Hosts, is_address
from agenttape.errors import NetworkBlockedError
from agenttape.runtime import hints, propagation, scope
from agenttape.runtime.patches import Patches

__tracebackhide__ = True

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
_EVENTS = frozenset(
    (*_SENDING, *_LOOKUPS, "http.client.send", "smtplib.send", "ftplib.sendcmd", "imaplib.send")
)
_armed = False
# What each name was seen to stand for. A connection is made to a number, often in another thread than its lookup.
_addresses: dict[str, set[str]] = {}


def arm() -> None:
    """An audit hook sees every socket, however it is reached. It cannot be removed, so it is added late."""
    global _armed
    if not _armed:
        _armed = True
        sys.addaudithook(_audit)


def install(patches: Patches) -> None:
    patches.wrap(socket, "getaddrinfo", _noting)
    patches.on_undo(_addresses.clear)
    for name in ("connect", "connect_ex"):
        patches.wrap(socket.socket, name, _checking_names)
    patches.when_imported("uvloop", lambda module: patches.wrap(module.Loop, "create_connection", _on_uvloop))


def _noting(getaddrinfo: Any) -> Any:
    def look_up(host: Any, *args: Any, **kwargs: Any) -> Any:
        found = getaddrinfo(host, *args, **kwargs)
        if host:
            _addresses.setdefault(_text(host), set()).update(str(info[4][0]) for info in found)
        return found

    return look_up


def _checking_names(connect: Any) -> Any:
    """Given a name, a socket looks it up before it raises its audit event."""

    def checked(sock: Any, address: Any) -> Any:
        if (
            sock.family in (socket.AF_INET, socket.AF_INET6)
            and isinstance(address, tuple)
            and len(address) > 1
        ):
            _check_lookup(*address[:2])
        return connect(sock, address)

    return checked


def _on_uvloop(connect: Any) -> Any:
    """uvloop connects through libuv, which raises no audit event."""

    def checked(loop: Any, protocol_factory: Any, host: Any = None, port: Any = None, **kwargs: Any) -> Any:
        if host:
            check(_text(host), _port(port))
        return connect(loop, protocol_factory, host, port, **kwargs)

    return checked


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _guarded():
        return
    if event in _LOOKUPS:
        _check_lookup(*args[:2])
        return
    address = args[1] if event in _SENDING else _peer(args[0])
    if isinstance(address, tuple) and isinstance(address[0], str | bytes) and not _in_socketpair():
        check(_text(address[0]), _port(address[1]))


def _check_lookup(host: Any, port: Any = None) -> None:
    if isinstance(host, str | bytes) and (name := _text(host)) and _guarded() and not is_address(name):
        # Looking up this machine's own name sends nothing, and servers do it before they bind.
        if name not in ("localhost", socket.gethostname().lower()):
            check(name, _port(port))
        _addresses.setdefault(name, set())


def _guarded() -> list[scope.ScopedTape]:
    frame = scope.variable.get()
    if frame is None:
        return [tape for tape in scope.candidates() if tape.options.offline and not tape.closed]
    tape, inside = frame.tape, scope.enclosing(frame.inside)
    if (
        tape is None
        or inside
        or not tape.options.offline
        or (tape.closed and not propagation.has_live_workers())
    ):
        return []
    return [tape]


def check(host: str, port: int | None) -> None:
    """Fail the caller's tape if it is a replay that may not reach this host."""
    for tape in _guarded():
        if _allowed(tape.options.allow_hosts, host, port):
            continue
        target = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
        names = [name for name, numbers in list(_addresses.items()) if host in numbers and name != host]
        lines = [
            f"a connection to {target}{f' ({names[-1]})' if names else ''} was blocked while replaying {tape.label}",
            *hints.download(host),
            "Nothing was sent. To record the call, put it in an @agenttape.tool. "
            f"To let it through unrecorded: {tape.options.fixes.allow_host(target)}",
        ]
        raise tape.stick(NetworkBlockedError(tape.redactor.text("\n\n  ".join(lines))))


def _allowed(hosts: Hosts, host: str, port: int | None) -> bool:
    if hosts.allow(host, port):
        return True
    if not (hosts and is_address(host)):
        return False
    names = {
        name
        for name in (*list(_addresses), *hosts.names(port))
        if "*" not in name and hosts.allow(name, port)
    }
    for name in sorted(names, key=lambda name: not _addresses.get(name)):
        if not _addresses.get(name):
            # The program's own lookup was not seen: it came before the tape, or took another way.
            with contextlib.suppress(OSError, UnicodeError):
                _addresses[name] = {str(info[4][0]) for info in socket.getaddrinfo(name, None)}
        if host in _addresses.get(name, ()):
            return True
    return False


def _peer(client: Any) -> Any:
    """Where a standard library client is connected to; the connection may be older than the tape."""
    with contextlib.suppress(AttributeError, OSError):
        return client.sock.getpeername()
    return None


def _in_socketpair() -> bool:
    """On Windows an event loop wakes itself through a loopback connection."""
    if sys.platform != "win32":
        return False
    import traceback

    return any("socketpair" in frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe()))


def _text(host: str | bytes) -> str:
    return (host.decode("ascii", "replace") if isinstance(host, bytes) else str(host)).lower()


def _port(port: Any) -> int | None:
    return int(port) or None if isinstance(port, int | str) and str(port).isdecimal() else None
