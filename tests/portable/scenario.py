"""One agent, to be built in each framework. Each adapter has a committed cassette of it, which all must replay.

The frameworks do not fit into one environment, so those files are how they meet. To record one again, delete it
and run its adapter's tests.
"""

import asyncio
from pathlib import Path

import pytest

import agenttape
from tests.support.server import Calls

MODEL, SYSTEM = "gpt-4o-mini", "Be brief."
PROMPT, ANSWER = "Refund orders 1 and 2.", "Both were refunded."
PORTABLE = agenttape.Match(portable=True)
# CrewAI and ADK put words of their own around the prompts, and CrewAI drops the text that comes with tool calls.
WRAPPED = agenttape.Match(
    portable=True,
    fuzzy={
        "messages[0].content": lambda recorded, now: SYSTEM in recorded and SYSTEM in now,
        "messages[1].content": lambda recorded, now: PROMPT in recorded and PROMPT in now,
    },
    ignore=["messages[2].content"],
)
CASSETTES = Path(__file__).parent / "cassettes"
ran = []


def lookup_order(order_id: int) -> dict:
    """Find an order."""
    ran.append(order_id)
    return {"id": order_id, "paid": True, "note": None, "item": "café lamp"}


def refund(order_id: int, amount: float, reason: str = "broken") -> str:
    """Refund an order."""
    ran.append(amount)
    return f"Refunded {amount}."


TOOLS = [lookup_order, refund]


def record(path, provider, run, streamed=False):
    """`run(prompt, streamed)` is async. It runs the agent with `SYSTEM` and `TOOLS`, and returns its answer."""
    provider.replies(
        Calls(("lookup_order", {"order_id": 1}), ("lookup_order", {"order_id": 2}), text="Let me look."),
        Calls(("refund", {"order_id": 1, "amount": 40})),
        ANSWER,
    )
    with agenttape.use_cassette(path, mode="record"):
        assert asyncio.run(run(PROMPT, streamed)) == ANSWER


def replay(path, run, streamed=False, match=PORTABLE):
    """The agent gets the recorded answer with no tool body, and a changed prompt is a mismatch."""
    before = len(ran)
    match = WRAPPED if path.stem in ("crewai", "google_adk") else match
    with agenttape.use_cassette(path, mode="replay", match=match, gaps="error") as tape:
        assert asyncio.run(run(PROMPT, streamed)) == ANSWER
    tape.assert_tool_calls(["lookup_order", "lookup_order", "refund"])
    with (
        pytest.raises(agenttape.MismatchError, match="and 3"),
        agenttape.use_cassette(path, mode="replay", match=match),
    ):
        asyncio.run(run("Refund orders 1 and 3.", streamed))
    assert len(ran) == before


def committed(adapter, provider, run):
    """Every adapter's committed cassette. This one's is recorded first, if it is missing."""
    if not (own := CASSETTES / f"{adapter}.yaml").exists():
        record(own, provider, run)
        note = "note: Recorded from a scripted server.\nevents:\n"
        own.write_text(own.read_text("utf-8").replace("events:\n", note, 1), "utf-8")
    return sorted(CASSETTES.glob("*.yaml"))
