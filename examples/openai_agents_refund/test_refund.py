"""Replays with no key and no server. To record again: pytest examples/openai_agents_refund --tape-mode=record"""

import asyncio

import pytest

import agenttape
from agenttape import Fault, ToolCall
from examples.openai_agents_refund.agent import Case, converse


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path / "payments.csv")


def test_a_broken_lamp_is_refunded(tape, case):
    answers = asyncio.run(converse(case))

    tape.assert_tool_calls(["lookup_order", "refund"])
    tape.assert_called_with("refund", order_id=1042, dollars=40)
    assert "refund" in answers[-1].lower()
    # The tool's change to the context comes back, although in replay its body pays nothing.
    assert case.refunded == [1042]
    assert case.payments.exists() == (tape.mode != "replay")


def test_the_model_hears_that_the_bank_is_down(case):
    replies = [ToolCall("refund", {"order_id": 1042, "dollars": 40}), "Sorry, please try again later."]

    with agenttape.use_script(replies, faults=[Fault("tool:refund", "timeout")]) as tape:
        answers = asyncio.run(converse(case, ["Refund order 1042."]))

    assert "error" in tape.llm_calls[-1].request["messages"][-1]["content"]
    assert answers == ["Sorry, please try again later."]
    assert not case.payments.exists()
