"""Keeping OpenTelemetry's HTTP exporters off the tape, for a framework that is instrumented with it."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from agenttape.adapter.drivers import current_tape, untaped
from agenttape.adapter.seams import Hook, Seams
from agenttape.adapter.targets import Target

_PACKAGE = "opentelemetry.exporter.otlp.proto.http"
_EXPORTERS = (
    "trace_exporter:OTLPSpanExporter",
    "metric_exporter:OTLPMetricExporter",
    "log_exporter:OTLPLogExporter",
    "_log_exporter:OTLPLogExporter",
)


def _export(original: Any) -> Any:
    """A batch holds times and random ids, so it could never be matched. A replay sends none."""

    def export(*args: Any, **kwargs: Any) -> Any:
        if (tape := current_tape()) and tape.options.offline:
            return _success(inspect.unwrap(original))
        with untaped():
            return original(*args, **kwargs)

    return export


def _success(export: Any) -> Any:
    """Each exporter has an enum of its own, whose name depends on the version."""
    result_type = export.__annotations__["return"]
    return export.__globals__.get(result_type, result_type).SUCCESS


def _hook(exporter: str) -> Hook:
    target = f"{_PACKAGE}.{exporter}.export"
    return Hook(target, _export, lazy=True, when=functools.cache(Target.parse(target).module_exists))


OTLP_EXPORTS = Seams(map(_hook, _EXPORTERS))
