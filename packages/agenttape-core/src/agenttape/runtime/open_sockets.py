"""Sends on a connection that is open already. They raise no audit event, and it may be older than the tape."""

from __future__ import annotations

import contextlib
import gc
import socket
import sys
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

from agenttape.runtime import callers, scope
from agenttape.runtime.patches import Patches

__tracebackhide__ = True

# These end a TLS session, and carry nothing of the program's.
_GOODBYES = ("_do_shutdown", "unwrap")

_accepted: weakref.WeakKeyDictionary[socket.socket, bool] = weakref.WeakKeyDictionary()


def install(patches: Patches, is_free: Callable[[Any], bool], check: Callable[[Any], None]) -> None:
    """Has `check` judge each peer to which the program sends as a client, unless that peer `is_free`."""
    if sys.platform == "win32":
        return  # There an event loop wakes itself through a loopback connection.

    def checking(send: Any) -> Any:
        def checked(sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
            # Older threads and tasks keep their connections: they are debuggers, servers and keep-alive pings.
            frame = scope.variable.get()
            if frame and frame.tape and not scope.enclosing(frame.inside):
                address = peer(sock)
                if address and not is_free(address) and not _is_accepted(sock) and not _is_housekeeping():
                    check(address)
            return send(sock, *args, **kwargs)

        return checked

    def on_ssl(ssl: ModuleType) -> None:
        for name in ("send", "write"):
            patches.wrap(ssl.SSLSocket, name, checking)

    patches.wrap(socket.socket, "accept", _noting_accepted)
    for name in ("send", "sendall", "sendmsg", "sendfile"):
        patches.wrap(socket.socket, name, checking)
    patches.when_imported("ssl", on_ssl)


def peer(sock: Any) -> Any:
    """The address that a socket is connected to. It is empty for a socket pair, and None if there is none."""
    with contextlib.suppress(AttributeError, OSError):
        return sock.getpeername()
    return None


def _noting_accepted(accept: Any) -> Any:
    def noted(listener: socket.socket) -> Any:
        connection, address = accept(listener)
        _accepted[connection] = True
        return connection, address

    return noted


def _is_accepted(sock: socket.socket) -> bool:
    """Whether this is a server's end of a connection. Answering a client is no way out."""
    if sock not in _accepted:
        # An accepted socket inherits this option, which most servers set and clients have no use for.
        _accepted[sock] = bool(sock.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)) or _has_listener(sock)
    return _accepted[sock]


def _has_listener(sock: socket.socket) -> bool:
    own = _port_or_path(sock)
    for other in gc.get_objects():
        if issubclass(type(other), socket.socket) and other is not sock and other.family == sock.family:
            with contextlib.suppress(OSError):
                if other.type == sock.type and _port_or_path(other) == own and peer(other) is None:
                    return bool(own)
    return False


def _port_or_path(sock: socket.socket) -> Any:
    address = sock.getsockname()
    return address[1] if isinstance(address, tuple) else address


def _is_housekeeping() -> bool:
    """Whether an event loop is flushing what it was given earlier, or a TLS session is being ended."""
    for frame in callers.standard_library():
        if callers.module_of(frame) == "asyncio.events" or frame.f_code.co_name in _GOODBYES:
            return True
    return any(
        frame.f_code.co_name == "unwrap" and callers.module_of(frame).startswith("anyio.")
        for frame in callers.frames()
    )
