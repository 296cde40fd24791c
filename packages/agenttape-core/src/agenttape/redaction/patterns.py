"""What counts as a secret by its name: a field, a header, a cookie or an environment variable."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

SHORTEST = 8
"""A shorter secret is redacted in its own field, but not hunted for elsewhere: it could be any word."""

SCHEME = re.compile(r"(?i)(?:bearer|basic|token|key|api-?key|bot|digest) +")

ENDINGS = ("key", "token", "secret", "pass", "pwd", "auth", "cookie", "credential", "sig")
"""The last word of every built-in field name starts with one of these, or ends with it."""

_CERTAIN = re.compile(
    r"(?:^|_)(?:"
    r"(?:api|access|secret|private|signing|encryption|license|subscription|master|account|auth|app)_?key"
    r"|(?:access|refresh|id|auth|api|bearer|session|security|oauth|bot|private|csrf|xsrf|authorization)_?token"
    r"|(?:client|app|api)?secret|password|passwd|passphrase|amz_signature|goog_signature"
    r")s?$"
)
_UNLESS_WORDS = re.compile(r"(?:^|_)(?:authorization|credentials?)$")
_IF_OPAQUE = re.compile(r"(?:^|_)(?:token|pwd|auth)$|^pass$|^csrfmiddlewaretoken$")
_COOKIES = re.compile(r"(?:^|_)cookies?$")
_ORDINARY = re.compile(
    r"(?:^|_)(?:has|is|needs?|requires?|uses?|show|forgot|allow)_"
    r"|(?:^|_)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|marker|scroll|skip|sync"
    r"|delta|resume|resumption|start|starting|end|after|before|first|last|forward|backward|progress|idempotency"
    r"|request|client|cancel|cancellation|stop|bos|eos|pad|unk|sep|cls|mask)_token$"
)
_CARRIERS = frozenset(
    ("value", "values", "data", "raw", "plain", "plaintext", "string", "key", "current", "old", "new")
)
_DESCRIPTIVE = re.compile(
    r"(?:^|_)(?:id|uid|uuid|arn|ref|name|username|user|login|email|owner|account|project|label|title|description"
    r"|type|kind|format|pattern|method|provider|algorithm|status|version|scopes?|env|var|variable|prefix|hint"
    r"|url|uri|host|hostname|endpoint|region|database|path|file|at|on|by|date|time|created|updated|expires|expiry"
    r"|expiration)$|^\$"
)
_IN_URLS = frozenset(("key", "sig", "signature", "auth"))

_VARIABLE = re.compile(
    r"(?:^|_)(?:KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|PAT)S?(?:_|$)"
    r"|(?:APIKEY|TOKEN|SECRET|PASSWORD|_PWD|_AUTH|_AUTHORIZATION|_COOKIE)$"
)
_HARMLESS_VARIABLE = re.compile(
    r"(?:^|_)(?:PUBLIC|MAX|SORT|PARTITION|PAGE)_|(?:^GPG|CACHE|^PRIMARY|FOREIGN)_KEY$"
    r"|_(?:FILE|PATH|DIR|URL|URI|NAME|HEADER|TYPE|LIMIT|PREFIX|ENDPOINT|MODEL|METHOD|BACKEND|STORE|TTL|BUDGET"
    r"|EXPIRY|TIMEOUT|REGION|HOST|PROVIDER|SOURCE|MODE)$"
)
_PATH = re.compile(r"(?:~|\.{0,2})/[a-z_.][\w.-]*/|[A-Za-z]:\\")
_LOGIN = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_STAND_INS = frozenset(
    """anything changeme default disabled localhost not-needed not_needed password placeholder postgres
    postgresql required undefined""".split()  # noqa: SIM905
)
_MASK = re.compile(
    r"(?i)[<\[(]?(?:redacted|masked|hidden|filtered|scrubbed)[>\])]?|\*{3,}|<redacted:\d{1,9}>"
)
_OPAQUE = re.compile(r"[\w.~+/=%:|!$-]+", re.ASCII)


@functools.lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`X-Api-Key` and `apiKey` as `x_api_key` and `api_key`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[-. \[]", "_", name).rstrip("]").lower()


@functools.lru_cache(maxsize=4096)
def suspicion(name: str) -> re.Pattern[str] | None:
    """The rule that a field's name falls under. None for nearly all names."""
    plain = plain_name(name)
    rule = next(
        (rule for rule in (_CERTAIN, _UNLESS_WORDS, _COOKIES, _IF_OPAQUE) if rule.search(plain)), None
    )
    return None if rule is None or _ORDINARY.search(plain) else rule


