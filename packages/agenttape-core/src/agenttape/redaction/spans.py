"""Where the secrets in a text are. Each search starts at a literal clue, so ordinary text costs little."""

from __future__ import annotations

import json
import re
import string
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

from agenttape.redaction import patterns


class Span(NamedTuple):
    start: int
    end: int
    secret: str
    """As the program has it: without the escapes of JSON or of a URL."""
    hunt: bool = True
    """Whether the same text is a secret wherever it stands."""
    quote: str = ""
    """To put around the placeholder, where a number stood."""


# How each shape starts, and the rest of it. A group, where there is one, is the secret.
_SHAPES = [
    (start, re.compile(re.escape(start) + rest, re.ASCII))
    for starts, rest in (
        ("sk-", r"(?=[A-Za-z_-]*+[0-9]|[a-z_-]*+[A-Z]|x{16}|a{16}|(?:ant|proj)-)[\w-]{16,}"),
        ("sk_|rk_", r"(?:live|test)_[A-Za-z0-9]{10,}"),
        ("whsec_", r"[A-Za-z0-9+/=]{10,}"),
        ("gsk_|hf_|r8_|npm_|csk-", r"[A-Za-z0-9]{30,}"),
        ("xai-|pplx-|tvly-", r"(?:[a-z]{3,4}-)?[A-Za-z0-9]{24,}"),
        ("ghp_|gho_|ghu_|ghs_|ghr_", r"[A-Za-z0-9]{20,}"),
        ("github_pat_|glpat-|lsv2_|pcsk_|nvapi-|GOCSPX-|pypi-AgE", r"[\w-]{20,}"),
        ("xoxa-|xoxb-|xoxe-|xoxp-|xoxr-|xoxs-|xapp-", r"[A-Za-z0-9-]{10,}"),
        ("hooks.slack.com/services/", r"([A-Za-z0-9/]{24,})"),
        ("AKIA|ASIA", r"(?<![+/]....)[0-9A-Z]{16}(?![\w+])"),
        ("AIza", r"(?<![+/]....)[\w-]{30,}"),
        ("ya29.", r"[\w.-]{30,}"),
        ("SG.", r"[\w-]{16,}+\.[\w-]{16,}"),
        ("eyJ", r"[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*"),
        (
            "-----BEGIN ",
            r"[A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
            r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{11,40}-----|(?:(?:\s|\\[nr])++[A-Za-z0-9+/=]{16,}+)++)",
        ),
        ("Bearer |bearer ", r"((?=[A-Za-z._~+/-]*+[0-9]|[\w.~+/-]{24})[\w.~+/-]{11,}[\w~+/-]=*)"),
    )
    for start in starts.split("|")
]
# Most starts end in a dash or an underscore, and one search rules all of those out.
_UNDASHED = [(start, shape) for start, shape in _SHAPES if start[-1] not in "-_"]
_DASHED = re.compile(f"[-_](?<={'|'.join({start[-3:] for start, _ in _SHAPES if start[-1] in '-_'})})")
# A key starts a word, or follows an escape such as \n or %20.
_BOUNDARY = re.compile(r"(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?=-----)", re.ASCII)
_SLUG = re.compile(r"(?<=/)(?:(?:[a-z]++|[a-z0-9]{1,4}+)-){3,}+[a-z0-9]{0,15}")
_LOGIN = re.compile(r"://[^\s/:@\"]{0,200}+:(?![$<{%]\D)([^\s/@<\"]{1,200}+)@")

_NAME = string.ascii_letters + string.digits + "_-"
_SEPARATOR = r"(?P<close>\\{0,7}[\"']|\]|%5d)? ?(?P<sign>[:=]|%3d) {0,3}"
_COMMON = (
    r"(?<![\"']key)(?<!(?:max|put|tal|ion|mpt)_token(?=s))"  # Spares a closer look at `key` and `max_tokens`.
)
_QUOTED = re.compile(
    r"""b?(?:"((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'|(\\++")((?:[^"\\\n]|\\++[^"\\\n])*+)\3)"""
)
_NESTED = re.compile(r"\{(?:[^{}]{1,2000}+|\{[^{}]{0,2000}+\}){0,20}+\}|\[[^\[\]{}]{0,2000}+\]")
_NUMBER = re.compile(r"\d++(?=\s*[,}])")
_BARE = re.compile(r"(?:(?!%26)[^\s&#\"'`<>;,(){}\[\]\\])++")
_LINE = re.compile(r"[^\r\n\"'\\]*+")
_CODE = re.compile(r"[A-Za-z_.]+|\$\w+|%s")
_COOKIE = re.compile(r"(?:^|(?<=;)) *+([^=;\s]++)=([^;]*+)")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite", "priority", "version", "comment")


