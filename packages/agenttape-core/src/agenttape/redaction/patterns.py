"""What counts as a secret: by its field's name, by its shape, or by its environment variable."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

SHORTEST = 8
"""A shorter secret is redacted in its own field, but not hunted for elsewhere: it could be any word."""

_FIELD = re.compile(
    r"(?:^|_)(?:"
    r"(?:api|access|secret|private|signing|encryption|license|subscription|master|account|auth)_?key"
    r"|(?:access|refresh|id|auth|api|bearer|session|security|oauth|bot|private|csrf|xsrf|authorization)_?token"
    r"|secret|password|passwd|passphrase|authorization|cookies?|credentials?|amz_signature"
    r")s?$"
)
_VARIABLE = re.compile(r"(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|CREDENTIALS?|PAT)S?(?:_|$)")
_HARMLESS_VARIABLE = re.compile(
    r"(?:^|_)(?:PUBLIC|MAX|SORT|CACHE|PRIMARY|PARTITION|PAGE)_|^GPG_KEY$"
    r"|_(?:FILE|PATH|DIR|URL|URI|NAME|HEADER|TYPE|LIMIT|PREFIX|ENDPOINT|MODEL|METHOD|BACKEND|STORE)$"
)
_STAND_INS = frozenset(
    ("anything", "changeme", "disabled", "not-needed", "not_needed", "password", "placeholder", "required")
)

# Each pattern is tried only on text that holds one of its clues. The first group is the secret.
SHAPES = [
    (clues, re.compile(pattern))
    for clues, pattern in (
        (
            ("sk-",),
            r"(?<![A-Za-z0-9_-])(c?sk-(?=[A-Za-z_-]*+[0-9]|[a-z_-]*+[A-Z]|(.)\2{15}|(?:ant|proj)-)[\w-]{16,})",
        ),
        (("k_live_", "k_test_", "whsec_"), r"\b((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,})"),
        (("gsk_", "hf_", "r8_", "npm_"), r"\b((?:gsk|hf|r8|npm)_[A-Za-z0-9]{30,})"),
        (("xai-", "pplx-", "tvly-"), r"\b((?:xai|pplx|tvly(?:-[a-z]+)?)-[A-Za-z0-9]{24,})"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"\b(gh[pousr]_[A-Za-z0-9]{20,})"),
        (("github_pat_", "glpat-", "lsv2_", "pcsk_"), r"\b((?:github_pat_|glpat-|lsv2_|pcsk_)[\w-]{20,})"),
        (("xox",), r"\b(xox[abeprs]-[A-Za-z0-9-]{10,})"),
        (("AKIA", "ASIA"), r"(?<![\w+/])((?:AKIA|ASIA)[0-9A-Z]{16})(?![\w+/])"),
        (("AIza", "ya29."), r"(?<![\w+/-])(AIza[\w-]{30,}|ya29\.[\w.-]{30,})"),
        (("SG.",), r"\b(SG\.[\w-]{16,}\.[\w-]{16,})"),
        (("eyJ",), r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*)"),
        (
            ("PRIVATE KEY",),
            r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----.{0,16000}?-----END [A-Z ]*PRIVATE KEY-----)",
        ),
        (("earer ",), r"\b[Bb]earer ((?=[A-Za-z._~+/-]*+[0-9])[\w.~+/-]{12,}=*)"),
        (("Basic ",), r"(?i:authorization)\W{1,5}Basic ([A-Za-z0-9+/]{8,}=*)"),
        (("://",), r"://[^\s/:@]{0,200}:([^\s/@<]{1,200})@"),
    )
]

QUOTED_FIELD = re.compile(
    r"""(?P<quote>["']?)(?<![\w-])(?P<name>[A-Za-z][\w-]{1,60}+)(?P=quote)(?: ?: ?| ?= ?)"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.){1,4000}+)"|'(?P<single>(?:[^'\\\n]|\\.){1,4000}+)'|(?P<number>\d++)(?=[,}]))"""
)
"""A field inside text: JSON, a Python dict, or `name='value'`."""

QUERY_FIELD = re.compile(r"(?<![\w-])(?P<name>[A-Za-z][\w-]{1,60}+)=(?P<value>[^\s&#\"'<>;,)]++)")
QUERY_NAMES = frozenset(("key", "sig", "signature", "auth"))
"""Names that are secret in a URL, given a long enough value, and ordinary elsewhere."""

FIELD_CLUES = ("key", "token", "secret", "pass", "auth", "cookie", "credential", "sig")


@functools.lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`X-Api-Key` and `apiKey` as `x_api_key` and `api_key`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]", "_", name).lower()


@functools.lru_cache(maxsize=4096)
def is_secret_field(name: str) -> bool:
    return bool(_FIELD.search(plain_name(name)))


def is_opaque(value: str) -> bool:
    """Whether a value under an ambiguous name, such as `token`, looks like a credential."""
    return len(value) >= 16 and re.fullmatch(r"[\w.~+/=%-]+", value) is not None and not value.isalpha()


def is_distinctive(value: str) -> bool:
    return len(value) >= SHORTEST and value.lower() not in _STAND_INS


@functools.lru_cache(maxsize=4096)
def is_secret_variable(name: str) -> bool:
    return bool(_VARIABLE.search(name.upper())) and not _HARMLESS_VARIABLE.search(name.upper())


def environment_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    """The secret-looking variables, without those whose value is a path or a setting."""
    values = {
        name: environment.get(name, "").strip() for name in list(environment) if is_secret_variable(name)
    }
    return {
        name: value for name, value in values.items() if not re.match(r"[~.]?/[\w.-]+/|[A-Za-z]:\\", value)
    }


@functools.lru_cache(maxsize=1024)
def is_secret_header(name: str) -> bool:
    plain = plain_name(name)
    return is_secret_field(name) or bool(re.search(r"(?:^|_)(?<!idempotency_)(?:key|token|auth)$", plain))


def is_secret_cookie(name: str, value: str) -> bool:
    return is_opaque(value) or bool(re.search(r"(?i)sess|sid|token|auth|[cx]srf|key|secret", name))
