"""Which tools and retrievers are a part of the program, so that their bodies run in replay."""

from __future__ import annotations

from agenttape.cassette.event import BODIES
from agenttape.cassette.values import BadValue, encode
from agenttape.config.options import Options
from agenttape.engine.call import Call


def is_rerun(call: Call, options: Options, by_default: bool = True) -> bool:
    """Whether the user asks for a rerun, or `by_default` the adapter does. `live` wins over both."""
    if call.kind not in BODIES or not call.may_rerun or options.live.picks(call.kind, call.name):
        return False
    asked = call.rerun or options.rerun.picks(call.kind, call.name)
    return asked or (by_default and call.rerun_by_default)


def is_seen_again(call: Call, rerun: Call, options: Options) -> bool:
    """Whether a call is the rerun one again, seen at a second hook, as when `_arun` hands on to `_run`."""
    if not is_rerun(call, options):
        return False
    if rerun.hands_on_to(call):
        return True
    if (call.kind, call.name) != (rerun.kind, rerun.name):
        return False
    try:
        return all(
            encode(call.request.get(k)) == encode(rerun.request.get(k)) for k in ("arguments", "query")
        )
    except BadValue:
        return False
