"""Finding a named secret inside text: JSON, a query, a header, an env file, INI, YAML, XML or source code.

A search starts at a clue, a word that every suspect name holds, so ordinary text costs little. What follows the
name says which notation the value is in.
"""

from __future__ import annotations

import html
import re
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from agenttape.cassette.text import PLACEHOLDER
from agenttape.redaction import appearance, patterns, spans, syntax
from agenttape.redaction.patterns import Rule
from agenttape.redaction.spans import Span
from agenttape.redaction.syntax import unescaped

_NAME = string.ascii_letters + string.digits + "_-"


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
        sought = [syntax.field_pattern(clue, bool(self._own)) for clue in clues]
        if "?" in text and "=" in text:
            sought.append(syntax.CODE_PARAMETER)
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
        return self._is_own(name) or patterns.is_secret_setting(name, value)

    def _field(self, text: str, found: re.Match[str]) -> _Found:
        start = max(found.start() - 100, 0)
        window = text[start : found.end("tail")]
        before = window.rstrip(_NAME)
        name = window[len(before) :] or text[found.start() : found.end("tail")]
        in_url = before.endswith(("?", "&", "&amp;"))
        if before.endswith("%"):
            name, in_url = name[2:], name[:2].upper() in ("3F", "26")
        elif before.endswith("\\") and (escape := syntax.ESCAPE.match(name)):
            name, before, in_url = name[escape.end() :], before + escape[0], escape[0] == "u0026"
        if name.startswith("-"):
            flag, name = name, name.lstrip("-").removeprefix("D")  # Java takes `-Dpassword=...`.
            before += flag[: -len(name)]
        if name.lower() == "key" and (word := syntax.WORD_BEFORE.search(before[-9:])):
            name, before = word[0] + name, before[: -len(word[0])]
        is_bare_key = name.lower() == "key" and found["sign"]
        if not (in_url or is_bare_key or patterns.suspicion(name) or (self._own and self._is_own(name))):
            return _NOTHING
        if patterns.plain_name(name) in self._exempt:
            return _NOTHING
        field = _Field(text, name, found.end("separator"), before)
        if found["sign"]:
            if in_url and found["sign"] in ("=", "%3d") and not syntax.QUOTED.match(text, field.at):
                return self._parameter(
                    field, syntax.IN_URL if found["sign"] == "=" else syntax.IN_ENCODED_URL
                )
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
            return _passed(field, quoted.end()) if quoted[4] or quoted[6] else _NOTHING
        if quoted[6] == "%22":
            secret = unquote(value)
        else:
            secret = html.unescape(value) if quoted[6] == "&quot;" else unescaped(value)
        return spans.in_field(field.name, value, quoted.start(group), secret), quoted.end()

    def _assigned(self, field: _Field, close: str) -> _Found:
        """Reads the value after `=` or `:`. `close` is the quote or bracket that ended the name."""
        if mark := syntax.YAML_MARK.match(field.text, field.at):
            field = field._replace(at=mark.end())
        text, name, at, before = field
        if quoted := syntax.QUOTED.match(text, at):
            return self._quoted(field, quoted)
        if (nested := syntax.NESTED.match(text, at)) and not text[nested.end() : nested.end() + 1].isalnum():
            # Other suspect names may stand inside, so it does not count as read.
            return self._nested(name, text, *nested.span()), 0
        if close.endswith(("'", '"')):
            number = (
                syntax.NUMBER.match(text, at)
                if self._is_own(name) or patterns.is_secret_number(name)
                else None
            )
            return [Span(*number.span(), number[0], name, quote=close)] if number else (), 0
        if patterns.holds_cookies(name):
            line = syntax.LINE.match(text, at)
            assert line
            return spans.cookies(line[0], at) if spans.COOKIE.match(line[0]) else (), line.end()
        if block := syntax.BLOCK.match(text, at):
            return self._block(field, block)
        if syntax.LINE_START.search(before):
            phrase = syntax.PHRASE.match(text, at)
            if (
                phrase
                and syntax.LINE_END.match(text, phrase.end())
                and ("phrase" in name.lower() or _is_in_ini(field))
            ):
                return self._setting(field, phrase[0])
            whole = syntax.WHOLE.match(text, at)
            if (
                whole
                and syntax.LINE_END.match(text, whole.end())
                and not syntax.NEXT_PARAMETER.search(whole[0])
            ):
                return self._setting(field, whole[0])
        return self._bare(field)

    def _block(self, field: _Field, block: re.Match[str]) -> _Found:
        """Judges a YAML value that stands on the lines below its name."""
        value = block[4].replace(block[2] + block[3], "")
        is_scalar = block[1] or (appearance.is_no_word(value) and not re.search(r"[:(\"']|,$", value))
        if is_scalar and self._is_secret(field.name, value) and not value.startswith("-"):
            return _span(field.name, *block.span(4), value)
        return _passed(field, block.end())

    def _setting(self, field: _Field, value: str) -> _Found:
        """Judges a value that is all the rest of its line, as in an env file, INI or YAML."""
        text, name, at, before = field
        if value.endswith((",", ";", ":")) or PLACEHOLDER.search(value):
            return self._bare(field)
        is_tight = text[at - 1] == "="
        is_code = appearance.is_expression(value, "")
        if not (is_tight and name.isupper()):
            is_code = (
                is_code or appearance.is_remark(value) or len(value) < 3 or value.lower() == name.lower()
            )
            # Source code assigns a variable with ` = `, or passes it as an indented keyword.
            is_assignment = "=" in text[max(at - 3, 0) : at] and (not is_tight or before.endswith(" "))
            if is_assignment and not _is_in_ini(field):
                is_code = is_code or appearance.is_variable(value)
            elif before.endswith("    ") and appearance.is_type(value, name):
                is_code = True
            elif "." in value:
                is_code = is_code or appearance.is_variable(value.rpartition(".")[2])
        if self._is_own(name) or (self._is_secret(name, value) and not is_code):
            return _span(name, at, at + len(value), value)
        return _passed(field, at + len(value))

    def _bare(self, field: _Field) -> _Found:
        """Judges an unquoted value in running text, which is as likely to be prose or code as a secret."""
        text, name, at, before = field
        scheme = patterns.SCHEME.match(text, at)
        if not (bare := syntax.BARE.match(text, scheme.end() if scheme else at)):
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
        elif text.startswith(" | None", bare.end()):
            secret = False
        elif appearance.is_variable(value) or value.startswith(("${", "$(", "{{")):
            secret = following == "&"
        elif text[at - 1] == "=":
            is_setting = name.isupper() or following in ("&", ";") or before.endswith((";", "-", "-D"))
            secret = is_setting or appearance.is_random(value) or not re.fullmatch(r"[A-Za-z_]++|\W++", value)
        else:
            secret = appearance.is_no_word(value) or (bool(scheme) and len(value) >= 16)
        return _span(name, start, end, value) if secret else _passed(field, bare.end())

    def _element(self, field: _Field) -> _Found:
        """Reads the text of an XML element."""
        if field.before.endswith("/") or not (found := syntax.ELEMENT.match(field.text, field.at)):
            return _NOTHING
        group = found.lastindex or 0
        written = found[group]
        if padding := syntax.ELEMENT_END.search(written, max(len(written) - 100, 0)):
            written = written[: padding.start()]
        value = written if group == 1 else html.unescape(written)
        # An attribute also names the elements of a web page, whose text is a caption: `<label for="password">`.
        is_caption = field.before.endswith(("'", '"')) and not appearance.is_no_word(value)
        if is_caption or not self._is_secret(field.name, value):
            return _NOTHING
        return _span(field.name, found.start(group), found.start(group) + len(written), value)

    def _argument(self, field: _Field) -> _Found:
        """Reads `setPassword("...")`, `define("DB_PASSWORD", "...")` and `["--password", "..."]`."""
        if not (quoted := syntax.QUOTED.match(field.text, field.at)):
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
            is_value = (
                is_pair and not field.text.startswith(",", quoted.end()) and appearance.is_no_word(value)
            )
        return self._quoted(field, quoted) if is_value else _NOTHING

    def _after_space(self, field: _Field) -> _Found:
        """Reads `ENV API_KEY ...`, `PASSWORD '...'` in SQL, a row of a table, and "my password is ..."."""
        text, name, at, before = field
        is_variable = "_" in name or " " in name or name.isupper()
        if not (is_variable or (patterns.suspicion(name) is Rule.ALWAYS and "pass" in name.lower())):
            return _NOTHING
        if quoted := syntax.QUOTED.match(text, at):
            value = quoted[quoted.lastindex or 0]
            is_value = appearance.is_no_word(value) or (
                name == "PASSWORD" and not appearance.is_variable(value)
            )
            return self._quoted(field, quoted) if is_value and " " not in value else _NOTHING
        if not (bare := syntax.BARE.match(text, at)):
            return _NOTHING
        value = bare[0].rstrip(".,;:)?")
        is_value = len(value) >= appearance.SHORTEST and appearance.is_no_word(value)
        if is_value and not (appearance.is_label(value) or value[0] in "([{<-" or before.endswith("--")):
            return self._bare(field)
        return _passed(field, bare.end())

    def _nested(self, name: str, text: str, start: int, end: int) -> Iterator[Span]:
        """Finds the secrets in a list or a mapping that is a field's value."""
        key = None
        for quoted in syntax.QUOTED.finditer(text, start, end):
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


def _is_in_ini(field: _Field) -> bool:
    return syntax.INI_SECTION.search(field.text[max(field.at - 500, 0) : field.at]) is not None


def _span(name: str, start: int, end: int, value: str) -> _Found:
    return () if appearance.is_mask(value) else [Span(start, end, value, name)], end


def _passed(field: _Field, end: int) -> _Found:
    """A value that is no secret may hold another field. A long one counts as read, to keep the search linear."""
    return (), end if end - field.at > 2000 else 0
