"""Finding a secret that its place gives away: in a command line, a `.netrc`, SQL, a form or a login in source code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from agenttape.cassette.text import PLACEHOLDER
from agenttape.redaction import appearance, patterns
from agenttape.redaction.spans import Span
from agenttape.redaction.syntax import QUOTED, unescaped

_SAME_COMMAND = r"\b[^\n|;&]{0,200}?"
_USER = r"\\?[\"'][^\"'\n]{1,100}+[\"'], ?(?=\\?[\"'])"

_Phrase = tuple[str, re.Pattern[str], str]


def _phrase(clue: str, rest: str, name: str) -> _Phrase:
    """Takes a clue, what stands between it and the secret (in lower case), and what to call the secret."""
    return clue, re.compile(re.escape(clue) + rest), name


_CURL_USER = r"(?:[^\n|;&]|(?<=\\)\n){0,400}?(?<= )(?:-u ?|--user[ =])\\?[\"']?[^\s:\"']{1,100}+:"
_COMMANDS = (
    _phrase("curl ", _CURL_USER, "curl -u"),
    _phrase("mysql", rf"(?:dump|admin)?{_SAME_COMMAND} -p(?=\S)(?!\d++\s)", "mysql -p"),
    _phrase("sshpass -p", " ?", "sshpass -p"),
    _phrase(" login -", r"(?:p |[^\n|;&]{0,200}? -p )", "login -p"),
    _phrase("redis-cli", rf"{_SAME_COMMAND} -a ", "redis-cli -a"),
)
_CALLS = (_phrase("auth", rf"(?: ?= ?)?\({_USER}", "auth"), _phrase(".login(", _USER, "a login"))
_SQL = _phrase("identified ", r"(?:with \w{1,40} )?by (?=\\?[\"'])", "IDENTIFIED BY")
_NETRC = _phrase("login ", r"\S{1,100}+\s{1,20}password ", "a .netrc password")
_REDIS = _phrase("requirepass", r"(?<![^\n]requirepass)[ \t]{1,20}(?![=:])", "requirepass")
_INPUT = _phrase("type=", r"\\?[\"']?password\b[^<>]{0,300}? value=(?=\\?[\"'])", "a password field")
_VALUE_THEN_NAME = re.compile(
    r"value\\?[\"']?[:=] ?\\?[\"']?+([^\s\"'\\]{1,200}+)\\?[\"']?,?(?:\s|\\n){1,40}+"
    r"\\?[\"']?name\\?[\"']?[:=] ?\\?[\"']?([\w.-]{1,80}+)"
)
_FLAG = re.compile(
    r"--(?<![\w-]--)([A-Za-z][\w-]{1,60}+)(?:[ \t]|\\t){1,4}+(?:(?:\\\n|\\{3}n)[ \t]{0,40}+)?+(?![-<\[])"
)
_WORD = re.compile(r"(?:(?!\\{1,15}+[nrt\"'])[^\s\"'`])++")


def find(text: str, lowered: str, clues: list[str], is_exempt: Callable[[str], bool]) -> list[Span]:
    """Finds the secrets in a text, which is also given in lower case, with the `clues` that it holds."""
    found: list[Span] = []
    phrases: list[_Phrase] = []
    if "-" in text and " -" in text:
        phrases += _COMMANDS
    if clues and "-" in text:
        found += _flags(text, is_exempt)
    if clues and "value" in text:
        found += _values_before_names(text, is_exempt)
    if "'" in text or '"' in text:
        phrases.append(_SQL)
        if "(" in text:
            phrases += _CALLS if "auth" in clues else _CALLS[1:]
    if "pass" in clues:
        phrases += (_NETRC, _REDIS, _INPUT)
    for clue, pattern, name in phrases:
        if clue in lowered:
            found += _after(pattern, text, lowered, name)
    return found


def _after(phrase: re.Pattern[str], text: str, lowered: str, name: str) -> Iterator[Span]:
    done = 0
    for found in phrase.finditer(lowered):
        if found.start() >= done and (span := _argument(text, found.end(), name)):
            done = span.end
            if _is_literal(span.secret):
                yield span


def _flags(text: str, is_exempt: Callable[[str], bool]) -> Iterator[Span]:
    for flag in _FLAG.finditer(text):
        name = flag[1]
        if (
            not (name == "key" or patterns.suspicion(name))
            or is_exempt(name)
            or name.startswith(("no-", "ask-"))
        ):
            continue
        span = _argument(text, flag.end(), f"--{name}")
        if span is None or not _is_literal(span.secret) or _is_usage(span.secret, name):
            continue
        if patterns.is_secret_setting(name, span.secret):
            yield span


def _values_before_names(text: str, is_exempt: Callable[[str], bool]) -> Iterator[Span]:
    for pair in _VALUE_THEN_NAME.finditer(text):
        value, name = pair.groups()
        if _is_literal(value) and patterns.is_secret_field(name, value) and not is_exempt(name):
            yield Span(*pair.span(1), value, name)


def _argument(text: str, at: int, name: str) -> Span | None:
    if quoted := QUOTED.match(text, at):
        group = quoted.lastindex or 0
        return Span(*quoted.span(group), unescaped(quoted[group]), name)
    if word := _WORD.match(text, at):
        value = word[0].rstrip(";,.")
        return Span(at, at + len(value), value, name)
    return None


def _is_literal(value: str) -> bool:
    return not (appearance.is_mask(value) or PLACEHOLDER.search(value) or value.startswith(("$(", "${", "<")))


def _is_usage(value: str, flag: str) -> bool:
    """Whether a word belongs to a help text, as in `--password TEXT` and "the --password option"."""
    is_metavariable = value.isupper() and value.replace("_", "").isalpha()
    is_prose = value in ("option", "flag", "argument", "parameter", "switch", "instead", "with", "when")
    return is_metavariable or is_prose or len(value) < 4 or value == flag or appearance.is_remark(value)
