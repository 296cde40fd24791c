"""Replays with no key and no server. To record again: pytest examples/langchain_refund --tape-mode=record"""

import pytest

import agenttape
from agenttape import ToolCall
from examples.langchain_refund.agent import Ledger, converse


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger.db")


def test_a_broken_lamp_is_refunded(tape, ledger):
    answers = converse(ledger)

    tape.assert_tool_calls(["lookup_order", "refund"])
    tape.assert_called_with("refund", order_id=1042, dollars=40)
    assert "40" in answers[-1]
    assert ledger.refunds() == ([] if tape.mode == "replay" else [(1042, 40)])


def test_the_model_hears_of_a_declined_refund(ledger):
    replies = [ToolCall("refund", {"order_id": 1042, "dollars": 40}), "Sorry, the bank declined it."]

    with agenttape.use_script(replies, tools={"refund": "Declined by the bank."}) as tape:
        answers = converse(ledger, ["Refund order 1042."])

    assert tape.llm_calls[-1].request["messages"][-1]["content"] == "Declined by the bank."
    assert answers == ["Sorry, the bank declined it."]
    assert ledger.refunds() == []
