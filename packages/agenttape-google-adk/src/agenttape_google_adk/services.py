"""Artifact and memory services: one outside the process is served, and one in memory runs.

Environments, computers and credential services outside the process are reported as gaps.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from google.adk.artifacts.base_artifact_service import ArtifactVersion
from google.adk.artifacts.in_memory_artifact_service import InMemoryArtifactService
from google.adk.events.event import Event
from google.adk.memory.base_memory_service import SearchMemoryResponse
from google.adk.memory.in_memory_memory_service import InMemoryMemoryService
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions.base_session_service import ListSessionsResponse
from google.adk.sessions.session import Session
from google.adk.tools._forwarding_artifact_service import ForwardingArtifactService
from google.genai.types import Part
from pydantic import BaseModel, TypeAdapter

from agenttape import adapter
from agenttape.adapter import BadValue, Call, Effect, Hook, Json, Needs
from agenttape.adapter.drivers import run_apart
from agenttape.adapter.store_calls import StoreCall, without_drawn_id
from agenttape.adapter.stores import StoreUse, class_name, report_unserved, use_store
from agenttape_google_adk.effects import context_of

__tracebackhide__ = True

Function = Callable[..., Any]

_WRITES = {
    "artifact_service": ("save_artifact", "delete_artifact"),
    "memory_service": ("add_session_to_memory", "add_events_to_memory", "add_memory", "delete_memory"),
}
_ARTIFACT_READS = (
    *("load_artifact", "get_artifact_version"),
    *("list_artifact_keys", "list_versions", "list_artifact_versions"),
)
_TYPES: Json = {
    **dict.fromkeys(("create_session", "get_session", "session"), Session),
    **dict.fromkeys(("load_artifact", "artifact"), Part),
    "list_sessions": ListSessionsResponse,
    "search_memory": SearchMemoryResponse,
    "get_artifact_version": ArtifactVersion,
    "list_artifact_versions": list[ArtifactVersion],
    "events": list[Event],
    "memories": list[MemoryEntry],
}
"""The type of what a method returns, or of a parameter."""
_SESSION_KEYS = ("app_name", "user_id", "session_id", "session")
_IN_MEMORY_CREDENTIALS = ("InMemoryCredentialService", "SessionStateCredentialService")


class ServiceCall(StoreCall):
    """Describes a call of a service. The ids and times that ADK draws in every run are not compared."""

    def plain(self, value: Any) -> Any:
        if isinstance(value, Session):
            return self.plain(value.events)
        if isinstance(value, Event):
            parts = (value.content and value.content.parts) or ()
            return {"author": value.author, "text": "".join(part.text or "" for part in parts)}
        if isinstance(value, BaseModel):
            return self.plain(value.model_dump(exclude_defaults=True))
        return super().plain(without_drawn_id(value))

    def dump(self, result: Any) -> Json:
        return {"result": _dump(self.name.rpartition(".")[2], result)}

    def load(self, response: Json) -> Any:
        return _load(self.name.rpartition(".")[2], response.get("result"))


@functools.cache
def _type_of(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(_TYPES[name])


def _dump(name: str, value: Any) -> Any:
    """A method's result or argument as plain data, without the many fields that are at their default."""
    return (
        _type_of(name).dump_python(value, exclude_defaults=True, warnings=False) if name in _TYPES else value
    )


def _load(name: str, value: Any) -> Any:
    return _type_of(name).validate_python(value) if name in _TYPES and value is not None else value


def use_of(service: Any, name: str, method: Function, args: Any, kwargs: Json) -> StoreUse:
    # To the rule for stores, a method's name says whether it writes.
    kind = name.replace("load_", "get_")
    return StoreUse(service, kind, False, method, (service, *args), kwargs, f"{class_name(service)}.{name}")


def _is_in_memory(service: Any) -> bool:
    if type(service) is ForwardingArtifactService:
        return _is_in_memory(service._invocation_context.artifact_service)
    return type(service) in (InMemoryArtifactService, InMemoryMemoryService)


