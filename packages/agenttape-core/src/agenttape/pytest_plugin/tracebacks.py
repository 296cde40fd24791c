"""A tape's error is shown with the user's own frames, and without the framework's stack around them."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from agenttape.errors import MismatchError, TapeError

_MOST_OTHERS = 5


def errors_in(raised: BaseException) -> list[BaseException]:
    """An error, its causes and the members of its groups, each once. The groups themselves are left out."""
    found: dict[int, BaseException] = {}
    waiting = [raised]
    while waiting:
        error = waiting.pop()
        if id(error) in found:
            continue
        found[id(error)] = error
        cause = error.__cause__
        if cause is None and not error.__suppress_context__:
            cause = error.__context__
        if cause is not None:
            waiting.append(cause)
        if isinstance(error, BaseExceptionGroup):
            waiting += reversed(error.exceptions)
    return [error for error in found.values() if not isinstance(error, BaseExceptionGroup)]


def wants_all(config: pytest.Config) -> bool:
    """Whether the run asked for whole tracebacks."""
    return bool(config.getoption("fulltrace", False) or config.getoption("tbstyle", "auto") == "native")


@contextlib.contextmanager
def not_rendered(call: pytest.CallInfo[None], config: pytest.Config) -> Iterator[None]:
    """Spares pytest the work of rendering a stack that `shorten` will replace. It parses each frame's whole file."""
    info = call.excinfo
    if info is None or not isinstance(info.value, TapeError) or wants_all(config):
        yield
        return
    whole, info.traceback = info.traceback, info.traceback[-1:]
    try:
        yield
    finally:
        info.traceback = whole


def shorten(report: pytest.TestReport, item: pytest.Item, raised: BaseException) -> None:
    """Rewrites the report of a failure that has a tape's error in it."""
    if wants_all(item.config):
        return
    style = item.config.getoption("tbstyle", "auto")
    errors = errors_in(raised)
    ours = next(error for error in errors if isinstance(error, TapeError))
    main = ours if isinstance(raised, BaseExceptionGroup) else raised
    shown = _own_traceback(main, item, "long" if style == "long" else "short")
    others = [error for error in errors if error is not main and not _only_wraps(error, ours)]
    for other in others[:_MOST_OTHERS]:
        shown.addsection(f"also raised: {type(other).__name__}", str(_own_traceback(other, item, "short")))
    if len(others) > _MOST_OTHERS:
        shown.addsection("also raised", f"{len(others) - _MOST_OTHERS} more errors, which --full-trace shows")
    report.longrepr = shown


def _only_wraps(error: BaseException, ours: TapeError) -> bool:
    """Whether a library raised this error over the tape's. What the user's own handler raised may be a bug."""
    from agenttape.runtime.freeze.sites import is_the_users

    if isinstance(error, TapeError) or not (error.__cause__ is ours or error.__context__ is ours):
        return False
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return not (frames and is_the_users(frames[-1]))


def _own_traceback(error: BaseException, item: pytest.Item, style: Any) -> Any:
    # pytest needs a frame that is not hidden, and the error may have none. The filter puts the right ones in.
    info = pytest.ExceptionInfo.from_exc_info((type(error), error, _any_traceback()))
    frames = _own_frames(error) if error.__traceback__ else info.traceback[:0]
    shown: Any = info.getrepr(
        showlocals=item.config.getoption("showlocals", False),
        style=style,
        abspath=_has_moved(item),
        tbfilter=lambda _: frames,
        chain=False,
    )
    if not frames:
        shown.reprtraceback.extraline = None  # It would say that all frames are hidden, which is no news.
    path, line = (frames[-1].path, frames[-1].lineno) if frames else item.reportinfo()[:2]
    shown.reprcrash.path, shown.reprcrash.lineno = str(path), (line or 0) + 1
    if isinstance(error, MismatchError):
        # On CI, pytest's short summary would repeat the whole message for each test.
        shown.reprcrash.message = shown.reprcrash.message.partition("\n")[0]
    return shown


def _own_frames(error: BaseException) -> Any:
    from agenttape.runtime.freeze.sites import is_the_users

    seen: set[tuple[Any, int]] = set()

    def is_shown(entry: Any) -> bool:
        # Each later call raises the same error again, which adds the same frames again.
        place = (entry.frame.code.raw, entry.lineno)
        is_new = place not in seen
        seen.add(place)
        # Installed outside site-packages, as by `pip install --target`, the runner would pass for the user's code.
        package = str(entry.frame.f_globals.get("__name__")).partition(".")[0]
        return is_new and package not in ("_pytest", "pluggy") and is_the_users(entry.frame.raw)

    info = pytest.ExceptionInfo.from_exception(error)
    return info.traceback.filter(info).filter(is_shown)


def _any_traceback() -> Any:
    try:
        raise LookupError
    except LookupError as error:
        return error.__traceback__


def _has_moved(item: pytest.Item) -> bool:
    """Whether the test left the working directory, so that a relative path would mislead."""
    try:
        return Path.cwd() != item.config.invocation_params.dir
    except OSError:
        return True


def cut_message(report: Any, message: str, in_its_place: list[str]) -> None:
    """Replaces all but the first line of an error's message in a shortened report."""
    title, *rest = message.split("\n")
    entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", None)
    lines = list(entries[-1].lines) if entries else []
    for at, line in enumerate(lines, 1):
        # An error that quotes the message may go on with words of its own.
        following = [each[1:].strip() for each in lines[at : at + len(rest)]]
        if (
            entries
            and line.startswith("E ")
            and line.endswith(title)
            and following == list(map(str.strip, rest))
        ):
            kept = [f"E     {each}" for each in in_its_place]
            entries[-1].lines = [*lines[:at], *kept, *lines[at + len(rest) :]]
            return
