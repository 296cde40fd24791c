"""The run that every benchmark makes: a 1 kB system prompt, then tool calls with 500-byte results."""

import re
from collections.abc import Callable
from typing import Any, Protocol

MODEL = "gpt-4o-mini"
SYSTEM = ("You are a careful support agent. Check each order before you say anything about it. " * 12)[:1000]
ANSWER = "Every order has been checked, and all of them are on their way."


def lookup_order(order_id: int) -> str:
    """Find an order."""
    return (f"Order {order_id} left the warehouse on Monday and is due on Friday. " * 9)[:500]


def task(steps: int) -> str:
    return f"Check {steps} orders."


def cue(step: int, steps: int) -> str:
    """A short prompt that gets the reply of one step, without the conversation before it."""
    return f"{task(steps)} This is step {step}."


def respond(request: Any) -> Any:
    from tests.support.server import Calls

    prompt = str(next(message for message in request.messages if message["role"] == "user")["content"])
    steps, *cued = map(int, re.findall(r"\d+", prompt))
    step = cued[0] if cued else request.turn
    return Calls(("lookup_order", {"order_id": step})) if step < steps else ANSWER


class Agent(Protocol):
    """One framework's agent. Its model's provider call is answered from `memory`, where that is given."""

    def reply(self, prompt: str, streamed: bool) -> Any:
        """What the provider call gives for a prompt, to be kept in memory."""

    def runner(self, steps: int, streamed: bool, memory: list[Any] | None) -> Callable[[], str]:
        """Builds the model. The result builds the agent and runs it: that is what is timed."""
