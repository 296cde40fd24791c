"""A function that a framework calls as a part of its work, that may have a side effect, and that no event holds."""

from __future__ import annotations

from agenttape.adapter.kinds import RERUN
from agenttape.runtime import scope

__tracebackhide__ = True


def report_callback(name: str, function: object, *, what: str = "", fix: str = "") -> None:
    """Reports a callback that is about to run as the untaped tool `name`, unless it has `@agenttape.tool`.

    `what` and `fix` replace the usual words, for a function that the decorator does not suit.
    """
    frame = scope.current()
    if frame is None or frame.tape is None or frame.inside is not None or hasattr(function, RERUN):
        return
    options = frame.tape.options
    if not (options.rerun.picks("tool", name) or options.live.picks("tool", name)):
        rerun = options.fixes.rerun([*options.rerun.texts, f"tool:{name}"])
        frame.tape.report_gap(
            "untaped_tool",
            f"tool:{name}",
            what or f"{name} leaves no tool event, so its body runs in replay",
            *([fix] if fix else options.fixes.untaped_tool(rerun, options.mode == "script")),
        )