def is_secret_field(name: str, value: str) -> bool:
    """Some names have an everyday meaning too (`authorization: approved`), so the value has a say."""
    rule = suspicion(name)
    if rule is _UNLESS_WORDS:
        return bool(SCHEME.match(value)) or not re.fullmatch(r"[A-Za-z]{0,15}+(?:[ ,.]++[A-Za-z]*+)*+", value)
    if rule is _COOKIES:
        return "=" in value or is_opaque(value)
    if rule is _IF_OPAQUE:
        return is_opaque(value[scheme.end() :] if (scheme := SCHEME.match(value)) else value)
    return rule is not None


def is_secret_entry(name: str, key: str, value: str) -> bool:
    """For an entry of a mapping that stands under a suspect name, such as `credentials: {value: ...}`."""
    plain, rule = plain_name(key), suspicion(name)
    if rule is None or rule is _COOKIES:
        return False
    if plain in _CARRIERS:
        return is_secret_field(name, value)
    return rule is not _IF_OPAQUE and not _DESCRIPTIVE.search(plain) and is_opaque(value)


def is_secret_parameter(name: str, value: str) -> bool:
    """In a URL a few more names are secret, such as `key`."""
    return name.lower() in _IN_URLS and is_opaque(value) and len(value) >= 12 and "/" not in value[:12]


def is_secret_number(name: str) -> bool:
    return suspicion(name) is _CERTAIN and "pass" in name.lower()


def holds_cookies(name: str) -> bool:
    return suspicion(name) is _COOKIES


def is_secret_header(name: str) -> bool:
    plain = plain_name(name)
    return bool(suspicion(name)) or (plain.endswith("_key") and "idempotency" not in plain)


def is_secret_cookie(name: str, value: str) -> bool:
    """Every cookie is hidden where it is set. Only these are hunted for elsewhere."""
    return (len(value) >= 16 and is_opaque(value)) or bool(
        re.search(r"(?i)sess|sid|token|auth|[cx]srf|key", name)
    )


def is_opaque(value: str) -> bool:
    """Whether a value looks like a credential, and not like a word, a number or a blockchain address."""
    if len(value) < SHORTEST or not _OPAQUE.fullmatch(value) or value.startswith("0x") or "://" in value:
        return False
    if re.search(r"\d", value):
        return len(value) >= 16 or bool(re.search(r"[A-Za-z]", value))
    return len(value) >= 16 and bool(re.search(r"[A-Za-z][^a-z]+[A-Za-z]|^[a-z]{24}", value))


def is_mask(value: str) -> bool:
    """Whether a value has been hidden already, here or by whoever sent it."""
    return _MASK.fullmatch(value) is not None


def is_distinctive(value: str) -> bool:
    return len(value) >= SHORTEST and value.lower() not in _STAND_INS and not is_mask(value)


@functools.lru_cache(maxsize=4096)
def _is_secret_variable(name: str) -> bool:
    return bool(_VARIABLE.search(name.upper())) and not _HARMLESS_VARIABLE.search(name.upper())


def environment_secrets(environment: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The secret-looking variables, less those that hold a path, and the password in any URL."""
    for name in list(environment):
        value = environment.get(name, "").strip()
        if _is_secret_variable(name) and not _PATH.match(value):
            yield name, value
        elif "@" in value and (login := _LOGIN.search(value)):
            yield name, unquote(login[1])
