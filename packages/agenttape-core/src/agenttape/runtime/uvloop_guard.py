"""uvloop's ways out. They go through libuv, which raises no audit event."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agenttape.runtime import open_sockets, processes
from agenttape.runtime.patches import Patches

__tracebackhide__ = True

Check = Callable[[Any], None]


def install(patches: Patches, loop: type, *, address: Check, lookup: Check, process: Check) -> None:
    """Has each address, looked-up name and program judged before uvloop gets it."""

    def connection(protocol_factory: Any, host: Any = None, port: Any = None, **_: Any) -> None:
        if host:
            address((host, port))

    def unix_connection(protocol_factory: Any, path: Any = None, **_: Any) -> None:
        if path:
            address(path)

    def getaddrinfo(host: Any, port: Any, **_: Any) -> None:
        lookup((host, port))

    def subprocess_exec(protocol_factory: Any, program: Any, *_: Any, **options: Any) -> None:
        process(options.get("executable") or program)

    def subprocess_shell(protocol_factory: Any, cmd: Any, **_: Any) -> None:
        process(processes.program_of_shell(cmd))

    def datagrams(create: Any) -> Any:
        async def checked(
            self: Any, protocol_factory: Any, local_addr: Any = None, remote_addr: Any = None, **options: Any
        ) -> Any:
            if remote_addr:
                address(remote_addr)
            _, relay = await create(
                self, lambda: _DatagramRelay(protocol_factory(), address), local_addr, remote_addr, **options
            )
            return relay.transport, relay.protocol

        return checked

    patches.wrap(loop, "create_datagram_endpoint", datagrams)
    patches.wrap(loop, "create_connection", _after(connection))
    patches.wrap(loop, "create_unix_connection", _after(unix_connection))
    patches.wrap(loop, "getaddrinfo", _after(getaddrinfo))
    patches.wrap(loop, "subprocess_exec", _after(subprocess_exec))
    patches.wrap(loop, "subprocess_shell", _after(subprocess_shell))


def _after(check: Callable[..., None]) -> Callable[[Any], Any]:
    """Makes a wrapper that hands a method's arguments to `check` first."""

    def make(method: Any) -> Any:
        def checked(loop: Any, *args: Any, **kwargs: Any) -> Any:
            check(*args, **kwargs)
            return method(loop, *args, **kwargs)

        return checked

    return make


class _CheckedTransport:
    """Stands for a datagram transport, whose `sendto` takes any address and cannot be patched."""

    def __init__(self, transport: Any, check: Check) -> None:
        self._transport, self._check = transport, check

    def sendto(self, data: Any, addr: Any = None) -> None:
        self._check(addr or open_sockets.peer(self._transport.get_extra_info("socket")))
        self._transport.sendto(data, addr)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class _DatagramRelay:
    """Stands for the program's protocol, in order to give it the checked transport."""

    def __init__(self, protocol: Any, check: Check) -> None:
        self.protocol, self._check = protocol, check

    def connection_made(self, transport: Any) -> None:
        self.transport = _CheckedTransport(transport, self._check)
        self.protocol.connection_made(self.transport)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.protocol, name)
