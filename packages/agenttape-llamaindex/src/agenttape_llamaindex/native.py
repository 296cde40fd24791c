"""This adapter's part of the `native` field of a response, an error or a document."""

from __future__ import annotations

from agenttape.adapter import Json

DIALECT = "llamaindex"


def native_of(stored: Json) -> Json:
    """Returns a copy of this adapter's part. Raises if it is damaged, which the engine reports with its line."""
    native = stored.get("native", {})
    own = native.get(DIALECT, {}) if isinstance(native, dict) else native
    if not isinstance(own, dict | None):
        raise TypeError(f"native.{DIALECT} must be a mapping")
    return dict(own or {})


def with_native(stored: Json, native: Json) -> Json:
    """Adds this adapter's part, unless it is empty."""
    return {**stored, "native": {DIALECT: native}} if native else stored


def without_empty(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}
