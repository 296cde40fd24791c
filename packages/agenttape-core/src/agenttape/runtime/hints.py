"""Sentences for misses whose cause lies outside the call itself."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any

from agenttape.cassette.event import Event
from agenttape.config.fixes import Fixes
from agenttape.config.options import Options
from agenttape.errors import TapeError
from agenttape.protocols.telemetry import is_trace_upload
from agenttape.runtime import callers, scope
from agenttape.runtime.patches import Patches

_DOWNLOADS = re.compile(
    r"openaipublic\.blob\.core\.windows\.net|\.tiktoken\b|huggingface\.co|\bhf\.co\b|nltk_data"
    r"|/resolve/[^/]+/|/api/models/|/(?:vocab\.bpe|encoder\.json|tokenizer\.json)\b"
)
_LOOPBACK = re.compile(r"\w+://((?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?)(?=/|$)")
_APP_SERVERS = ("uvicorn", "gunicorn", "hypercorn", "granian", "daphne", "waitress", "werkzeug", "wsgiserver")
IN_ANOTHER_PROCESS = (
    "If it runs in another process, this tape cannot reach it: start it with `agenttape exec CASSETTE -- COMMAND`, "
    "and give the test no tape."
)
_DOWNLOADERS = ("tiktoken", "huggingface_hub", "nltk", "transformers", "tokenizers")
_SIGN_IN = ("google.auth._default", "google.auth.compute_engine.", "google.oauth2.")


def install(patches: Patches) -> None:
    """tenacity drops each attempt's error before the next attempt, so it is kept for `earlier_failure`."""

    def keeping(prepare: Any) -> Any:
        def keep(state: Any) -> Any:
            if state.outcome is not None and state.outcome.failed:
                state._agenttape_error = state.outcome.exception()
            return prepare(state)

        return keep

    def on_tenacity(module: Any) -> None:
        # A hint is not worth failing a tape for.
        if hasattr(getattr(module, "RetryCallState", None), "prepare_for_next_attempt"):
            patches.wrap(module.RetryCallState, "prepare_for_next_attempt", keeping)

    patches.when_imported("tenacity", on_tenacity)


def about(event: Event, fixes: Fixes) -> list[str]:
    url = str(event.head.get("url", "")) if event.kind in ("http", "rpc") else ""
    host = re.match(r"\w+://(?:[^/@]*@)?([^/?#]+)", url)
    if not host:
        return []
    return [
        *cause(url),
        *upload(str(event.head.get("method")), url),
        f"To let this host through unrecorded: {fixes.allow_host(host[1])}",
    ]


def moved_port(event: Event, recorded: Iterable[Event], options: Options) -> list[str]:
    """A server that a test starts gets another port in each run, so allowing that one port would not help."""
    now = _LOOPBACK.match(str(event.head.get("url", "")))
    if not now:
        return []
    before = {local[1] for each in recorded if (local := _LOOPBACK.match(str(each.head.get("url", ""))))}
    if not before or now[1] in before:
        return []
    return [
        f"If {now[1]} is the app under test, serving its reply would test nothing.",
        *own_app(now[1], options),
    ]


def own_app(address: str, options: Options) -> list[str]:
    """Says how to test a local server's own code."""
    allow = options.fixes.allow_host(*options.allow_hosts.texts, re.sub(r":\d+$", "", address))
    return [f"If it runs in this process, record again with {allow}.", IN_ANOTHER_PROCESS]


def is_local(address: str) -> bool:
    return bool(_LOOPBACK.match(f"http://{address}"))


def local_app(event: Event) -> str | None:
    """The address of the local Python web app that answered a request, if one did."""
    local = _LOOPBACK.match(str(event.head.get("url", ""))) if event.kind == "http" else None
    headers = event.outcome.get("headers") if local else None
    server = str(headers.get("server", "")).lower() if isinstance(headers, dict) else ""
    return local[1] if local and server.startswith(_APP_SERVERS) else None


def cause(address: str) -> list[str]:
    """Explains a connection that a library makes for itself."""
    return [*download(address), *_sign_in()]


