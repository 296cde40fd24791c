"""Turning the upstreams' addresses in a reply's headers into the proxy's, so that a client stays behind it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from agenttape.protocols.http import address

_ABSOLUTE = re.compile(r"(?i)https?://[^\s<>\"',;]+")
# For the headers that may hold a relative address: where it stands in the value.
_WHOLE = re.compile(r"^\S+")
_RELATIVE = {
    "link": re.compile(r"(?<=<)[^<>]+(?=>)"),
    "refresh": re.compile(r"(?i)(?:(?<=url=)|(?<=url=['\"]))[^\s'\"]+"),
}
_COOKIE_DOMAIN = re.compile(r"(?i); *domain=[^;]*")
_FOR_THE_WHOLE_HOST = re.compile(r"(?i); *path=/ *(?:;|$)")
_COOKIE_PATH = re.compile(r"(?i)(?<=;) *path=([^;]*)")


class Addresses:
    """Rewrites the headers of one upstream's replies.

    `routes` pairs each base URL with the proxy's URL for it. Those of the replying upstream come first.
    `on_escape` is told of a link to the upstream's host that no route covers.
    """

    def __init__(self, routes: Iterable[tuple[str, str]], on_escape: Callable[[str], object]) -> None:
        self._routes = list(routes)
        self._base, self._own = self._routes[0]
        self._on_escape = on_escape

    def header(self, name: str, value: str) -> str:
        """Takes the header's name in lower case. Any header may hold an absolute address."""
        if name == "set-cookie":
            return self._cookie(value)
        places = _WHOLE if name.endswith("location") else _RELATIVE.get(name)
        if places is None:
            return _ABSOLUTE.sub(lambda found: self._proxied(found[0]) or found[0], value)
        return places.sub(lambda found: self._followed(found[0]), value)

    def _followed(self, link: str) -> str:
        base = urlsplit(self._base)
        if link.startswith("//"):
            absolute = f"{base.scheme}:{link}"
        elif link.startswith("/"):
            absolute = f"{base.scheme}://{base.netloc}{link}"
        else:
            absolute = link
        proxied = self._proxied(absolute)
        if proxied is None and any(_is_same_server(link, each) for each, _ in self._routes):
            self._on_escape(link)
        return proxied or link

    def _proxied(self, url: str) -> str | None:
        for base, own in self._routes:
            if _is_same_server(url, base):
                tail = re.sub(r"^[^/]*//[^/?#]*", "", url)
                if (rest := _beneath(tail, urlsplit(base).path)) is not None:
                    return own + rest
        return None

    def _cookie(self, cookie: str) -> str:
        """A client keeps a cookie, and sends it back, only if its domain and path are those that it called."""
        own, base = urlsplit(self._own).path, urlsplit(self._base).path

        def moved(found: re.Match[str]) -> str:
            path = found[1].strip().rstrip("/")
            if (rest := _beneath(path, base)) is not None:
                return f" Path={own}{rest}"
            return f" Path={own}" if _beneath(base, path) is not None else found[0]

        if _FOR_THE_WHOLE_HOST.search(cookie) and not _COOKIE_DOMAIN.search(cookie):
            return cookie
        return _COOKIE_PATH.sub(moved, _COOKIE_DOMAIN.sub("", cookie))


def _beneath(path: str, base: str) -> str | None:
    """What follows `base` in a path, or None if the path lies elsewhere."""
    rest = path[len(base) :]
    return rest if path.startswith(base) and rest[:1] in ("", "/", "?", "#") else None


def _is_same_server(url: str, base: str) -> bool:
    """A service behind a load balancer often gives its own address with `http`, so the scheme may differ."""
    try:
        (host, port), (base_host, base_port) = address(url), address(base)
    except ValueError:
        return False
    return host == base_host and (port == base_port or {port, base_port} == {80, 443})
