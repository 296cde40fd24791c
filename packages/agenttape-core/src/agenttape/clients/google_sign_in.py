"""The sign-in to Vertex AI. It differs from run to run, and from machine to machine, so it is on no tape."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from agenttape.adapter import cloud_keys, is_taping
from agenttape.clients.sdk_base import replays_format_1
from agenttape.config.placeholder_keys import placeholder

__tracebackhide__ = True

TOKEN = placeholder("google_access_token")


def project_or_placeholder(project: str | None) -> str:
    return project or os.environ.get("GOOGLE_CLOUD_PROJECT") or placeholder("project")


def _is_ours() -> bool:
    """Whether to handle a sign-in. Format 1 recorded its requests like any others, and holds them."""
    return is_taping() and not replays_format_1()


def _is_served() -> bool:
    return _is_ours() and cloud_keys.GOOGLE.is_keyless()


def _for_real() -> AbstractContextManager[None]:
    return cloud_keys.signing_in() if _is_ours() else nullcontext()


def answered_by(served: Callable[..., Any]) -> Callable[[Any], Any]:
    """Makes the hook for a step of a sign-in. Where no request can reach Google, `served` takes its place."""

    def make(original: Any) -> Any:
        def sign_in(*args: Any, **kwargs: Any) -> Any:
            if _is_served():
                return served(*args, **kwargs)
            with _for_real():
                return original(*args, **kwargs)

        async def asign_in(*args: Any, **kwargs: Any) -> Any:
            if _is_served():
                return served(*args, **kwargs)
            with _for_real():
                return await original(*args, **kwargs)

        return asign_in if inspect.iscoroutinefunction(original) else sign_in

    return make
