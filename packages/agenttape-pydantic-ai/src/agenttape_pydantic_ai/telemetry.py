"""Requests that Pydantic AI makes for itself. They are no part of a run."""

from __future__ import annotations

from typing import Any

from agenttape.adapter import OTLP_EXPORTS, Hook, may_intervene, untaped


def _check_version(original: Any) -> Any:
    def check(*args: Any, **kwargs: Any) -> Any:
        if may_intervene():
            return None
        with untaped():  # Under a Recorder it runs as it always does.
            return original(*args, **kwargs)

    return check


SEAMS = [Hook("pydantic_ai._version_check:start_version_check", _check_version), OTLP_EXPORTS]