def _sign_in() -> list[str]:
    if not any(str(frame.f_globals.get("__name__")).startswith(_SIGN_IN) for frame in callers.frames()):
        return []
    return [
        "This is a sign-in to Google Cloud, which differs in each run. Give the client a token that you fetched "
        'before the tape opened, or in replay a made-up one: google.oauth2.credentials.Credentials("made-up").'
    ]


def upload(method: str, url: str) -> list[str]:
    """Says so if a request uploads traces or error reports."""
    if not is_trace_upload(method, url):
        return []
    return [
        "This is an upload of traces or errors, which has new times and ids in each run, so no replay matches it. "
        "Switch that library off in tests, or add its host to allow_hosts, and record again."
    ]


def download(address: str) -> list[str]:
    """Says so if the address, or the code that asks for it, shows a tokenizer or model being fetched."""
    packages = (str(frame.f_globals.get("__name__")).partition(".")[0] for frame in callers.frames())
    library = next((package for package in packages if package in _DOWNLOADERS), None)
    if not (library or _DOWNLOADS.search(address)):
        return []
    return [
        f"This is a tokenizer or model download{f' by {library}' if library else ''}, which a warm cache hides. "
        "Fetch it before the tape opens, keep its cache (TIKTOKEN_CACHE_DIR, HF_HOME, NLTK_DATA), "
        "or add its host to allow_hosts."
    ]


def own_server(played: list[Event], unplayed: list[Event], options: Options) -> str | None:
    """A served request to the program's own server leaves all that the server did unplayed."""
    first = unplayed[0]
    for event in reversed(played):
        local = _LOOPBACK.match(str(event.head.get("url", ""))) if event.kind in ("http", "rpc") else None
        if local and event.seq < first.seq and not str(first.head.get("url", "")).startswith(local[0]):
            allow = options.fixes.allow_host(*options.allow_hosts.texts, local[1])
            return (
                f"If {local[1]} is a server in this process, such as uvicorn in a thread, its reply was served "
                f"and its code never ran. To run it, record again with {allow}."
            )
    return None


def reopened_thread() -> list[str]:
    """A frozen UUID as `thread_id` names the very thread that the recording left in a checkpointer."""
    langgraph = sys.modules.get("langchain_core.runnables.config")
    config = langgraph.var_child_runnable_config.get() if langgraph else None
    configurable = (config or {}).get("configurable", {})
    saver, draws = type(configurable.get("__pregel_checkpointer")).__name__, scope.draws()
    thread = str(configurable.get("thread_id"))
    if saver in ("NoneType", "InMemorySaver", "MemorySaver") or not (draws and draws.holds_uuid(thread)):
        return []
    return [
        f"The thread_id {thread} is a replayed UUID, so it reopened the recorded thread if {saver} still holds it. "
        'Give each run an empty checkpointer, such as a file under tmp_path, or pass freeze={"time", "random"}.'
    ]


def cached(event: Event, fixes: Fixes) -> list[str]:
    if event.kind == "llm":
        return []
    return [
        "If the program caches this call, another test may have recorded it: clear the cache between tests, "
        f"or share one cassette with {fixes.match('unplayed', 'allow')}."
    ]


def earlier_failure() -> list[str]:
    """A retry buries the error that caused it. Retry loops keep that error in a local variable."""
    errors = [
        sys.exception(),
        *(_error_in(value) for frame in list(callers.frames())[:80] for value in _locals(frame)),
    ]
    error = next(
        (each for each in errors if isinstance(each, Exception) and not isinstance(each, TapeError)), None
    )
    if error is None:
        return []
    return [f"This may be a retry after {type(error).__name__}: {' '.join(str(error).split())[:200]}"]


def _locals(frame: FrameType) -> list[Any]:
    own = str(frame.f_globals.get("__name__")).startswith(("agenttape.", "_pytest", "pluggy"))
    return [] if own or frame.f_locals is frame.f_globals else list(frame.f_locals.values())


def _error_in(value: Any) -> Any:
    """The value if it is an error, or the last error of a list or of tenacity's retry state."""
    if type(value) is list and value:
        value = value[-1]
    if type(value).__name__ == "AttemptManager":
        value = getattr(value, "retry_state", None)
    if type(value).__name__ == "RetryCallState":
        return getattr(value, "_agenttape_error", None)
    return value if issubclass(type(value), Exception) else None
