"""To record again: pytest examples/llamaindex_refund --tape-mode=record"""

import asyncio

import openai
import pytest

import agenttape
from examples.llamaindex_refund.agent import Shop, converse


def test_a_broken_lamp_is_refunded(llamaindex_tape):
    shop = Shop()

    answers = asyncio.run(converse(shop))

    llamaindex_tape.assert_tool_calls(["lookup_order", "refund"])
    assert llamaindex_tape.tool_calls[1].arguments == {"order_id": 1042, "dollars": 40}
    assert "40" in answers[1]
    assert shop.paid_out == ([] if llamaindex_tape.mode == "replay" else [(1042, 40)])


def test_a_rate_limit_after_the_refund_reaches_the_caller():
    refund = agenttape.MockTool(result="Refunded.")
    replies = [agenttape.ToolCall("refund", {"order_id": 7, "dollars": 5}), "Done."]
    faults = [agenttape.Fault("llm", "rate_limit", nth=2)]

    with (
        agenttape.use_script(replies, {"refund": refund}, faults=faults),
        pytest.raises(openai.RateLimitError),
    ):
        asyncio.run(converse(Shop(), ["Refund 5 dollars for order 7."]))

    assert refund.calls == [{"order_id": 7, "dollars": 5}]
