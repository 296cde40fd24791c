"""`Fault`: a failure to inject, as the user describes it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from agenttape.config.selectors import Selectors
from agenttape.errors import UsageError
from agenttape.text import suggest

_RAISING = ("rate_limit", "timeout", "server_error", "disconnect")
_CORRUPTING = ("truncate", "malformed_json")


@dataclass(frozen=True)
class Fault:
    """A failure to inject into the calls that `target` selects, such as `"llm"` or `"tool:charge_*"`.

    `error` is `rate_limit`, `timeout`, `server_error`, `disconnect`, `truncate`, `malformed_json`, or an
    exception. It hits `times` calls in a row from the `nth` on (None: all of them). With a `rate`, it hits
    each call from the `nth` on with that chance.
    """

    target: str
    error: str | BaseException | type[BaseException]
    nth: int = 1
    times: int | None = 1
    rate: float | None = None
    retry_after: float = 1
    """The seconds in a rate limit's Retry-After header, which is rounded up, and its `retry-after-ms`."""

    def __post_init__(self) -> None:
        if not Selectors(self.target):
            raise UsageError('a fault needs a target, such as "llm" or "tool:search_*"')
        if not (is_exception(self.error) or self.error in (*_RAISING, *_CORRUPTING)):
            raise UsageError(
                f"unknown fault {self.error!r}: {suggest(str(self.error), _RAISING + _CORRUPTING)}"
            )
        for name, value in (("nth", self.nth), ("times", 1 if self.times is None else self.times)):
            if type(value) is not int or value < 1:
                raise UsageError(f"a fault's {name} must be a whole number, 1 or more, not {value!r}")
        if not (isinstance(self.retry_after, int | float) and 0 <= self.retry_after < math.inf):
            raise UsageError(f"a fault's retry_after must be a number of seconds, not {self.retry_after!r}")
        if self.rate is not None and not (isinstance(self.rate, int | float) and 0 <= self.rate <= 1):
            raise UsageError(f"a fault's rate must lie between 0 and 1, not {self.rate!r}")

    @property
    def label(self) -> str:
        error = self.error
        name = error if isinstance(error, str) else getattr(error, "__name__", type(error).__name__)
        return f"{name} on {self.target}"

    @property
    def corrupts(self) -> bool:
        """Whether it damages an answer, and does not raise in its place."""
        return self.error in _CORRUPTING

    spoils = corrupts  # Its released name.


def is_exception(value: Any) -> bool:
    return isinstance(value, BaseException) or (isinstance(value, type) and issubclass(value, BaseException))
