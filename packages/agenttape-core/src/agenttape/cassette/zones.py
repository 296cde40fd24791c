"""Time zones, of the standard library, dateutil, pytz and pydantic."""

from __future__ import annotations

import datetime as dt
import importlib
import re
from typing import Any

from agenttape.cassette.stored import BadValue, Codec

_KEY = re.compile(r"[\w+-]+(/[\w+-]+)*")


def details(value: dt.datetime | dt.time) -> dict[str, Any]:
    """What the text of a time does not say: its fold, and a zone that is more than an offset or a key."""
    zone = value.tzinfo
    in_text = (
        zone is None
        or (type(zone) is dt.timezone and len(zone.__getinitargs__()) == 1)  # type: ignore[attr-defined]
        or (isinstance(value, dt.datetime) and type(zone).__name__ == "ZoneInfo")
    )
    return {"zone": None if in_text else zone, "fold": value.fold}


def with_details(value: Any, zone: Any, fold: int) -> Any:
    """Gives a time that was read from text its zone and fold again."""
    if zone is None:
        return value.replace(fold=fold) if fold else value
    placed = value.replace(tzinfo=zone, fold=fold)
    if isinstance(value, dt.time) or value.tzinfo is None or placed.utcoffset() == value.utcoffset():
        return placed
    return value.astimezone(zone)


def _dump_offset(zone: dt.tzinfo) -> tuple[Any, dict[str, Any]]:
    if isinstance(zone, dt.timezone):
        name = zone.tzname(None) if len(zone.__getinitargs__()) > 1 else None  # type: ignore[attr-defined]
    else:
        name = getattr(zone, "_name", None)
    return zone.utcoffset(None), {"label": name}


def _load_timezone(offset: dt.timedelta, extras: dict[str, Any]) -> dt.timezone:
    return dt.timezone(offset, extras["label"]) if "label" in extras else dt.timezone(offset)


def _key(key: Any) -> str:
    """Checks the name of a zone, which some libraries would also take as the path of any file."""
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise BadValue(f"{key!r} is not the name of a time zone")
    return key


def _dump_dateutil(zone: Any) -> tuple[Any, dict[str, Any]]:
    kind = type(zone).__name__
    if kind == "tzoffset":
        return _dump_offset(zone)
    if kind == "tzfile":
        return _key(getattr(zone, "key", None) or zone._filename.rpartition("zoneinfo/")[2]), {}
    return kind, {}


def _load_dateutil(value: Any, extras: dict[str, Any]) -> Any:
    tz = importlib.import_module("dateutil.tz")
    if isinstance(value, dt.timedelta):
        return tz.tzoffset(extras.get("label"), value)
    zone = getattr(tz, value)() if value in ("tzutc", "tzlocal") else tz.gettz(_key(value))
    if zone is None:
        raise BadValue(f"dateutil knows no time zone {value!r}")
    return zone


def _named(tag: str, attribute: str, module: str, function: str) -> Codec:
    return Codec(
        tag,
        lambda zone: (_key(getattr(zone, attribute)), {}),
        lambda key, _: getattr(importlib.import_module(module), function)(_key(key)),
    )


def _load_pydantic(offset: dt.timedelta, _: dict[str, Any]) -> Any:
    return importlib.import_module("pydantic_core").TzInfo(offset.total_seconds())


_DATEUTIL = Codec("dateutil.zone", _dump_dateutil, _load_dateutil)

CODECS = {
    ("datetime", "timezone"): Codec("timezone", _dump_offset, _load_timezone),
    ("zoneinfo", "ZoneInfo"): _named("zoneinfo", "key", "zoneinfo", "ZoneInfo"),
    ("pytz", "BaseTzInfo"): _named("pytz.zone", "zone", "pytz", "timezone"),
    ("pydantic_core", "TzInfo"): Codec("pydantic.zone", _dump_offset, _load_pydantic),
    **{("dateutil", name): _DATEUTIL for name in ("tzutc", "tzlocal", "tzoffset", "tzfile")},
}