def _serving(name: str, original: Function) -> Function:
    async def serve(service: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (tape := adapter.current_tape()) is None:
            return await original(service, *args, **kwargs)
        use = use_of(service, name, original, args, kwargs)
        if not (_is_in_memory(service) or type(service) is ForwardingArtifactService):
            return await use_store(use, lambda: ServiceCall(use), adapter.acall)
        result = await use.run()
        if name == "search_memory" and tape.mode != "script":
            return await _with_recorded_times(use, result)
        if _is_in_memory(service) and Effect.in_body():
            _note_write(service, name, dict(zip(("session",), args, strict=False)) | kwargs)
        return result

    return serve


async def _with_recorded_times(use: StoreUse, found: SearchMemoryResponse) -> Any:
    """A memory has the id and time of its event, and both reach the model. So only its content is compared."""

    def describe() -> Call:
        call = ServiceCall(use)
        call.request["params"]["found"] = call.plain([each.content for each in found.memories])
        call.may_rerun = False
        return call

    async def real() -> SearchMemoryResponse:
        return found

    return await adapter.acall(describe, real)


def _own_arguments(context: Any) -> Json:
    session = context.session
    return dict(zip(_SESSION_KEYS, (session.app_name, session.user_id, session.id, session), strict=True))


def _service_of(call: Call, method: str) -> Any:
    """The service of a tool's context that has this method, if it is a write."""
    context = context_of(call)
    attribute = next((each for each, methods in _WRITES.items() if method in methods), None)
    return getattr(context._invocation_context, attribute) if context and attribute else None


def _note_write(service: Any, method: str, arguments: Json) -> None:
    """Notes a write to a service in memory. A tool's own session is not named, since its id may be a drawn one."""
    own = [key for key in _SESSION_KEYS if arguments.get(key) is not None]

    def is_for(call: Call, *, own_session: bool) -> bool:
        if _service_of(call, method) is not service:
            return False
        its_own = _own_arguments(context_of(call))
        return all(its_own[key] == arguments[key] for key in own) == own_session

    given = {key: _dump(key, value) for key, value in arguments.items() if value is not None}
    rest = {key: value for key, value in given.items() if key not in own}
    _WRITE.record({"method": method, "own": own, **rest}, to=functools.partial(is_for, own_session=True))
    _WRITE.record({"method": method, "own": [], **given}, to=functools.partial(is_for, own_session=False))


async def _write_again(call: Call, write: Json) -> None:
    method, own = write.pop("method"), write.pop("own")
    if not any(method in methods for methods in _WRITES.values()):
        raise BadValue(f"{method!r} is no write to a service")
    if _is_in_memory(service := _service_of(call, method)):
        given = {key: _load(key, value) for key, value in write.items()}
        await getattr(service, method)(**given, **{key: _own_arguments(context_of(call))[key] for key in own})


_WRITE = Effect("google_adk.write", lambda call, write: run_apart(_write_again(call, write)), _write_again)


def _reporting(original: Function) -> Function:
    async def report(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not (
            class_name(owner) in _IN_MEMORY_CREDENTIALS and type(owner).__module__.startswith("google.adk.")
        ):
            report_unserved(owner)
        return await original(owner, *args, **kwargs)

    return report


_SERVED = {
    "artifacts.base_artifact_service:BaseArtifactService": (*_WRITES["artifact_service"], *_ARTIFACT_READS),
    "memory.base_memory_service:BaseMemoryService": (*_WRITES["memory_service"], "search_memory"),
}
_REPORTED = {
    "auth.credential_service.base_credential_service:BaseCredentialService": (
        "load_credential",
        "save_credential",
    ),
    "environment._base_environment:BaseEnvironment": ("initialize", "execute", "read_file", "write_file"),
    "tools.computer_use.base_computer:BaseComputer": ("initialize",),
}

SEAMS = [
    *(
        Hook(f"google.adk.{base}.{name}", functools.partial(_serving, name), instances=True)
        for base, names in _SERVED.items()
        for name in names
    ),
    *(
        Hook(f"google.adk.{base}.{name}", _reporting, instances=True, lazy=True)
        for base, names in _REPORTED.items()
        for name in names
    ),
    Needs("google.adk.tools._forwarding_artifact_service:ForwardingArtifactService._invocation_context"),
]
