"""The patterns for a name and its value in each notation. All also hold inside a string of JSON.

Every repetition is bounded or possessive, so that no text makes a search backtrack far.
"""

from __future__ import annotations

import functools
import json
import re

_QUOTE = r"\\{0,7}+[\"']"
_GAP = r"(?:[ \t]|\\t){0,40}+"
_BREAK = r"(?:[\s,]|\\{1,4}[nrt]){0,80}+"
# These are searched for in lower case. Each group is one notation.
_SEPARATOR = (
    # `name: DB_PASSWORD` and then `value: ...`, in YAML, JSON, XML or source code.
    rf"(?P<pair>(?:{_QUOTE}|</\w{{1,20}}>)?{_BREAK}(?<!\w)(?:{_QUOTE}|<)?(?:parameter|output)?_?value"
    rf"(?:(?:{_QUOTE})? {{0,20}}[:=] {{0,20}}|>)|</key>{_BREAK}<string>)"
    rf"|(?P<close>{_QUOTE}\]?|\]|%5d|%22|&quot;|\*\*|`)?{_GAP}"
    r"(?:: ?[&a-z][\w\[\]| .]{1,30}?(?== ?b?\\{0,7}[\"']))?"  # A type annotation.
    rf"(?P<sign>=>|[:?]=|[:=](?!=)|%3[ad])(?:\*\*(?= ))?{_GAP}"
    rf"|(?P<element>(?:{_QUOTE})?(?: [\w:]{{1,30}}=[^<>]{{1,200}}+)?>(?=[^<]|<!\[cdata))"
    rf"|(?P<argument>{_QUOTE}, ?(?={_QUOTE})|\((?={_QUOTE}))"
    r"|(?P<space>[ \t]{1,20}+(?:is:? |\| {1,20})?+(?=\\{0,7}+[\"']|[a-z_/.-]{0,15}+[\d!@#$%^&*+]|[\w/-]{16}))"
)
_COMMON = r"(?<![\"']key(?=\\*[\"']))(?<!_token(?=s))"  # Spares a closer look at `"key"` and `max_tokens`.
CODE_PARAMETER = re.compile(r"code(?<=[?&;]code)(?P<tail>)(?P<separator>(?P<close>)(?P<sign>=))")


# A string in any quotes, even escaped ones. Its last group that matched is its content.
QUOTED = re.compile(
    r"""[br]?(?:"(?!"")((?:[^"\\\n]|\\.)*+)"|'(?!'')((?:[^'\\\n]|\\.)*+)'|`([^`\n]{0,2000}+)`"""
    r"""|(\\{1,15}+["'])(?!\4\4)((?:(?!\4)(?:\\++.|.)){0,8000}+)\4"""
    r"""|((?:\\?\"){3}|'{3}|&quot;|%22)((?:(?!\6)[\s\S]){0,8000}+)\6)"""
)
NESTED = re.compile(r"\{(?:[^{}]{1,2000}+|\{[^{}]{0,2000}+\}){0,20}+\}|\[[^\[\]{}]{0,2000}+\]")
NUMBER = re.compile(r"\d++(?=\s*[,}])")

# How far an unquoted value goes: in a URL, in running text, and as all the rest of a line.
IN_URL = re.compile(r"[^\s&#\"'`<>;,(){}\[\]\\]++")
IN_ENCODED_URL = re.compile(r"(?:(?!%26)[^\s&#\"'`<>;,(){}\[\]\\])++")
BARE = re.compile(r"(?:(?![&;,][A-Za-z][\w.\[\]-]{0,40}+=|%26|</|<redacted)[^\s\"'`\\])++")
WHOLE = re.compile(r"(?:(?!\\{1,15}+[nrt\"]|\"(?:[,}\]]|$))\S)++")

# The text of an XML element, and a YAML value on the lines below its name.
ELEMENT = re.compile(
    r"(?:\s|\\{1,15}+[nrt]){0,80}+(?:<!\[CDATA\[((?:(?!\]\]>|<!\[).){1,8000}+)\]\]>|([^<]{1,8000}+))\s{0,80}</"
)
BLOCK = re.compile(r"([|>][-+]?)?\r?(\n|\\n)( {1,40}+)((?:[^\s\\]++(?:\2\3(?![\w-]++:))?)++)")
YAML_MARK = re.compile(r"(?:&[\w-]{1,40}+|!!\w{1,10}+) ++(?=[^\s#])")
INI_SECTION = re.compile(r"(?:^|\n|\\n|\")\[[\w .:-]{1,60}+\](?:\r?\n|\\[rn])")
PHRASE = re.compile(r"(?:[^\s\\\"'#;]++ ){1,20}[^\s\\\"'#;]++")
NEXT_PARAMETER = re.compile(r"[&;][A-Za-z][\w.\[\]-]{0,40}+=.")
WORD_BEFORE = re.compile(r"(?i)\b(?:api|access|secret|private|license) \Z")
ELEMENT_END = re.compile(r"(?:\s|\\{1,15}+[nrt]){1,80}+\Z")

# What can stand before and after a setting on its line. A string of JSON starts and ends a line too.
LINE = re.compile(r"[^\r\n\"'\\]*+")
LINE_START = re.compile(
    r"(?:^|\n|\\n|(?:^|[:\[,] ?)\")[ \t]*+(?:\d++[:\t] *+)?(?:[-+#] *+|(?i:export|set|env) )?[\w./:]*+\Z"
)
LINE_END = re.compile(r"[ \t]*+(?:$|[\r\n]|\\{1,15}+[nr\"]|\"(?:[,}\]]|$)|(?<=[ \t])[#;])")
ESCAPE = re.compile(r"u00[0-9a-f]{2}|[nrt]")


@functools.lru_cache(maxsize=256)
def field_pattern(clue: str, has_own: bool) -> re.Pattern[str]:
    """Returns the pattern for a name that holds a clue, and for the separator after it."""
    common = "" if has_own else _COMMON
    return re.compile(
        rf"{re.escape(clue)}{common}(?P<tail>[a-z0-9_-]{{0,32}}+)(?![.)])(?=(?P<separator>{_SEPARATOR}))"
    )


def unescaped(value: str) -> str:
    try:
        return str(json.loads(f'"{value}"')) if "\\" in value else value
    except ValueError:
        return value
