"""Finding a named secret inside text: JSON, a query, a header, an env file, INI, YAML, XML or source code.

A search starts at a clue, a word that every suspect name holds, so ordinary text costs little. What follows the
name says which notation the value is in.
"""

from __future__ import annotations

import functools
import html
import json
import re
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from agenttape.cassette.text import PLACEHOLDER
from agenttape.redaction import appearance, patterns, spans
from agenttape.redaction.patterns import Rule
from agenttape.redaction.spans import Span

_NAME = string.ascii_letters + string.digits + "_-"
_QUOTE = r"\\{0,7}+[\"']"
_GAP = r"(?:[ \t]|\\t){0,40}+"
_BREAK = r"(?:[\s,]|\\{1,4}[nrt]){0,80}+"
# These are searched for in lower case. Each group is one notation.
_SEPARATOR = (
    # `name: DB_PASSWORD` and then `value: ...`, in YAML, JSON, XML or source code.
    rf"(?P<pair>(?:{_QUOTE}|</\w{{1,20}}>)?{_BREAK}(?<!\w)(?:{_QUOTE}|<)?(?:parameter|output)?_?value"
    rf"(?:(?:{_QUOTE})? {{0,20}}[:=] {{0,20}}|>))"
    rf"|(?P<close>{_QUOTE}\]?|\]|%5d|\*\*|`)?{_GAP}"
    r"(?:: ?[&a-z][\w\[\]| .]{1,30}?(?== ?b?\\{0,7}[\"']))?"  # A type annotation.
    rf"(?P<sign>=>|[:?]=|[:=](?!=)|%3d)(?:\*\*(?= ))?{_GAP}"
    rf"|(?P<element>(?:{_QUOTE})?(?: [\w:]{{1,30}}=[^<>]{{1,80}}+)?>(?=[^<]|<!\[cdata))"
    rf"|(?P<argument>{_QUOTE}, ?(?={_QUOTE})|\((?={_QUOTE}))"
    r"|(?P<space>[ \t]{1,20}+(?:is:? |\| {1,20})?+(?=\\{0,7}+[\"']|[a-z_/.-]{0,15}+[\d!@#$%^&*+]|[\w/-]{16}))"
)
_COMMON = r"(?<![\"']key(?=\\*[\"']))(?<!_token(?=s))"  # Spares a closer look at `"key"` and `max_tokens`.
_CODE_PARAMETER = re.compile(r"code(?<=[?&;]code)(?P<tail>)(?P<close>)(?P<sign>=)")

QUOTED = re.compile(
    r"""[br]?(?:"(?!"")((?:[^"\\\n]|\\.)*+)"|'(?!'')((?:[^'\\\n]|\\.)*+)'|`([^`\n]{0,2000}+)`"""
    r"""|(\\{1,15}+["'])((?:(?!\4)[^\n]){0,8000}+)\4|(\"{3}|'{3})((?:(?!\6)[\s\S]){0,8000}+)\6)"""
)
_NESTED = re.compile(r"\{(?:[^{}]{1,2000}+|\{[^{}]{0,2000}+\}){0,20}+\}|\[[^\[\]{}]{0,2000}+\]")
_NUMBER = re.compile(r"\d++(?=\s*[,}])")
_IN_URL = re.compile(r"[^\s&#\"'`<>;,(){}\[\]\\]++")
_IN_ENCODED_URL = re.compile(r"(?:(?!%26)[^\s&#\"'`<>;,(){}\[\]\\])++")
_BARE = re.compile(r"(?:(?![&;,][A-Za-z][\w.\[\]-]{0,40}+=|%26|</|<redacted)[^\s\"'`\\])++")
_WHOLE = re.compile(r"(?:(?!\\{1,15}+[nrt\"]|\"(?:[,}\]]|$))\S)++")
_ELEMENT = re.compile(
    r"(?:\s|\\[nrt]){0,80}+(?:<!\[CDATA\[((?:(?!\]\]>|<!\[).){1,8000}+)\]\]>|([^<]{1,8000}+))\s{0,80}</"
)
_BLOCK = re.compile(r"[|>][-+]?\r?(\n|\\n)( {1,40}+)((?:[^\s\\]++(?:\1\2(?![\w-]++:))?)++)")
_LINE = re.compile(r"[^\r\n\"'\\]*+")
_LINE_START = re.compile(r"(?:^|\n|\\n)[ \t]*+(?:\d++[:\t] *+)?(?:[-+#] *+|(?i:export|set|env) )?[\w./:]*+\Z")
_LINE_END = re.compile(r"[ \t]*+(?:$|[\r\n]|\\{1,15}+[nr\"]|\"(?:[,}\]]|$)|(?<=[ \t])[#;])")
_ESCAPE = re.compile(r"u00[0-9a-f]{2}|[nrt]")


