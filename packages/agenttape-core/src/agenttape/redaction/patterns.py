"""What counts as a secret by its name: a field, a header, a cookie or an environment variable."""

from __future__ import annotations

import enum
import functools
import re
from urllib.parse import unquote

from agenttape.redaction import appearance
from agenttape.redaction.appearance import is_opaque, is_random

SCHEME = re.compile(r"(?i)(?:bearer|basic|token|key|api-?key|bot|digest) +")

CLUES = ("key", "token", "secret", "pass", "pwd", "auth", "cookie", "credential", "sig")
"""Every built-in field name holds one of these."""


class Rule(enum.Enum):
    """When the value of a field with a suspect name is a secret."""

    ALWAYS = enum.auto()
    UNLESS_WORDS = enum.auto()
    COOKIES = enum.auto()
    IF_OPAQUE = enum.auto()
    IF_RANDOM = enum.auto()


_CERTAIN = (
    r"(?:^|_)(?:"
    r"(?:api|access|secret|private|signing|encryption|license|subscription|master|account|auth|app)_?key"
    r"|(?:access|refresh|id|auth|api|bearer|session|security|oauth|bot|private|csrf|xsrf|authorization)_?token"
    r"|(?:client|app|api)?secret|[a-z]{0,8}password|passwd|passphrase|amz_signature|goog_signature"
    r"|(?:db|database|mysql|pg|redis|smtp|mail|ftp|ssh|ldap|proxy|admin|root|user)_?(?:pass|pwd)"
    r")s?"
)
# A word after a secret's name that only says which copy it is, or in what form.
_COPY = (
    r"(?:_?\d{1,2}|_(?:confirm(?:ation)?|repeat|again|value|string|binary|data|base|b64|base64|pem|plain(?:text)?"
    r"|raw|old|new|prod(?:uction)?|staging|dev|test|live|primary|secondary))?$"
)
_RULES = (
    (Rule.ALWAYS, re.compile(f"{_CERTAIN}{_COPY}|^client_key_data$")),
    (Rule.UNLESS_WORDS, re.compile(r"(?:^|_)(?:authorization|credentials?)$")),
    (Rule.COOKIES, re.compile(r"(?:^|_)cookies?$")),
    (Rule.IF_OPAQUE, re.compile(f"(?:^|_)(?:token|pwd|auth|pass){_COPY}|^(?:csrfmiddleware|identity)token$")),
)
_SOME_KEY = re.compile(f"[a-z0-9]_key{_COPY}|^key_(?:string|material)$|^key[12]$")
_SERVICE_KEY = re.compile(
    r"(?:openai|azure|anthropic|google|gemini|stripe|pinecone|service|client|consumer|admin|shared|write)_key"
)
_ABOUT_A_SECRET = re.compile(f"{_CERTAIN}_")
_ORDINARY = re.compile(
    r"(?:^|_)(?:has|is|needs?|requires?|uses?|show|forgot|allow)_"
    r"|(?:^|_)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|marker|scroll|skip|sync"
    r"|delta|resume|resumption|start|starting|end|after|before|first|last|forward|backward|progress|idempotency"
    r"|request|cancel|cancellation|stop|bos|eos|pad|unk|sep|cls|mask)_token$"
)
_ORDINARY_KEY = re.compile(
    r"(?:^|_)(?:public|pub|publishable|site|host|gpg|sort|partition|range|hash|row|foreign|unique|cache|lookup"
    r"|idempotency|dedupe?|deduplication|routing|shard|group|object|s3|file|blob|storage|item|record|entity|doc"
    r"|document|message|thread|task|job|issue|project|parent|next|start|last|evaluated|page|websocket)_key"
)
_CARRIERS = frozenset(
    ("value", "values", "data", "raw", "plain", "plaintext", "string", "key", "current", "old", "new")
)
_DESCRIPTIVE = re.compile(
    r"(?:^|_)(?:id|uid|uuid|arn|ref|name|username|user|login|email|owner|account|project|label|title|description"
    r"|type|kind|format|pattern|method|provider|algorithm|status|version|scopes?|env|var|variable|prefix|hint"
    r"|url|uri|host|hostname|endpoint|region|database|path|file|at|on|by|date|time|created|updated|expires|expiry"
    r"|expiration)s?$|^\$"
)

_CERTAIN_VARIABLE = re.compile(r"(?:^|_)(?:PASS|PASSWD|PASSPHRASE)S?(?:_|$)|SECRET|PASSWORD|_PWD$")
_VARIABLE = re.compile(
    r"(?:^|_)(?:KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|PAT)S?(?:_|$)"
    r"|(?:APIKEY|TOKEN|SECRET|PASSWORD|_PWD|_AUTH|_AUTHORIZATION|_COOKIE)$"
)
_HARMLESS_VARIABLE = re.compile(
    r"(?:^|_)(?:PUBLIC|MAX|SORT|PARTITION|PAGE)_|(?:^GPG|CACHE|^PRIMARY|FOREIGN)_KEY$"
    r"|_(?:FILE|PATH|DIR|URL|URI|NAME|HEADER|TYPE|LIMIT|PREFIX|ENDPOINT|MODEL|METHOD|BACKEND|STORE|TTL|BUDGET"
    r"|EXPIRY|TIMEOUT|REGION|HOST|PROVIDER|SOURCE|MODE)$"
)
_LOGIN = re.compile(r"://[^\s/:@]*+:([^\s/@]++)@")
_LONGEST_NAME = 120


