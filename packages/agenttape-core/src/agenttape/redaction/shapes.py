"""The secrets that their own form gives away: the keys of well-known services, and a URL's login."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from agenttape.redaction import appearance
from agenttape.redaction.spans import Span

_Shape = tuple[str, str]

# How each shape starts, and the rest of it. A group, where there is one, is the secret.
_SHAPES = [
    (start, rest)
    for starts, rest in (
        ("sk-", r"(?=[A-Za-z_-]*+[0-9]|[a-z_-]*+[A-Z]|x{16}|a{16}|(?:ant|proj)-)[\w-]{16,}"),
        ("sk_|rk_", r"(?:live|test)_[A-Za-z0-9]{10,}"),
        ("whsec_", r"[A-Za-z0-9+/=]{10,}"),
        ("gsk_|hf_|r8_|npm_|csk-|shpat_|shpss_|dop_v1_|lin_api_|ntn_|sbp_", r"[A-Za-z0-9]{30,}"),
        ("xai-|pplx-|tvly-", r"(?:[a-z]{3,4}-)?[A-Za-z0-9]{24,}"),
        ("ghp_|gho_|ghu_|ghs_|ghr_", r"[A-Za-z0-9]{20,}"),
        ("github_pat_|glpat-|lsv2_|pcsk_|nvapi-|GOCSPX-|pypi-AgE", r"[\w-]{20,}"),
        ("xoxa-|xoxb-|xoxe-|xoxp-|xoxr-|xoxs-|xapp-", r"[A-Za-z0-9-]{10,}"),
        ("hooks.slack.com/services/", r"([A-Za-z0-9/]{24,})"),
        ("AKIA|ASIA", r"(?<![+/]....)[0-9A-Z]{16}(?![\w+])"),
        ("AWS4-", r"[\w-]{8,24}+ Credential=.{1,2000}?Signature=([0-9a-f]{64,})"),
        ("AIza", r"(?<![+/]....)[\w-]{30,}"),
        ("ya29.", r"[\w.-]{30,}"),
        ("hvs.", r"[\w-]{24,}"),
        ("discord.com/api/webhooks/", r"\d{1,24}+/([\w-]{40,})"),
        ("api.telegram.org/bot", r"(\d{1,16}+:[\w-]{30,})"),
        ("SG.", r"[\w-]{16,}+\.[\w-]{16,}"),
        ("eyJ", r"[\w-]{8,}+\.eyJ[\w-]{4,}+\.(?:redacted-\d{6,9}_|[\w-]*)"),
        (
            "-----BEGIN ",
            r"[A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
            r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{11,40}-----|(?:(?:\s|\\[nr])++[A-Za-z0-9+/=]{16,}+)++)",
        ),
        ("Bearer |bearer ", r"((?=[A-Za-z._~+/-]*+[0-9]|[\w.~+/-]{24})[\w.~+/-]{11,}[\w~+/-]=*)"),
    )
    for start in starts.split("|")
]
# Most starts end in a dash or an underscore, and one search finds which of those a text holds.
_DASHED: dict[str, list[_Shape]] = {}
# The others go by their rarest character, since a search for one character is many times faster.
_RARE = "IJGB9/v"
_UNDASHED: dict[str, list[_Shape]] = {}
for _shape in _SHAPES:
    if _shape[0][-1] in "-_":
        _DASHED.setdefault(_shape[0][-3:], []).append(_shape)
    else:
        _UNDASHED.setdefault(next((char for char in _RARE if char in _shape[0]), _shape[0][0]), []).append(
            _shape
        )
_DASHES = [
    (dash, re.compile(f"{dash}(?<=({'|'.join(ending for ending in _DASHED if ending[-1] == dash)}))"))
    for dash in "-_"
]
# A key starts a word, or follows an escape such as \n or %20.
_BOUNDARY = re.compile(r"(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?=-----)", re.ASCII)
_SLUG = re.compile(r"(?<=/)(?:(?:[a-z]++|[a-z0-9]{1,4}+)-){3,}+[a-z0-9]{0,15}")
# A password that nobody escaped may hold an `@` or a `/`. A port followed by a path is no password.
_LOGIN = re.compile(
    r"://([^\s/:@\"<]{0,200}+)"
    r"(?::(?![<{]|\$[{(]|%[s(]|\d++[/?#])([^\s/<\"]{0,200}|[^\s@<\"]{1,100}+))?@(?!sha256:)"
)
_NO_PASSWORDS = ("", "x-oauth-basic")
_LABELS = {"eyJ": "a JWT", "-----BEGIN ": "a private key"}


def keys(text: str) -> list[Span]:
    """Finds keys by how they start. Each search begins at a literal, so ordinary text costs little."""
    found: list[Span] = []
    for dash, pattern in _DASHES:
        if dash in text and (endings := pattern.findall(text)):
            for ending in dict.fromkeys(endings):
                for start, rest in _DASHED[ending]:
                    found += _matches(text, start, rest)
    for char, shapes in _UNDASHED.items():
        if char in text:
            for start, rest in shapes:
                if start in text:
                    found += _matches(text, start, rest)
    return found


def _matches(text: str, start: str, rest: str) -> Iterator[Span]:
    shape = re.compile(re.escape(start) + rest, re.ASCII)  # Compiling them all would slow each import.
    at = text.find(start)
    while at >= 0:
        if found := _BOUNDARY.match(text, at) and shape.match(text, at):
            if not (start == "sk-" and _SLUG.fullmatch(text, at, found.end())):
                label = _LABELS.get(start, f"{start.strip()}...")
                yield Span(*found.span(shape.groups), found[shape.groups], label)
            at = found.end() - 1
        at = text.find(start, at + 1)


def logins(text: str) -> Iterator[Span]:
    """Finds the password in a URL, and a token that stands in the user's place."""
    for found in _LOGIN.finditer(text):
        user, password = unquote(found[1]), unquote(found[2] or "")
        if is_token_login(user, password):
            yield Span(*found.span(1), user, "a URL's login")
        elif not appearance.is_mask(password) and password not in _NO_PASSWORDS:
            yield Span(*found.span(2), password, "a URL's login")


def is_token_login(user: str, password: str) -> bool:
    """Git hosts and others take a token as the user's name, with no password or a fixed one."""
    return password in _NO_PASSWORDS and appearance.is_random(user)
