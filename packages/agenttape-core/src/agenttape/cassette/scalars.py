"""The standard library's value types that are stored as one piece of text."""

from __future__ import annotations

import base64
import datetime as dt
import importlib
import pathlib
import struct
from collections.abc import Callable, Iterable
from typing import Any


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def from_base64(text: str) -> bytes:
    return base64.b64decode(text, validate=True)


def pack_vector(vector: Iterable[float]) -> dict[str, str]:
    """Four bytes a number where that is exact, else eight."""
    numbers = [float(number) for number in vector]
    try:
        data = struct.pack(f"<{len(numbers)}f", *numbers)
        if list(struct.unpack(f"<{len(numbers)}f", data)) == numbers:
            return {"$type": "float32", "value": to_base64(data)}
    except OverflowError:
        pass
    return {"$type": "float64", "value": to_base64(struct.pack(f"<{len(numbers)}d", *numbers))}


def _unpack_vector(code: str, text: str) -> list[float]:
    data = from_base64(text)
    return list(struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data))


def _dump_datetime(value: dt.datetime) -> str:
    zone = getattr(value.tzinfo, "key", None)
    return f"{value.isoformat()}[{zone}]" if zone else value.isoformat()


def _load_datetime(text: str) -> dt.datetime:
    stamp, _, zone = text.removesuffix("]").partition("[")
    value = dt.datetime.fromisoformat(stamp)
    if not zone:
        return value
    tzinfo = _standard("zoneinfo", "ZoneInfo")(zone)
    placed = value.replace(tzinfo=tzinfo)
    # Converting would move a time that the clocks skipped.
    return placed if placed.utcoffset() == value.utcoffset() else value.astimezone(tzinfo)


def _dump_timedelta(value: dt.timedelta) -> str:
    micros = value // dt.timedelta(microseconds=1)
    seconds, rest = divmod(abs(micros), 10**6)
    return f"{'-' * (micros < 0)}{seconds}.{rest:06}".rstrip("0").rstrip(".") + "s"


def _load_timedelta(text: str) -> dt.timedelta:
    seconds, _, rest = text.removesuffix("s").partition(".")
    return dt.timedelta(microseconds=int(seconds + rest.ljust(6, "0")[:6]))


def _load_fraction(text: str) -> Any:
    # From two integers: Fraction("1e999999999") would compute the power.
    return _standard("fractions", "Fraction")(*map(int, text.split("/")))


def _standard(module: str, name: str) -> Callable[..., Any]:
    return lambda *args: getattr(importlib.import_module(module), name)(*args)


LOADERS: dict[str, Callable[[str], Any]] = {
    "bytes": from_base64,
    "bytearray": lambda text: bytearray(from_base64(text)),
    "str": lambda text: from_base64(text).decode("utf-8", "surrogatepass"),
    "int": lambda text: int(text, 16),
    "float": float,
    "complex": complex,
    "date": lambda text: dt.date.fromisoformat(text),
    "time": lambda text: dt.time.fromisoformat(text),
    "datetime": _load_datetime,
    "timedelta": _load_timedelta,
    "decimal": _standard("decimal", "Decimal"),
    "fraction": _load_fraction,
    "uuid": _standard("uuid", "UUID"),
    "path": pathlib.Path,
    "posix_path": pathlib.PurePosixPath,
    "windows_path": pathlib.PureWindowsPath,
    "ip_address": _standard("ipaddress", "ip_address"),
    "range": lambda text: range(*map(int, text.split(":"))),
    "secret": _standard("pydantic", "SecretStr"),
    "float32": lambda text: _unpack_vector("f", text),
    "float64": lambda text: _unpack_vector("d", text),
}

# By package and class name, so that none of these modules is imported to be asked about.
DUMPERS: dict[tuple[str, str], tuple[str, Callable[[Any], str]]] = {
    ("builtins", "bytes"): ("bytes", to_base64),
    ("builtins", "bytearray"): ("bytearray", to_base64),
    ("builtins", "complex"): ("complex", repr),
    ("builtins", "range"): ("range", lambda value: f"{value.start}:{value.stop}:{value.step}"),
    ("datetime", "date"): ("date", lambda value: value.isoformat()),
    ("datetime", "time"): ("time", lambda value: value.isoformat()),
    ("datetime", "datetime"): ("datetime", _dump_datetime),
    ("datetime", "timedelta"): ("timedelta", _dump_timedelta),
    ("freezegun", "FakeDate"): ("date", lambda value: value.isoformat()),
    ("freezegun", "FakeDatetime"): ("datetime", _dump_datetime),
    ("decimal", "Decimal"): ("decimal", str),
    ("fractions", "Fraction"): ("fraction", str),
    ("uuid", "UUID"): ("uuid", str),
    ("pathlib", "PosixPath"): ("path", str),
    ("pathlib", "WindowsPath"): ("path", lambda value: value.as_posix()),
    ("pathlib", "PurePosixPath"): ("posix_path", str),
    ("pathlib", "PureWindowsPath"): ("windows_path", str),
    ("ipaddress", "IPv4Address"): ("ip_address", str),
    ("ipaddress", "IPv6Address"): ("ip_address", str),
    ("pydantic", "SecretStr"): ("secret", lambda value: value.get_secret_value()),
}
