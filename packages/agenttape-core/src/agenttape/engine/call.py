"""What an adapter tells the engine about one call."""

from __future__ import annotations

import sys
from collections.abc import Collection, Container, Hashable, Iterable, Mapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.raised import dump_error, load_error
from agenttape.engine.watch import FieldWatch

SDKS = ("openai", "anthropic")
"""The providers whose SDKs' error classes the core can build."""


class RejectedReply(Exception):
    """Raise this `from` an error in `load` that the real client raises for such a reply, such as a validator's.

    The program gets that error, and the tape does not fail.
    """


class Call:
    """One call, and how to translate its outcome. An adapter subclasses this for each of its seams.

    Requests and responses have the shapes in docs/format.md. They may hold any value that the format
    can keep: the engine copies, types and redacts them, and hands back Python values of its own.
    By default it is a tool call that returns or yields Python values.
    """

    provider: str | None = None
    """`"openai"` or `"anthropic"`: whose error classes stand for an injected fault or a bare status."""
    host: str | None = None
    """`host:port` of an `http` or `rpc` call, which `allow_hosts` may free."""
    state: Any = None
    """A mapping or object that the call may change. The changes are recorded, and made again in replay."""
    more_state: Mapping[str, Any] = {}
    """By name, further mappings or objects that the call may change, such as a graph's state."""
    credentials: Iterable[str] = ()
    """Secrets sent outside the request, such as a header's key, to be redacted wherever they turn up."""
    defaults: Json | None = None
    """A tool's default arguments. Passing one and leaving it out are the same call."""
    headers: Mapping[str, str] | None = None
    """All of the request's headers. The engine stores and compares those that `Match` says count."""
    default_settings: Collection[str] = ()
    """The keys of the request's `settings` that are at their default. The engine stores these as `unset`."""
    unset_settings: tuple[str, ...] = ()
    """The object's fields that have no value. Their names are stored, so that a changed default is noticed."""
    constant_messages = False
    """Whether no message of the request is ever changed, so that one which comes again need not be read again."""
    watch: FieldWatch | None = None
    """Set by `add_settings`. It is told when the real call starts and ends."""
    rerun = False
    """The user has marked this tool with `rerun=True`, so its body runs in replay, offline."""
    rerun_by_default = False
    """The framework ships this tool or retriever, and it touches nothing outside the process, so it is rerun."""
    may_rerun = True
    """False for a tool whose body is in another process, where nothing is served. `rerun` passes it over."""
    own_prompts = False
    """On a tool or retriever: the framework writes its model calls from the request alone, so they are no gap."""
    safe_tools: Container[str] = ()
    """On a model call: the tools whose calls the framework answers by itself, or always through a hook."""
    signals: tuple[type[BaseException], ...] = ()
    """Exceptions that only suspend the call, which will be made again. They leave no event."""
    lane: Hashable | None = None
    """For a call from another process: what stands for its task or thread."""
    on_wire = False
    """Whether the call is one HTTP request, which is all that an imported vcrpy cassette knows of."""
    only_if_recorded = False
    """Whether the call is untaped unless the cassette holds it. It suits the replay of a `routine` call."""
    routine = False
    """Whether the call is real in every mode, and leaves an event only if it failed or its waiter gave up on it."""
    patient = False
    """Whether a call that comes before its turn raises `NotYet`, so that it can be begun again later."""

    def __init__(self, kind: str, name: str, request: Json) -> None:
        self.kind = kind
        self.name = name
        self.request = request

    @property
    def holders(self) -> dict[str | None, Any]:
        """Everything that the call may change. `state` has no name."""
        found: dict[str | None, Any] = {} if self.state is None else {None: self.state}
        found.update(self.more_state.items())
        return found

    def hands_on_to(self, call: Call) -> bool:
        """Whether a call in this one's rerun body is the same tool again, as `@agenttape.tool` beneath `@tool` is."""
        return False

    def as_format_1(self) -> Call | None:
        """This call as format 1 recorded it, or None if format 1 let it run untaped.

        Override it where the kind, the name or an old key has changed. The engine drops the new keys itself.
        """
        return self

    def dump(self, result: Any) -> Json:
        """The response that stands for a real result."""
        return {"result": result}

    def load(self, response: Json) -> Any:
        """The result that stands for a response, which may be streamed, typed, or another adapter's."""
        return response["items"] if "items" in response else response.get("result")

    def keep(self, chunk: Any) -> Any:
        """What `dump_stream` needs of a chunk, taken before the program can change it."""
        return chunk

    def dump_stream(self, kept: list[Any]) -> Json:
        """The response that stands for a stream, whole or cut short."""
        return {"items": kept}

    def load_stream(self, response: Json) -> Iterable[Any]:
        """The chunks that stand for a response, which may be unstreamed, typed, or another adapter's."""
        return list(response["items"]) if "items" in response else [response.get("result")]

    def load_partial(self, response: Json) -> Iterable[Any]:
        """As `load_stream`, for a stream that failed or was abandoned: no closing chunks are made up."""
        return self.load_stream(response)

    def dump_unanswered(self) -> Json | None:
        """The response, with only `native`, for a call that was abandoned before any of its answer came."""
        return None

    def load_abandoned(self, response: Json) -> None:
        """Takes the response of an abandoned call before any waiting, during which it may be cancelled again."""

    def entered(self, chunks: Any, real: Any) -> Any:
        """What the `with` block of a context-manager stream gets. It must be read through `chunks`.

        `real` is the framework's own stream object, or None when the call is served.
        """
        return chunks

    def is_whole(self, kept: list[Any]) -> bool:
        """Whether a reader that stopped after these chunks had seen the whole stream."""
        return False

    def network_error(self, fault: str) -> str:
        """The class, as `module:Name`, that stands for an injected `timeout` or `disconnect`."""
        if self.provider in SDKS and self.provider in sys.modules:
            return f"{self.provider}:{'APITimeoutError' if fault == 'timeout' else 'APIConnectionError'}"
        return "TimeoutError" if fault == "timeout" else "ConnectionError"

    def dump_error(self, error: BaseException) -> Json:
        """The `error` that stands for a real exception."""
        return dump_error(error)

    def load_error(self, error: Json) -> BaseException:
        """The exception that stands for an `error`, which may be recorded, typed or an injected fault."""
        return load_error(error, self.provider)
