"""What a value looks like: a credential, a word, a label, source code or a mask."""

from __future__ import annotations

import functools
import re

from agenttape.cassette.text import PLACEHOLDER

SHORTEST = 8
"""A shorter secret is redacted in its own field, but not hunted for elsewhere: it could be any word."""

_NULLS = frozenset(("", "none", "null", "nil", "undefined"))
_STAND_INS = frozenset(
    """anything changeme default disabled localhost not-needed not_needed password placeholder postgres
    postgresql required undefined x-oauth-basic""".split()  # noqa: SIM905
)
# What follows `password:` in a type annotation, a form's rules or a log, where no password does.
_REMARKS = frozenset(
    """accepted any bool boolean bytes changed correct empty enabled expired failed false incorrect int invalid
    missing no none number off ok on optional provided reset secretstr set str string text true unchanged unknown
    unset updated valid value varchar wrong yes""".split()  # noqa: SIM905
)
_MASK = re.compile(r"(?i)[<\[(]?(?:redacted|masked|hidden|filtered|scrubbed)[>\])]?|\*{3,}")
_REFERENCE = re.compile(r"\$\{\{?[^{}]*+\}\}?|\{\{[^{}]*+\}\}|\$\([^()]*+\)|\$[A-Z_]++|\{[a-z_.]++\}")
_OPAQUE = re.compile(r"[\w.~+/=%:|!$@#&*^-]++", re.ASCII)
_ADDRESS = re.compile(r"0x[0-9a-fA-F]++")
_PATH = re.compile(r"(?:~|\.{0,2})/(?:[a-z_.][a-z0-9_.-]*+|Users|Library|Applications)/|[A-Za-z]:\\")
_FILE = re.compile(r"\.(?:[a-z]{2,4}\d?|jsonl|ipynb|parquet|sqlite3?)$")
_SYMBOL = re.compile(r"(?:(?:[A-Z]{1,10}+\d{0,4}+|\d{1,6}+)(?:[-_./:]|$)){1,4}+")
_SLUG = re.compile(r"(?=.*[-_./:])(?=.*\d)(?:(?:[A-Za-z][a-z]{0,11}+\d{0,4}+|\d{1,4}+)(?:[-_./:]|$)){2}")
_TELLING = re.compile(r"(?i)tok|key|sec|pass|sess|(?<!o)auth|cred|test|fake|abc|xyz")
_TELLING_WORD = re.compile(r"(?i)secret|token|pass")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]++|[A-Z]++|\d++")
_LONG_RUN = re.compile(r"(?<![A-Za-z0-9])(?:(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{20}|[a-z]{24})")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORD = re.compile(r"[A-Z]?[a-z]{1,19}+|[A-Z]{1,20}+")
_NAME = re.compile(r"[$_]{0,2}+(?:(?:[A-Z]?[a-z]{2,20}+|[A-Z]{1,20}+|[a-z])[-_.]{0,2}+){1,8}+\d{0,2}")
_CODE = re.compile(
    r"[A-Za-z_]++(?:\.[A-Za-z_]++)++|_{0,2}[a-z]++(?:_[a-z]++)++_{0,2}|[A-Z]++(?:_[A-Z]++)++|\$[a-z_]++|%s|%\(\w++\)s"
)
_CALL = re.compile(r"(?:[A-Za-z_][\w.:]*+)?[(\[{]")
_CALLEE = re.compile(r"[a-z_][a-z0-9_]*+(?:(?:\.|::)\w++)*+|[A-Z][a-z]++(?:(?:\.|::)\w++)++")
_SECRETS_NAME = re.compile(
    r"(?i)(?:[a-z_]{0,20}?|[a-z]\w{0,20}?_)(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|credentials?)"
)


def is_null(value: str) -> bool:
    """Whether a text is empty, or is how some language prints a missing value."""
    return value.strip().lower() in _NULLS


def is_mask(value: str) -> bool:
    """Whether a value hides nothing: it is null, is hidden already, or only refers to a variable."""
    return is_null(value) or any(each.fullmatch(value) for each in (PLACEHOLDER, _MASK, _REFERENCE))


def is_distinctive(value: str) -> bool:
    """Whether a secret can be hunted through text."""
    return len(value) >= SHORTEST and value.lower() not in _STAND_INS and not is_mask(value)