def shapes(text: str) -> Iterator[Span]:
    """The keys that their own form gives away."""
    for start, shape in _SHAPES if _DASHED.search(text) else _UNDASHED:
        at = text.find(start) if start in text else -1
        while at >= 0:
            if found := _BOUNDARY.match(text, at) and shape.match(text, at):
                if not (start == "sk-" and _SLUG.fullmatch(text, at, found.end())):
                    yield Span(*found.span(shape.groups), found[shape.groups])
                at = found.end() - 1
            at = text.find(start, at + 1)


def logins(text: str) -> Iterator[Span]:
    """The passwords in URLs."""
    for found in _LOGIN.finditer(text) if "@" in text else ():
        if not patterns.is_mask(found[1]):
            yield Span(*found.span(1), unquote(found[1]))


def cookies(text: str, start: int = 0) -> Iterator[Span]:
    """The values in a Cookie or Set-Cookie header, which stands at `start` in some text."""
    for found in _COOKIE.finditer(text):
        name, value = found[1], found[2].strip().strip('"')
        if (
            value
            and not patterns.is_mask(value)
            and not (found.start() and name.lower() in _COOKIE_ATTRIBUTES)
        ):
            yield Span(
                start + found.start(2), start + found.end(2), value, patterns.is_secret_cookie(name, value)
            )


def in_field(name: str, value: str, start: int = 0, secret: str | None = None) -> Iterator[Span]:
    """The value of a secret field, less what is only its frame: a scheme, a cookie's name."""
    if patterns.holds_cookies(name) and _COOKIE.match(value):
        yield from cookies(value, start)
        return
    skip = scheme.end() if (scheme := patterns.SCHEME.match(value)) else 0
    if value[skip:].strip() and not patterns.is_mask(value[skip:]):
        yield Span(start + skip, start + len(value), (secret or value)[skip:])


class Fields:
    """Finds fields inside text: JSON, a Python dict, a query, a header or `NAME=value`."""

    def __init__(self, is_secret: Callable[[str, str], bool], own: set[str], exempt: set[str]) -> None:
        self._is_secret, self._own, self._exempt = is_secret, own, exempt
        endings = {*patterns.ENDINGS, *(name.rpartition("_")[2] for name in own)}
        self._clues = [
            (
                ending,
                re.compile(f"{re.escape(ending)}{'' if own else _COMMON}(?P<tail>[a-z]{{0,9}}+){_SEPARATOR}"),
            )
            for ending in sorted(endings)
            if ending
        ]

    def find(self, text: str) -> Iterator[Span]:
        if ":" not in text and "=" not in text:
            return
        lowered = text.lower()
        if len(lowered) != len(text):
            lowered = text.encode("ascii", "replace").decode().lower()
        for ending, clue in self._clues:
            done = 0
            for found in clue.finditer(lowered) if ending in lowered else ():
                if found.start() >= done:
                    spans, done = self._field(text, found)
                    yield from spans

    def _field(self, text: str, found: re.Match[str]) -> tuple[Iterable[Span], int]:
        """The secrets in one field, and how far its value has been read."""
        window = text[max(found.start() - 60, 0) : found.end("tail")]
        before = window.rstrip(_NAME)
        name, at = window[len(before) :] or found[0][: found.end("tail") - found.start()], found.end()
        in_url = before.endswith(("?", "&"))
        if before.endswith("%"):
            name, in_url = name[2:], name[:2].upper() in ("3F", "26")
        elif before.endswith("\\"):
            name = name[1:]
        plain = patterns.plain_name(name)
        own = plain in self._own
        if plain in self._exempt or not (own or in_url or patterns.suspicion(name)):
            return (), 0
        if quoted := _QUOTED.match(text, at):
            group = quoted.lastindex or 0
            if not self._is_secret(name, value := quoted[group]):
                return (), 0
            return in_field(name, value, quoted.start(group), _unescaped(value)), quoted.end()
        if nested := _NESTED.match(text, at):
            # Other suspect names may stand inside, so it does not count as read.
            return self._nested(name, text, *nested.span()), 0
        if (mark := found["close"] or "").endswith(("'", '"')):
            number = _NUMBER.match(text, at) if own or patterns.is_secret_number(name) else None
            return [Span(*number.span(), number[0], quote=mark)] if number else (), 0
        if patterns.holds_cookies(name) and not in_url:
            line = _LINE.match(text, at)
            assert line
            return cookies(line[0], at) if _COOKIE.match(line[0]) else (), line.end()
        scheme = None if in_url else patterns.SCHEME.match(text, at)
        if not (bare := _BARE.match(text, scheme.end() if scheme else at)):
            return (), 0
        value, end = bare[0], bare.end()
        if in_url:
            secret = self._is_secret(name, value := unquote(value)) or patterns.is_secret_parameter(
                name, value
            )
        elif text[end : end + 1] in ("(", "[") or not self._is_secret(name, text[at:end]):
            secret = False
        elif found["sign"] == ":" or text[at - 1] == " ":
            # As likely prose or code as a setting: `password: required`, `api_key = settings.key`.
            value = value.rstrip(".")
            end = bare.start() + len(value)
            secret = own or _is_no_word(value) or (bool(scheme) and len(value) >= 16)
        else:
            secret = own or not _CODE.fullmatch(value) or name.isupper() or text[end : end + 1] == "&"
        if secret and value and not patterns.is_mask(value) and (in_url or not value.startswith("$")):
            return [Span(bare.start(), end, value)], end
        return (), end if end - at > 200 else 0

    def _nested(self, name: str, text: str, start: int, end: int) -> Iterator[Span]:
        """The secrets in a list or a mapping that is a field's value."""
        key = None
        for quoted in _QUOTED.finditer(text, start, end):
            group = quoted.lastindex or 0
            value = quoted[group]
            if text.startswith(":", quoted.end()):
                key = value
            elif (
                self._is_secret(name, value) and _is_no_word(value)
                if key is None
                else patterns.plain_name(key) not in self._exempt
                and patterns.is_secret_entry(name, key, value)
            ):
                yield from in_field("", value, quoted.start(group), _unescaped(value))