@functools.lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Spells `X-Api-Key` and `apiKey` as `x_api_key` and `api_key`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[-. \[/:]", "_", name).rstrip("]").lower()


@functools.lru_cache(maxsize=4096)
def suspicion(name: str) -> Rule | None:
    """Returns the rule that a field's name falls under, which is None for nearly all names."""
    plain = plain_name(name[-_LONGEST_NAME:])
    if not any(clue in plain for clue in CLUES) or _ORDINARY.search(plain):
        return None
    if plain == "client_token":  # Vault's is a credential. `ClientToken` is AWS's idempotency key.
        return Rule.IF_OPAQUE if name == plain else None
    if name == "Pwd" or (name.isupper() and plain.endswith(("_pass", "_pwd"))):
        return Rule.ALWAYS
    for rule, pattern in _RULES:
        if pattern.search(plain):
            return rule
    if _SOME_KEY.search(plain) and not _ORDINARY_KEY.search(plain):
        return Rule.IF_OPAQUE if name.isupper() or _SERVICE_KEY.search(plain) else Rule.IF_RANDOM
    if _ABOUT_A_SECRET.search(plain) and not _DESCRIPTIVE.search(plain):
        return Rule.IF_RANDOM
    return None


def is_secret_field(name: str, value: str) -> bool:
    """Some names have an everyday meaning too (`authorization: approved`), so the value has a say."""
    rule = suspicion(name)
    if rule is Rule.UNLESS_WORDS:
        return bool(SCHEME.match(value)) or not (
            re.fullmatch(r"[A-Za-z]{0,15}+(?:[ ,.]++[A-Za-z]*+)*+", value) or appearance.is_label(value)
        )
    if rule is Rule.COOKIES:
        return "=" in value or is_opaque(value)
    if rule is Rule.IF_OPAQUE:
        return is_opaque(value[scheme.end() :] if (scheme := SCHEME.match(value)) else value)
    if rule is Rule.IF_RANDOM:
        return len(value) >= 20 and is_random(value) and not appearance.is_uuid(value)
    return rule is Rule.ALWAYS


def is_secret_setting(name: str, value: str) -> bool:
    """In a settings file or a command a bare `key` can be secret too. One in hex is more often a hash."""
    if name.lower() != "key":
        return is_secret_field(name, value)
    return len(value) >= 20 and value not in (value.lower(), value.upper()) and is_random(value)


def is_secret_entry(name: str, key: str, value: str) -> bool:
    """Judges an entry of a mapping that stands under a suspect name, such as `credentials: {value: ...}`."""
    plain, rule = plain_name(key), suspicion(name)
    if rule is None or rule is Rule.COOKIES:
        return False
    if plain in _CARRIERS:
        return is_secret_field(name, value)
    return rule in (Rule.ALWAYS, Rule.UNLESS_WORDS) and not _DESCRIPTIVE.search(plain) and is_opaque(value)


def is_secret_parameter(name: str, value: str) -> bool:
    """In a URL a few more names can be secret."""
    name = name.lower()
    if name in ("sig", "signature"):
        return len(value) >= 12 and is_opaque(value)
    return is_random(value) and (name == "key" or (name == "code" and len(value) >= 20))


def is_secret_number(name: str) -> bool:
    return suspicion(name) is Rule.ALWAYS and "pass" in name.lower()


def holds_cookies(name: str) -> bool:
    return suspicion(name) is Rule.COOKIES


def is_secret_header(name: str) -> bool:
    plain = plain_name(name)
    if plain.endswith("_key"):
        return "idempotency" not in plain
    return suspicion(name) not in (None, Rule.IF_RANDOM)


def is_secret_cookie(name: str, value: str) -> bool:
    """Every cookie is hidden where it is set. Only these are hunted for elsewhere."""
    return (len(value) >= 16 and is_opaque(value)) or bool(
        re.search(r"(?i)sess|sid|token|auth|[cx]srf|key", name)
    )


@functools.lru_cache(maxsize=4096)
def _is_suspect_variable(name: str) -> bool:
    return bool(_VARIABLE.search(name.upper())) and not _HARMLESS_VARIABLE.search(name.upper())


def _is_secret_variable(name: str, value: str) -> bool:
    if not _is_suspect_variable(name) or appearance.is_path(value):
        return False
    if _CERTAIN_VARIABLE.search(name.upper()) or suspicion(name) is Rule.ALWAYS:
        return True
    return not (appearance.is_word(value) or appearance.is_label(value))


def secret_in_variable(name: str, value: str) -> str | None:
    """Returns an environment variable's value if that is a secret, or else the password in a URL."""
    if _is_secret_variable(name, value):
        return value
    login = _LOGIN.search(value) if "@" in value else None
    return unquote(login[1]) if login else None
