"""The backstop for any call that a hook misses: no connection leaves a replay, and a recording reports one."""

from __future__ import annotations

import contextlib
import socket
import sys
from types import ModuleType
from typing import Any, Protocol

from agenttape.config.hosts import Hosts, is_address
from agenttape.errors import NetworkBlockedError
from agenttape.runtime import callers, hints, open_sockets, processes, scope, uvloop_guard
from agenttape.runtime.patches import Patches

__tracebackhide__ = True

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
_CLIENTS = (
    "http.client.send",
    "smtplib.send",
    "ftplib.sendcmd",
    "imaplib.send",
    "poplib.putline",
    "nntplib.putline",
    "telnetlib.Telnet.write",
)
_EVENTS = frozenset((*_SENDING, *_LOOKUPS, *_CLIENTS, *processes.EVENTS))
_armed = False
# What each name was seen to stand for. A connection is made to a number, often in another thread than its lookup.
_addresses: dict[str, set[str]] = {}


class WholeRun(Protocol):
    """The guard on a whole test run, which judges the connections that belong to no tape."""

    @property
    def hosts(self) -> Hosts | None:
        """The hosts that may be reached at this moment. None stands for all."""

    def block(self, what: str, target: str, advice: list[str]) -> Exception:
        """Notes a blocked connection, and returns the error to raise."""


whole_run: WholeRun | None = None


def arm() -> None:
    """An audit hook sees every socket, however it is reached. It cannot be removed, so it is added late."""
    global _armed
    if not _armed:
        _armed = True
        sys.addaudithook(_audit)


def install(patches: Patches) -> None:
    hook_new_connections(patches)
    open_sockets.install(patches, _is_free, _check_address)


def hook_new_connections(patches: Patches) -> None:
    """Hooks the lookups and connections that raise no audit event, or raise it too late."""

    def on_uvloop(module: ModuleType) -> None:
        uvloop_guard.install(
            patches,
            module.Loop,
            address=_check_address,
            lookup=lambda address: _check_lookup(*address),
            process=lambda program: processes.started(_tapes(), program),
        )

    patches.wrap(socket, "getaddrinfo", _noting)
    patches.on_reset(_forget_addresses)
    for name in ("connect", "connect_ex"):
        patches.wrap(socket.socket, name, _checking_names)
    patches.when_imported("uvloop", on_uvloop)


def _forget_addresses() -> None:
    if whole_run is None:
        _addresses.clear()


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


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _is_on():
        return
    if event in processes.EVENTS:
        processes.on_event(_tapes(), event, args)
    elif event in _LOOKUPS:
        _check_lookup(*args[:2])
    elif not _in_socketpair():
        _check_address(args[1] if event in _SENDING else open_sockets.peer(getattr(args[0], "sock", None)))


def _check_address(address: Any) -> None:
    """Judges the address of a socket of any family."""
    if isinstance(address, tuple):
        if len(address) > 1 and isinstance(address[0], str | bytes):
            check(_text(address[0]), _port(address[1]))
    elif address and not callers.is_a_developer_tool():
        processes.connected(_tapes(), address)


def _is_free(address: Any) -> bool:
    """Whether the caller's tapes plainly have nothing against an address."""
    if not isinstance(address, tuple):
        return not any(tape.options.offline for tape in _tapes())
    return all(tape.options.allow_hosts.allow(_text(address[0]), _port(address[1])) for tape in _tapes())


def _check_lookup(host: Any, port: Any = None) -> None:
    if isinstance(host, str | bytes) and (name := _text(host)) and _is_on() and not is_address(name):
        # Looking up this machine's own name sends nothing, and servers do it before they bind.
        if name not in ("localhost", socket.gethostname().lower()):
            check(name, _port(port))
        _addresses.setdefault(name, set())


def _is_on() -> bool:
    return whole_run is not None or bool(_tapes())


def _tapes() -> list[scope.ScopedTape]:
    """The tapes that answer for what the caller does. None does inside a real call, which replay never enters."""
    frame = scope.variable.get()
    if frame and scope.enclosing(frame.inside):
        return []
    return [tape for tape in scope.possible_tapes() if tape.mode != "passthrough"]


def check(host: str, port: int | None) -> None:
    """Blocks a connection that a replay may not make. A recording reports it, since its replay will fail."""
    tapes = [tape for tape in _tapes() if not _allowed(tape.options.allow_hosts, host, port)]
    run = _run_against(host, port)
    if not (tapes or run) or callers.is_a_developer_tool():
        return
    names = [name for name, numbers in list(_addresses.items()) if host in numbers and name != host]
    target = _target(host, port)
    what = f"a connection to {target}{f' ({names[-1]})' if names else ''}"
    if run:
        raise run.block(f"{what}{callers.place()}", target, hints.cause(host))
    for tape in tapes:
        if tape.options.offline:
            raise _blocked(tape, what, target, hints.cause(host))
    if len(tapes) > 1:
        scope.report_stray_call(tapes)
    else:
        # A name outlasts its addresses, and makes one gap of a lookup and the connection that follows it.
        _report_unrecorded(tapes[0], _target(names[-1], port) if names else target, hints.cause(host))


def _run_against(host: str, port: int | None) -> WholeRun | None:
    """The guard on the whole run, if the connection is for it to judge and it does not allow it."""
    run, frame = whole_run, scope.variable.get()
    if run is None or run.hosts is None or scope.possible_tapes():
        return None
    if frame and frame.tape and not frame.tape.passive and scope.enclosing(frame.inside):
        return None
    # Code that is kept off the open tapes, such as a recording proxy's, has the freedom that they have.
    if any(
        not each.options.offline or _allowed(each.options.allow_hosts, host, port) for each in scope.ambient
    ):
        return None
    return None if _allowed(run.hosts, host, port) else run


def _blocked(tape: scope.ScopedTape, what: str, target: str, advice: list[str]) -> Exception:
    lines = [
        f"{what} was blocked while replaying {tape.label}",
        *advice,
        f"Nothing was sent. To record the call, put it in an @agenttape.tool. {_how_to_allow(tape, target)}",
    ]
    return tape.stick(NetworkBlockedError(tape.redactor.text("\n\n  ".join(lines))))


def _report_unrecorded(tape: scope.ScopedTape, target: str, advice: list[str]) -> None:
    tape.report_gap(
        "unrecorded_connection",
        target,
        f"a connection to {target}{callers.place()} is in no event, so the replay will block it",
        *advice,
        "To record the call, put it in an @agenttape.tool and record again.",
        _how_to_allow(tape, target),
    )


def _how_to_allow(tape: scope.ScopedTape, target: str) -> str:
    options = tape.options
    return f"To let it through unrecorded: {options.fixes.allow_host(*options.allow_hosts.texts, target)}"


def _target(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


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


def _in_socketpair() -> bool:
    """On Windows an event loop wakes itself through a loopback connection."""
    return sys.platform == "win32" and any("socketpair" in frame.f_code.co_name for frame in callers.frames())


def _text(host: str | bytes) -> str:
    return (host.decode("ascii", "replace") if isinstance(host, bytes) else str(host)).lower()


def _port(port: Any) -> int | None:
    return int(port) or None if isinstance(port, int | str) and str(port).isdecimal() else None
