"""boto3 against a loopback server, with no way to real credentials."""

import json
import os
import struct
import zlib

REGION = "us-east-1"


def isolate(monkeypatch):
    """Hides this machine's AWS settings and files, and switches the instance metadata service off."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")


_loaders = []


def session(*keys, **options):
    """A new session. All share one loader, since reading botocore's data again takes a tenth of a second."""
    import boto3
    import botocore.session

    core = botocore.session.get_session()
    if not _loaders:
        _loaders.append(core.get_component("data_loader"))
    core.register_component("data_loader", _loaders[0])
    return boto3.Session(*keys, region_name=REGION, botocore_session=core, **options)


def client(service, url, **options):
    return session("dummy-access", "dummy-secret").client(service, endpoint_url=url, **options)


EVENT_STREAM = {"Content-Type": "application/vnd.amazon.eventstream"}


def frame(name, payload, kind="event"):
    """One frame of an event stream, written here so that the tests do not rely on AgentTape's own writer."""
    if kind == "error":
        headers, data = {":error-code": name, ":error-message": payload}, b""
    else:
        headers, data = (
            {f":{kind}-type": name, ":content-type": "application/json"},
            json.dumps(payload).encode(),
        )
    packed = b"\x04sent\x08" + bytes(8)  # A header that is not text.
    for key, value in {**headers, ":message-type": kind}.items():
        packed += struct.pack(f">B{len(key)}sBH", len(key), key.encode(), 7, len(value)) + value.encode()
    start = struct.pack(">II", 16 + len(packed) + len(data), len(packed))
    start += struct.pack(">I", zlib.crc32(start)) + packed + data
    return start + struct.pack(">I", zlib.crc32(start))


def frames(events):
    """The frames for events as boto3 gives them, with Bedrock's padding."""
    return [frame(name, {**payload, "p": "abc"}) for event in events for name, payload in event.items()]


def delta(index, **fields):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": fields}}


def start(index, **fields):
    return {"contentBlockStart": {"contentBlockIndex": index, "start": fields}}


def stop(index):
    return {"contentBlockStop": {"contentBlockIndex": index}}


USAGE = {"usage": {"inputTokens": 12, "outputTokens": 5, "totalTokens": 17}, "metrics": {"latencyMs": 300}}


def stream(*events, reason="end_turn"):
    """The events of a whole ConverseStream, around those of its blocks."""
    ending = [{"messageStop": {"stopReason": reason}}, {"metadata": USAGE}]
    return [{"messageStart": {"role": "assistant"}}, *events, *ending]


def reply(*blocks, reason="end_turn"):
    """The body of a Converse reply."""
    return {
        "output": {"message": {"role": "assistant", "content": list(blocks)}},
        "stopReason": reason,
        **USAGE,
    }
