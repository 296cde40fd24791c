"""The parts of AWS's HTTP traffic that differ between two runs of the same program."""

from __future__ import annotations

import base64
import hashlib
import re
import threading
import zlib
from collections.abc import Callable, Sequence

Headers = Sequence[tuple[str, str]]

_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GENERATED = b"generated-by-botocore"
_MOST_TOKENS = 4096
_ACCOUNT_HOST = re.compile(r"(?<=^https://)\d{12}\.ddb(?=\.[a-z0-9-]+\.(?:amazonaws\.com|api\.aws)[:/])")
# The parameters of a presigned URL in each version of AWS's signatures. The first two are always there.
_SIGNED = (
    ("X-Amz-Signature", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Security-Token"),
    ("Signature", "AWSAccessKeyId", "Expires", "x-amz-security-token"),
)
# The headers of AWS that sign, check or trace a request, or hold a key. All others are its operation's parameters.
_NO_PARAMETER = re.compile(
    r"x-amzn?-(date|target|security-token|s3session-token|sso[-_]bearer[-_]token|region-set|user-agent|trace-id"
    r"|query-mode|api-version|te|trailer|decoded-content-length|content-sha256|(sdk-)?checksum-.*"
    r"|.*-customer-key(-md5)?)"
)
_OBJECT_CHECKSUMS: dict[str, Callable[[bytes], bytes]] = {
    "x-amz-checksum-crc32": lambda data: zlib.crc32(data).to_bytes(4),
    "x-amz-checksum-sha1": lambda data: hashlib.sha1(data, usedforsecurity=False).digest(),
    "x-amz-checksum-sha256": lambda data: hashlib.sha256(data).digest(),
    "x-amz-checksum-sha512": lambda data: hashlib.sha512(data).digest(),
}

_lock = threading.Lock()
_tokens: dict[bytes, str | None] = {}
"""The idempotency tokens that botocore made up, each with the id of the API call that first sent it."""


def note_token(token: str) -> None:
    """Remembers an idempotency token that botocore has made up for the call that it is about to send."""
    with _lock:
        _tokens[token.encode()] = None
        if len(_tokens) > _MOST_TOKENS:
            del _tokens[next(iter(_tokens))]


def without_tokens(data: bytes, call_id: str) -> bytes:
    """Returns a URL or a body with a fixed word for each token that botocore made up for this call.

    A token that the program has read from a reply and sends in a later call stays, since replay has it too.
    """

    def replaced(found: re.Match[bytes]) -> bytes:
        with _lock:
            if _tokens.get(found[0], "") not in (None, call_id):
                return found[0]
            _tokens[found[0]] = call_id
        return _GENERATED

    return _UUID.sub(replaced, data) if _tokens else data


def parameters_in(headers: Headers) -> dict[str, str]:
    """Returns the parameters that travel as headers, such as the source of a copy or an object's ACL."""
    named = {name.lower(): value for name, value in headers if name[:5].lower() == "x-amz"}
    return {name: named[name] for name in sorted(named) if not _NO_PARAMETER.fullmatch(name)}


def without_account(url: str) -> str:
    """DynamoDB has a host for each account, which botocore uses only if its credentials name the account."""
    return _ACCOUNT_HOST.sub("dynamodb", url)


def without_signature(url: str) -> str:
    """Returns a presigned URL without the parts that follow from the time and the credentials."""
    address, _, query = url.partition("?")
    if "Signature=" not in query:
        return url
    pairs = {pair: pair.partition("=")[0] for pair in query.split("&")}
    for signed in _SIGNED:
        if set(signed[:2]) <= set(pairs.values()):
            kept = "&".join(pair for pair, name in pairs.items() if name not in signed)
            return f"{address}?{kept}" if kept else address
    return url


def with_checksums(headers: Headers, body: Sequence[bytes], *, is_object: bool) -> Headers:
    """Returns a reply's headers with the checksums of this body, which may have been redacted or edited.

    S3's checksums describe the body only if that `is_object`: the whole of what was stored.
    """
    computed = []
    for name, value in headers:
        if name == "x-amz-crc32":
            value = str(zlib.crc32(b"".join(body)))
        elif is_object and name in _OBJECT_CHECKSUMS and "-" not in value:  # With a dash, it is one of parts.
            value = base64.b64encode(_OBJECT_CHECKSUMS[name](b"".join(body))).decode()
        computed.append((name, value))
    return computed


def unchunked(data: bytes) -> bytes:
    """Returns the content of an upload in the `aws-chunked` encoding, without its checksum and signatures."""
    pieces: list[bytes] = []
    at = 0
    while True:
        start = data.index(b"\r\n", at) + 2
        size = int(data[at : start - 2].partition(b";")[0], 16)
        if size <= 0:
            return b"".join(pieces)
        pieces.append(data[start : start + size])
        at = start + size + 2