def is_word(value: str) -> bool:
    return _WORD.fullmatch(value) is not None


@functools.lru_cache(maxsize=1024)
def is_name(value: str) -> bool:
    """Whether a text reads like the name of a field, a role or a function."""
    return _NAME.fullmatch(value) is not None


def is_path(value: str) -> bool:
    return _PATH.match(value) is not None


def is_uuid(value: str) -> bool:
    return _UUID.fullmatch(value) is not None


def is_label(value: str) -> bool:
    """Whether a value names a thing: `report2024q1.csv`, `USDC-ERC20`, `wrapped-eth2`."""
    if _FILE.search(value[-9:]) or is_path(value):
        return True
    if len(value) > 24 or _TELLING.search(value):
        return False
    is_symbol = _SYMBOL.fullmatch(value) and not value.isdigit()
    return bool(is_symbol or (len(value) < 16 and _SLUG.fullmatch(value)))


def is_opaque(value: str) -> bool:
    """Whether a value could be a credential: it is no word, label, short number or blockchain address."""
    if len(value) < SHORTEST or not _OPAQUE.fullmatch(value) or _ADDRESS.fullmatch(value) or "://" in value:
        return False
    if is_label(value) or ("_" in value and _CODE.fullmatch(value) and not _TELLING_WORD.search(value)):
        return False
    if re.search(r"\d", value):
        return len(value) >= 16 or bool(re.search(r"[A-Za-z]", value))
    if len(value) < 16:
        return _switches_often(value)
    return bool(re.search(r"[A-Za-z][^a-z]|^[a-z]{24}", value))


def is_random(value: str) -> bool:
    """Whether a value looks machine-made. Words joined by dashes, even with a number, do not."""
    if len(value) < 12 or not is_opaque(value):
        return False
    return is_uuid(value) or _switches_often(value) or _LONG_RUN.search(value) is not None


def _switches_often(value: str) -> bool:
    """Random text changes between digits, capitals and small letters every two or three characters."""
    syllables = _SYLLABLE.findall(value[:200])
    separators = min(len(re.findall(r"[-_.:]", value[:200])), len(syllables) // 5 + 1)
    longest_mean = 3.6 if len(value) >= 16 and value.isalpha() else 3
    return sum(map(len, syllables)) < longest_mean * (len(syllables) - separators)


def is_no_word(value: str) -> bool:
    """Whether an unquoted value in running text is neither a word of the sentence nor a variable."""
    if len(value) < 4 or "://" in value or _CODE.fullmatch(value) or is_path(value):
        return False
    has_letter = re.search(r"[A-Za-z]", value) is not None
    if has_letter and (
        re.search(r"[!@#$%^&*+][A-Za-z0-9]", value) or (len(value) >= 6 and re.search(r"\d", value))
    ):
        return True
    return is_random(value) or (is_opaque(value) and not is_name(value))


def is_expression(value: str, following: str) -> bool:
    """Whether an unquoted value is a call, a subscript or a bracket that source code goes on from."""
    if not (call := _CALL.match(value)):
        return False
    callee = call[0][:-1]
    if callee and not (is_name(callee) or _CALLEE.fullmatch(callee)):
        return False
    rest = value[call.end() :]
    if following in ("'", '"', "\\") or re.match(r"[bfr]?\\?[\"']", rest):
        return True
    is_whole = following == " " or value.rstrip(";:")[-1] in "()[]{}," or re.search(r"[)\]]\.\w++$", value)
    return bool(is_whole and re.fullmatch(r"[\w.,:;=*()\[\]{}]*+", rest))


def is_variable(value: str) -> bool:
    """Whether an unquoted value is the name of something that holds the secret: `settings.key`, `api_key`."""
    return bool(_CODE.fullmatch(value) or _SECRETS_NAME.fullmatch(value))


def is_type(value: str, name: str) -> bool:
    """Whether a value is the class in an annotation such as `client_secret: SessionClientSecret`."""
    last_word = name.rpartition("_")[2].title()
    is_class = re.fullmatch(r"(?:[A-Z][a-z]++){2,}+", value) is not None
    return is_class and (
        value.startswith("Secret") or (value.endswith(last_word) and "Pass" not in last_word)
    )


def is_remark(value: str) -> bool:
    """Whether a word tells about a secret, as `str` or `required` does."""
    return value.lower() in _REMARKS or value.lower() in _STAND_INS