class _Field(NamedTuple):
    text: str
    name: str
    at: int
    """Where the value starts."""
    before: str
    """The text just before the name."""


_Found = tuple[Iterable[Span], int]
"""The secrets in one field, and how far its value has been read."""
_NOTHING: _Found = ((), 0)


class Fields:
    """Finds the fields in a text whose names are suspect, or are the user's `own`, and are not `exempt`."""

    def __init__(self, own: set[str], exempt: set[str]) -> None:
        self._own, self._exempt = own, exempt
        self._clues = sorted({*patterns.CLUES, *(name.rpartition("_")[2] for name in own)} - {""})

    def clues_in(self, lowered: str) -> list[str]:
        return [clue for clue in self._clues if clue in lowered]

    def find(self, text: str, lowered: str, clues: list[str]) -> list[Span]:
        secrets: list[Span] = []
        sought = [_field_pattern(clue, bool(self._own)) for clue in clues]
        if "?" in text and "=" in text:
            sought.append(_CODE_PARAMETER)
        for pattern in sought:
            done = 0
            for found in pattern.finditer(lowered):
                if found.start() >= done:
                    in_field, done = self._field(text, found)
                    secrets += in_field
        return secrets

    def _is_own(self, name: str) -> bool:
        return patterns.plain_name(name) in self._own

    def _is_secret(self, name: str, value: str) -> bool:
        return self._is_own(name) or patterns.is_secret_field(name, value)

    def _field(self, text: str, found: re.Match[str]) -> _Found:
        start = max(found.start() - 100, 0)
        window = text[start : found.end("tail")]
        before = window.rstrip(_NAME)
        name = window[len(before) :] or text[found.start() : found.end("tail")]
        in_url = before.endswith(("?", "&", "&amp;"))
        if before.endswith("%"):
            name, in_url = name[2:], name[:2].upper() in ("3F", "26")
        elif before.endswith("\\") and (escape := _ESCAPE.match(name)):
            name, before, in_url = name[escape.end() :], before + escape[0], escape[0] == "u0026"
        if name.startswith("-"):
            flag, name = name, name.lstrip("-").removeprefix("D")  # Java takes `-Dpassword=...`.
            before += flag[: -len(name)]
        if not (in_url or patterns.suspicion(name) or (self._own and self._is_own(name))):
            return _NOTHING
        if patterns.plain_name(name) in self._exempt:
            return _NOTHING
        field = _Field(text, name, found.end(), before)
        if found["sign"]:
            if in_url and found["sign"] in ("=", "%3d") and not QUOTED.match(text, field.at):
                return self._parameter(field, _IN_URL if found["sign"] == "=" else _IN_ENCODED_URL)
            return self._assigned(field, found["close"] or "")
        if found["element"] or (found["pair"] or "").endswith(">"):
            return self._element(field)
        if found["pair"]:
            return self._assigned(field._replace(before=""), "")
        if found["argument"]:
            return self._argument(field)
        return self._after_space(field)

    def _parameter(self, field: _Field, extent: re.Pattern[str]) -> _Found:
        if not (found := extent.match(field.text, field.at)):
            return _NOTHING
        name, value = field.name, unquote(found[0])
        if self._is_secret(name, value) or patterns.is_secret_parameter(name, value):
            return _span(name, found.start(), found.end(), value)
        return _passed(field, found.end())

    def _quoted(self, field: _Field, quoted: re.Match[str]) -> _Found:
        group = quoted.lastindex or 0
        if not self._is_secret(field.name, value := quoted[group]):
            return _passed(field, quoted.end()) if quoted[4] else _NOTHING
        return spans.in_field(field.name, value, quoted.start(group), unescaped(value)), quoted.end()

    def _assigned(self, field: _Field, close: str) -> _Found:
        """Reads the value after `=` or `:`. `close` is the quote or bracket that ended the name."""
        text, name, at, before = field
        if quoted := QUOTED.match(text, at):
            return self._quoted(field, quoted)
        if (nested := _NESTED.match(text, at)) and not text[nested.end() : nested.end() + 1].isalnum():
            # Other suspect names may stand inside, so it does not count as read.
            return self._nested(name, text, *nested.span()), 0
        if close.endswith(("'", '"')):
            number = (
                _NUMBER.match(text, at) if self._is_own(name) or patterns.is_secret_number(name) else None
            )
            return [Span(*number.span(), number[0], name, quote=close)] if number else (), 0
        if patterns.holds_cookies(name):
            line = _LINE.match(text, at)
            assert line
            return spans.cookies(line[0], at) if spans.COOKIE.match(line[0]) else (), line.end()
        if block := _BLOCK.match(text, at):
            value = block[3].replace(block[1] + block[2], "")
            is_secret = self._is_secret(name, value) and not value.startswith("-----")
            return _span(name, *block.span(3), value) if is_secret else _passed(field, block.end())
        whole = _WHOLE.match(text, at) if _LINE_START.search(before) else None
        if whole and _LINE_END.match(text, whole.end()) and not re.search(r"[&;]\w{2,40}+=.", whole[0]):
            return self._setting(field, whole[0])
        return self._bare(field)

    def _setting(self, field: _Field, value: str) -> _Found:
        """Judges the one word that is all the rest of its line, as in an env file, INI or YAML."""
        text, name, at, _ = field
        if value.endswith((",", ";", ":")) or PLACEHOLDER.search(value):
            return self._bare(field)
        is_env = name.isupper() and text[at - 1] == "="
        is_code = appearance.is_expression(value, "")
        if not is_env:
            is_code = (
                is_code or appearance.is_variable(value) or appearance.is_remark(value) or len(value) < 3
            )
        if self._is_own(name) or (self._is_secret(name, value) and not is_code):
            return _span(name, at, at + len(value), value)
        return _passed(field, at + len(value))

    def _bare(self, field: _Field) -> _Found:
        """Judges an unquoted value in running text, which is as likely to be prose or code as a secret."""
        text, name, at, before = field
        scheme = patterns.SCHEME.match(text, at)
        if not (bare := _BARE.match(text, scheme.end() if scheme else at)):
            return _NOTHING
        value = bare[0].rstrip(".,;:)]}>&") if not appearance.is_mask(bare[0]) else ""
        start, end, following = bare.start(), bare.start() + len(value), text[bare.end() : bare.end() + 1]
        is_redacted = following == "<" and PLACEHOLDER.match(text, bare.end())
        if (
            is_redacted
            or appearance.is_expression(bare[0], following)
            or not self._is_secret(name, text[at:end])
        ):
            secret = False
        elif self._is_own(name):
            secret = not value.startswith("$")
        elif appearance.is_variable(value) or value.startswith(("${", "$(", "{{")):
            secret = following == "&"
        elif text[at - 1] == "=":
            is_setting = name.isupper() or following in ("&", ";") or before.endswith((";", "-"))
            secret = is_setting or not re.fullmatch(r"[A-Za-z_]++|\W++", value)
        else:
            secret = appearance.is_no_word(value) or (bool(scheme) and len(value) >= 16)
        return _span(name, start, end, value) if secret else _passed(field, bare.end())

    def _element(self, field: _Field) -> _Found:
        """Reads the text of an XML element."""
        if field.before.endswith("/") or not (found := _ELEMENT.match(field.text, field.at)):
            return _NOTHING
        group = found.lastindex or 0
        written = found[group].rstrip().removesuffix("\\n").removesuffix("\\r")
        value = written if group == 1 else html.unescape(written)
        # An attribute also names the elements of a web page, whose text is a caption: `<label for="password">`.
        is_caption = field.before.endswith(("'", '"')) and not appearance.is_no_word(value)
        if is_caption or not self._is_secret(field.name, value):
            return _NOTHING
        return _span(field.name, found.start(group), found.start(group) + len(written), value)

    def _argument(self, field: _Field) -> _Found:
        """Reads `setPassword("...")`, `define("DB_PASSWORD", "...")` and `["--password", "..."]`."""
        if not (quoted := QUOTED.match(field.text, field.at)):
            return _NOTHING
        value = quoted[quoted.lastindex or 0]
        if field.before.endswith("--"):
            is_value = not value.startswith("-")
        elif field.text[field.at - 1] == "(":
            is_value = field.name.lower().startswith(("set", "with")) and not appearance.is_variable(value)
        else:
            opening = field.before.rstrip("\\\"'")[-1:]
            # Two names in a list are no pair: `["password", "address2"]`.
            is_pair = opening == "(" or (opening == "[" and not appearance.is_name(value))
            is_value = is_pair and appearance.is_no_word(value)
        return self._quoted(field, quoted) if is_value else _NOTHING

    def _after_space(self, field: _Field) -> _Found:
        """Reads `ENV API_KEY ...`, `PASSWORD '...'` in SQL, a row of a table, and "my password is ..."."""
        text, name, at, before = field
        is_variable = "_" in name or name.isupper()
        if not (is_variable or (patterns.suspicion(name) is Rule.ALWAYS and "pass" in name.lower())):
            return _NOTHING
        if quoted := QUOTED.match(text, at):
            value = quoted[quoted.lastindex or 0]
            is_value = appearance.is_no_word(value) or (
                name == "PASSWORD" and not appearance.is_variable(value)
            )
            return self._quoted(field, quoted) if is_value and " " not in value else _NOTHING
        if not (bare := _BARE.match(text, at)):
            return _NOTHING
        value = bare[0].rstrip(".,;:)?")
        is_value = len(value) >= appearance.SHORTEST and appearance.is_no_word(value)
        if is_value and not (appearance.is_label(value) or value[0] in "([{<-" or before.endswith("-")):
            return self._bare(field)
        return _passed(field, bare.end())

    def _nested(self, name: str, text: str, start: int, end: int) -> Iterator[Span]:
        """Finds the secrets in a list or a mapping that is a field's value."""
        key = None
        for quoted in QUOTED.finditer(text, start, end):
            group = quoted.lastindex or 0
            value = quoted[group]
            if text.startswith(":", quoted.end()):
                key = value
                continue
            if key is None:
                secret = self._is_secret(name, value) and appearance.is_no_word(value)
            else:
                is_exempt = patterns.plain_name(key) in self._exempt
                secret = not is_exempt and patterns.is_secret_entry(name, key, value)
            if secret and not appearance.is_mask(value):
                yield Span(*quoted.span(group), unescaped(value), name)


@functools.lru_cache(maxsize=256)
def _field_pattern(clue: str, has_own: bool) -> re.Pattern[str]:
    common = "" if has_own else _COMMON
    return re.compile(rf"{re.escape(clue)}{common}(?P<tail>[a-z0-9_-]{{0,32}}+)(?![.)])(?:{_SEPARATOR})")


def _span(name: str, start: int, end: int, value: str) -> _Found:
    return () if appearance.is_mask(value) else [Span(start, end, value, name)], end


def _passed(field: _Field, end: int) -> _Found:
    """A value that is no secret may hold another field. A long one counts as read, to keep the search linear."""
    return (), end if end - field.at > 2000 else 0


def unescaped(value: str) -> str:
    try:
        return str(json.loads(f'"{value}"')) if "\\" in value else value
    except ValueError:
        return value
