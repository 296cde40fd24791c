"""Typed runs of the kinds that people have. The picture in the docs shows `support_run`."""

import agenttape
from tests.core.model import World, calls, record
from tests.drift.runs import llm, loop, tool, write

POLICIES = [
    {
        "content": "Lost parcels\nWe refund in full once the carrier confirms the loss.",
        "metadata": {"source": "policies/lost-parcels.md", "page": 2},
        "score": 0.91,
    },
    {
        "content": "Refunds go back to the card that paid, within 14 days.",
        "metadata": {"source": "policies/refunds.md"},
        "score": 0.7423456,
    },
]
OUTAGE = {
    "type": "shop:CarrierError",
    "message": "the carrier did not answer",
    "cause": {
        "type": "httpx:HTTPStatusError",
        "status": 503,
        "message": "Service Unavailable",
        "body": {"detail": "Down for maintenance.\nTry again at 14:00."},
    },
}


def retrieval(query, documents, **fields):
    request, response = {"query": query}, {"documents": documents}
    return {"kind": "retrieval", "name": "policies", "request": request, "response": response, **fields}


def three_tools(*, parallel):
    """Three tools of 30 ms between two model calls of 4 s."""
    events = loop([(name, {}, "ok") for name in ("stock", "price", "reviews")])
    starts = [0, 4000, 4001, 4001, 4032] if parallel else [None] * 5
    for event, start, duration in zip(events, starts, [4000, 30, 30, 30, 4000], strict=True):
        event["duration_ms"] = duration
        if parallel:
            event["started_ms"] = start
    return events


def scratchpad(steps, *, system="Think, then act.", odd_step=None, padding=""):
    """A ReAct agent, each of whose prompts is the one before with a thought and an observation added."""
    events = [llm(f"{system}\nQuestion: what is in the warehouse?\n", "Thought: open box 0.", seq=1)]
    for step in range(1, steps):
        seq = 2 * step
        found = "a stowaway" if step == odd_step else f"{step} lamps"
        parts = [{"prompt_of": seq - 1}, {"content_of": seq - 1}, "\nObservation: ", {"result_of": seq}, "\n"]
        request = {"messages": [{"role": "user", "parts": parts}]}
        events.append(tool("open", f"The box holds {found}.{padding}", {"box": step - 1}, seq=seq))
        events.append(llm("", f"Thought: open box {step}.", seq=seq + 1) | {"request": request})
    return events


def support_run(system="You are a shop's support agent. Be brief.", total=None):
    order = {"id": 1742, "status": "lost", "total": total or {"$type": "decimal", "value": "64.50"}}
    order["notes"] = "Rang twice on Monday.\nWants the money back, not a new lamp."
    tools = [{"name": "refund", "description": "Pays an order's total back to the customer."}]
    events = loop(
        [(name, {"order_id": 1742}, order) for name in ("lookup_order", "track_parcel", "get_customer")],
        ("check_policy", {"topic": "lost parcel"}, "Refund in full."),
        ("refund", {"order_id": 1742}, "Refunded 64.50 GBP."),
        system=system,
        user="Order 1742 never came. Can I have my money back?",
        answer="I am sorry that your lamp was lost. I have refunded 64.50 GBP to your card.",
        tools=tools,
    )
    del events[2]["response"]
    events[2]["error"] = OUTAGE
    events[3]["response"] = {"result": {"name": "Ann", "orders": 3}}
    events[4]["request"]["messages"][1] = {"role": "tool", "content": "The carrier did not answer."}
    events[5]["rerun"] = True
    starts = [0, 3820, 3821, 3821, 3870, 6480, 7950, 10900, 10940]
    durations = [3820, 24, 48, 12, 2610, 1470, 2950, 36, 4100]
    for number, (event, start, duration) in enumerate(zip(events, starts, durations, strict=True)):
        event |= {"started_ms": start, "duration_ms": duration}
        if event["kind"] == "llm":
            event["response"]["usage"] = {"input_tokens": 240 + 55 * number, "output_tokens": 30 + number}
    events[6:6] = [
        retrieval("lost parcel", POLICIES, seq=10, parent=6, started_ms=6482, duration_ms=64),
        llm("Which policy applies?", "Refund in full.", seq=11, parent=6, started_ms=6548, duration_ms=1400),
    ]
    return events


def record_fork(path):
    """Records a run, forks it after its tool under a new system prompt, and returns the fork's file."""
    record(path, lambda: World(calls("lookup", "c1", order_id=1), "Done.").agent("Check."))
    with agenttape.use_cassette(path, fork=2):
        World("Fixed.").agent("Check.", system="Be kind.")
    return path.with_suffix(".new.yaml")


def write_run(path, events, **header):
    return write(path, events, agenttape=2, **header)
