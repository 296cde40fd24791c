"""The backends of deepagents. One that keeps its files outside the process is served, as `rpc` events.

Inside a served tool a backend's calls are the tool's own. These events are for the rest: the memory and skills
that middleware loads, and the long results and old messages that it moves to files.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any

from agenttape import adapter
from agenttape.adapter import Call, Json, Needs, Patches, Seams, Subclasses
from agenttape.adapter.kinds import driven, driver_for
from agenttape.adapter.seams import Function
from agenttape_langchain import deep_instructions, memory_stores
from agenttape_langchain.versions import since

_BACKENDS = "deepagents.backends"
_READS = ("download_files", "ls", "ls_info")


def _class_name(backend: Any) -> str | None:
    """The name of one of deepagents' own classes. A user's subclass may do anything, so it has none."""
    cls = type(backend)
    return cls.__name__ if cls.__module__.startswith(f"{_BACKENDS}.") else None


def is_in_memory(backend: Any) -> bool:
    match _class_name(backend):
        case "StateBackend":
            return True
        case "CompositeBackend":
            return all(map(is_in_memory, [backend.default, *backend.routes.values()]))
        case "StoreBackend":
            try:
                return memory_stores.is_in_memory(backend._get_store())
            except (RuntimeError, ValueError):  # It has no store, as its own method is about to say.
                return True
    return False


class _BackendCall(Call):
    """Stands for one operation of a backend."""

    def __init__(
        self, backend: Any, operation: str, arguments: Json, local: Callable[[], Any] | None
    ) -> None:
        """`local` makes the call on this machine's disk, if it only reads."""
        super().__init__("rpc", f"{type(backend).__name__}.{operation}", {"params": arguments})
        self._local = local

    def as_format_1(self) -> None:
        return None

    def load(self, response: Json) -> Any:
        recorded = response.get("result")
        return deep_instructions.checked(self.name, recorded, self._local()) if self._local else recorded


def _describer(operation: str, function: Function) -> Callable[[Any, Any], Call | None]:
    signature = inspect.signature(function)

    def describe(args: Any, kwargs: Any) -> Call | None:
        backend = args[0]
        # A composite only routes to other backends.
        if _class_name(backend) == "CompositeBackend" or is_in_memory(backend):
            return None
        try:
            _, *given = signature.bind(*args, **kwargs).arguments.items()
        except TypeError as error:
            raise adapter.InvalidCall from error

        def local() -> Any:
            with adapter.untaped():
                return getattr(backend, operation)(*args[1:], **kwargs)

        reads_disk = operation in _READS and _class_name(backend) in (
            "FilesystemBackend",
            "LocalShellBackend",
        )
        tape = adapter.current_tape()
        if reads_disk and tape and tape.mode == "script":
            return None
        return _BackendCall(backend, operation, dict(given), local if reads_disk else None)

    return describe


def _operations() -> dict[str, str]:
    """For each public method of the backends' interfaces, its name in sync code."""
    interfaces = [sys.modules[f"{_BACKENDS}.protocol"].SandboxBackendProtocol]
    if sandbox := getattr(sys.modules.get(f"{_BACKENDS}.sandbox"), "BaseSandbox", None):
        interfaces.append(sandbox)
    names = {name for cls in interfaces for name in dir(cls) if not name.startswith("_")}
    return {name: name[1:] if name[0] == "a" and name[1:] in names else name for name in names}


def _hook_class(patches: Patches, base: type, cls: type) -> None:
    if not issubclass(cls, base):
        return
    for name, operation in _operations().items():
        if inspect.isfunction(function := vars(cls).get(name)):
            patches.set(cls, name, driven(function, _describer(operation, function), driver_for(function)))


_INSTALLED = since("deepagents", "0.3")

SEAMS = Seams(
    Needs(f"{_BACKENDS}.store:StoreBackend._get_store", lazy=True, when=_INSTALLED),
    Subclasses(f"{_BACKENDS}.protocol:BackendProtocol", _hook_class, lazy=True, when=_INSTALLED),
)
