"""The named upstreams: where each is now, and under which URL its events stand in the cassette."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from agenttape.cassette.event import Event, Json
from agenttape.errors import UsageError
from agenttape.protocols.http import dump_url

_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_LOOPBACK = re.compile(r"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?=/|$)")
_USUAL = ("openai", "anthropic")


@dataclass
class Upstream:
    """A service that the gateway offers under `/name`."""

    name: str
    url: str | None
    """Where live calls go."""
    recorded_as: str | None = None
    """The base of its events' URLs, once that is known. It differs if a local server has moved."""
    noted: bool = False

    @property
    def variable(self) -> str:
        """How its environment variables begin."""
        return self.name.upper().replace("-", "_")

    def note(self, response: Json) -> Json:
        """The first response of an upstream names it, so that replay needs no URL."""
        if self.noted or not self.recorded_as:
            return response
        self.noted = True
        return {**response, "native": {**response.get("native", {}), "proxy": {self.name: self.recorded_as}}}


def is_local(url: str) -> bool:
    return bool(_LOOPBACK.match(url))


def parse_upstreams(flags: Iterable[str]) -> list[Upstream]:
    found: dict[str, Upstream] = {}
    for flag in flags:
        name, equals, url = flag.partition("=")
        if not _NAME.fullmatch(name):
            raise UsageError(
                "--upstream takes NAME=URL, where NAME is a letter and then letters, digits, _ or -"
            )
        upstream = Upstream(name, _checked(name, url) if equals and url else None)
        if found.setdefault(upstream.variable, upstream) is not upstream:
            raise UsageError(f"--upstream {name} is given twice")
    return list(found.values())


def _checked(name: str, url: str) -> str:
    try:
        parts = urlsplit(url)
        passed = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        passed = False
    if not passed or re.search(r"\s", url):
        raise UsageError(f"--upstream {name} needs a URL such as https://host/v1")
    if parts.query or parts.fragment or "@" in parts.netloc:
        raise UsageError(
            f"the URL of --upstream {name} cannot have a login or a query: let the client send those"
        )
    return dump_url(url).rstrip("/")


class Upstreams:
    """With none given, they are OpenAI, Anthropic, Google's if the cassette has its replies, and those it names."""

    def __init__(self, given: list[Upstream], recorded: Iterable[Event]) -> None:
        self._urls: set[str] = set()
        notes: dict[str, str] = {}
        usual = list(_USUAL)
        for event in recorded:
            if event.kind == "llm" and "gemini" not in usual and _is_from_gemini(event):
                usual += ["gemini", "vertex"]
            if event.kind in ("http", "rpc") and isinstance(url := event.head.get("url"), str):
                self._urls.add(url.partition("?")[0])
                native = event.response.get("native") if event.response else None
                note = native.get("proxy") if isinstance(native, dict) else None
                notes |= note if isinstance(note, dict) else {}
        notes = {name: url for name, url in notes.items() if _NAME.fullmatch(name) and isinstance(url, str)}
        self.named = {each.name: each for each in given or (Upstream(n, None) for n in (*usual, *notes))}
        for each in self.named.values():
            if each.name in notes and _could_be(each, notes[each.name]):
                each.recorded_as, each.noted = notes[each.name], True
            elif each.url and not (self._urls and is_local(each.url) and not self._has(each.url)):
                each.recorded_as = each.url
        self._unknown: set[tuple[str, str]] = set()

    def _has(self, base: str) -> bool:
        return any(url == base or url.startswith(f"{base}/") for url in self._urls)

    def base(self, upstream: Upstream, path: str) -> str:
        """The base URL under which a request to this path is looked up and recorded."""
        if upstream.recorded_as is None and (upstream.name, path) not in self._unknown:
            upstream.recorded_as = self._infer(upstream, path)
            self._unknown.add((upstream.name, path))
        # Some clients of Anthropic's API have the /v1 in their base URL.
        unknown = f"http://{upstream.name}/v1" if path == "/messages" else f"http://{upstream.name}"
        return upstream.recorded_as or upstream.url or unknown

    def _infer(self, upstream: Upstream, path: str) -> str | None:
        """For a cassette that was typed or recorded in-process: the base that gives this path a recording."""
        ending = dump_url(f"http://host{path}").removeprefix("http://host") if path else ""
        bases = {url.removesuffix(ending).rstrip("/") for url in self._urls if url.endswith(ending)}
        bases -= {each.recorded_as for each in self.named.values()}
        fitting = sorted(base for base in bases if "://" in base and _could_be(upstream, base))
        # Of /items and /v2/items, the path /items means the first.
        fitting = [base for base in fitting if not any(base.startswith(f"{other}/") for other in fitting)]
        fitting = [base for base in fitting if upstream.name.lower() in base] or fitting
        if len(fitting) > 1:
            raise UsageError(
                f"the upstream {upstream.name} could be any of {', '.join(fitting)} in the cassette. "
                f"Nothing was sent. Say which: --upstream {upstream.name}={fitting[0]}"
            )
        return fitting[0] if fitting else None


def _is_from_gemini(event: Event) -> bool:
    native = event.outcome.get("native")
    return "gemini" in event.name or (isinstance(native, dict) and "gemini" in native)


def _could_be(upstream: Upstream, base: str) -> bool:
    """A local server is the same one on another port."""
    return upstream.url is None or _LOOPBACK.sub("", upstream.url) == _LOOPBACK.sub("", base)
