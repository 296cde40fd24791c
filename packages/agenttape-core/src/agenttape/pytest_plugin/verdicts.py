"""A skip or an expected failure may hide a missing cassette, but never a miss."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import pytest

from agenttape.errors import CassetteError, TapeError

if TYPE_CHECKING:
    from agenttape.engine.engine import Engine


def must_show(tape: Engine) -> bool:
    """Whether the tape has failed over something that the test did."""
    return tape.error is not None and (tape.asked or not isinstance(tape.error, CassetteError))


def is_skip(raised: BaseException) -> bool:
    unittest = sys.modules.get("unittest")
    return isinstance(raised, pytest.skip.Exception) or bool(
        unittest and isinstance(raised, unittest.SkipTest)
    )


def is_expected(item: pytest.Item, raised: BaseException | None) -> bool:
    """Whether an `xfail` marker names this very error of AgentTape's."""
    for marker in item.iter_markers("xfail"):
        named = marker.kwargs.get("raises")
        for cls in named if isinstance(named, tuple) else (named,):
            if isinstance(cls, type) and issubclass(cls, TapeError) and isinstance(raised, cls):
                return True
    return False


def is_unittests_expected_failure(item: pytest.Item, raised: BaseException | None) -> bool:
    unittest = sys.modules.get("unittest")
    is_case = bool(unittest and isinstance(getattr(item, "instance", None), unittest.TestCase))
    return is_case and isinstance(raised, pytest.xfail.Exception)


def tape_error_in(raised: BaseException | None) -> TapeError | None:
    """The tape's error that a test raised. A cassette that cannot be read is left to `must_show`."""
    if isinstance(raised, BaseExceptionGroup):
        return next(filter(None, map(tape_error_in, raised.exceptions)), None)
    return raised if isinstance(raised, TapeError) and not isinstance(raised, CassetteError) else None


def fail(report: pytest.TestReport, error: BaseException) -> None:
    """Turns the report of a skip or an expected failure into a failure."""
    how = "is expected to fail" if hasattr(report, "wasxfail") else "was skipped"
    vars(report).pop("wasxfail", None)
    report.outcome = "failed"
    report.longrepr = f"{type(error).__name__}: {error}\n\nThe test {how}, which does not excuse this."
