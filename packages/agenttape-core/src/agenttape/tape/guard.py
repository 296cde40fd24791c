"""The backstop for any call that a hook misses: no connection leaves a replay."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
import sys
import threading
from typing import TYPE_CHECKING, Any

from agenttape.errors import NetworkBlockedError
from agenttape.tape import hints, scope
from agenttape.tape.patches import Patches

if TYPE_CHECKING:
    from agenttape.tape.tape import Tape

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
_EVENTS = frozenset(
    (*_SENDING, *_LOOKUPS, "http.client.send", "smtplib.send", "ftplib.sendcmd", "imaplib.send")
)
_armed = False
_local = threading.local()


def arm() -> None:
    """An audit hook sees every socket, however it is reached. It cannot be removed, so it is added late."""
    global _armed
    if not _armed:
        _armed = True
        sys.addaudithook(_audit)


def install(patches: Patches) -> None:
    def on_uvloop(module: Any) -> None:
        # uvloop connects through libuv, which raises no audit event.
        def make(connect: Any) -> Any:
            def guarded(loop: Any, factory: Any, host: Any = None, port: Any = None, **kwargs: Any) -> Any:
                if host:
                    check(str(host), _port(port))
                return connect(loop, factory, host, port, **kwargs)

            return guarded

        patches.wrap(module.Loop, "create_connection", make)

    patches.when_imported("uvloop", on_uvloop)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS or getattr(_local, "resolving", False) or not _guarded():
        return
    if event in _LOOKUPS:
        host = args[0].decode() if isinstance(args[0], bytes) else args[0]
        # Looking up a literal or local name sends nothing, and servers do it before they bind.
        if host and not _is_address(host) and host.lower() not in ("localhost", socket.gethostname().lower()):
            check(host, _port(args[1]) if len(args) > 1 else None)
        _local.name = host
        return
    address = args[1] if event in _SENDING else _peer(args[0])
    if isinstance(address, tuple) and isinstance(address[0], str) and not _in_socketpair():
        check(address[0], _port(address[1]))


def _guarded() -> list[Tape]:
    frame = scope.variable.get()
    if frame is None:
        tapes = scope.candidates()
    else:
        tapes = [frame.tape] if frame.tape and frame.inside is None else []
    return [tape for tape in tapes if tape.options.offline and not tape.closed]


def check(host: str, port: int | None) -> None:
    for tape in _guarded():
        hosts = tape.options.allow_hosts
        name = getattr(_local, "name", None)
        known = [name] if name and hosts.allow(name, port) else []
        if hosts.allow(host, port) or any(host in _addresses(each) for each in [*known, *hosts.names(port)]):
            continue
        if name == "localhost" and host in ("127.0.0.1", "::1"):
            host = name
        target = f"[{host}]" if ":" in host else host
        target += f":{port}" if port else ""
        raise tape.stick(
            NetworkBlockedError(
                "\n\n  ".join(
                    [
                        f"a connection to {target} was blocked while replaying {tape.label}",
                        *hints.download(host),
                        "Nothing was sent. To record the call, put it in an @agenttape.tool. "
                        f'To let it through unrecorded: allow_hosts=["{target}"]',
                    ]
                )
            )
        )


def _addresses(name: str) -> set[str]:
    """What an allowed name stands for, since a connection is made to a number."""
    if "*" in name or _is_address(name):
        return set()
    _local.resolving = True
    try:
        return {str(info[4][0]) for info in socket.getaddrinfo(name, None)}
    except OSError:
        return set()
    finally:
        _local.resolving = False


def _peer(client: Any) -> Any:
    """Where a standard library client is connected to; the connection may be older than the tape."""
    with contextlib.suppress(AttributeError, OSError):
        return client.sock.getpeername()
    return None


def _in_socketpair() -> bool:
    """On Windows an event loop wakes itself through a loopback connection."""
    return sys.platform == "win32" and "socketpair" in sys._getframe(2).f_code.co_name


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _port(port: Any) -> int | None:
    return int(port) or None if isinstance(port, int | str) and str(port).isdigit() else None