def _is_no_word(value: str) -> bool:
    mixed = (
        len(value) >= 6 and re.search(r"\d", value) and re.search(r"[A-Za-z]", value) and "://" not in value
    )
    return bool(mixed) or (patterns.is_opaque(value) and not _CODE.fullmatch(value))


def _unescaped(value: str) -> str:
    try:
        return str(json.loads(f'"{value}"')) if "\\" in value else value
    except ValueError:
        return value


class Known:
    """The secrets seen so far, in each of their spellings."""

    _FEW = 400  # Up to here, searching for each one beats looking up each place in the text.
    _LONG = 200

    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}
        self._spellings: dict[str, list[str]] = {}  # This and the next go by a spelling's first characters.
        self._lengths: dict[str, set[int]] = {}
        self._long: list[str] = []

    def add(self, secret: str) -> None:
        escaped = json.dumps(secret)[1:-1]
        spellings = {
            secret,
            escaped,
            escaped.replace("/", "\\/"),
            json.dumps(escaped)[1:-1],
            repr(secret)[1:-1],
        }
        spellings.add(json.dumps(secret, ensure_ascii=False)[1:-1])
        if secret.isprintable():
            spellings.update(quote(secret, safe) for safe in ("", "/", "/!$&'()*+,:;=@"))
            spellings.update(quote_plus(secret, safe) for safe in ("", "/:,@[]"))
        for spelling in spellings - self.secrets.keys():
            self.secrets[spelling] = secret
            start = spelling[: patterns.SHORTEST]
            self._spellings.setdefault(start, []).append(spelling)
            if len(spelling) > self._LONG:
                self._long.append(spelling)
            else:
                self._lengths.setdefault(start, set()).add(len(spelling))

    def find(self, text: str) -> list[Span]:
        secrets, spans = self.secrets, []
        if len(secrets) <= self._FEW:
            sought = [
                each for start in list(self._spellings) if start in text for each in self._spellings[start]
            ]
        else:
            sought = self._long
            for at in range(len(text)):
                for length in tuple(self._lengths.get(text[at : at + patterns.SHORTEST], ())):
                    if at + length <= len(text) and (secret := secrets.get(text[at : at + length])):
                        spans.append(Span(at, at + length, secret))
        for spelling in sought:
            at = text.find(spelling)
            while at >= 0:
                spans.append(Span(at, at + len(spelling), secrets[spelling]))
                at = text.find(spelling, at + len(spelling))
        return spans


def apart(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with none inside another. Of two that overlap, the second keeps its end."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        reach = kept[-1].end if kept else 0
        if span.end > reach:
            kept.append(span if span.start >= reach else span._replace(start=reach))
    return kept
