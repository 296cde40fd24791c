"""Replay describes only a conversation's new items. The request is the same as if it had described them all."""

import copy
import random

import pytest
from agents.models.chatcmpl_converter import Converter

from agenttape import use_cassette, wire
from agenttape.clients import sdk_memo
from agenttape_openai_agents.llm_call import LlmCall


def some_items(draw, step):
    call = {"type": "function_call", "call_id": f"c{step}", "name": "fetch", "arguments": '{"page": 5}'}
    text = {"type": "output_text", "text": f"Step {step}.", "annotations": []}
    return draw.choice(
        [
            [{"role": "user", "content": f"Question {step}", "weight": 5}],
            [{"role": "system", "content": "Be brief."}],
            [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}],
            [{"type": "reasoning", "id": f"r{step}", "summary": [], "provider_data": {"model": "x"}}],
            [call],
            [call | {"provider_data": {"response_id": "r"}}],
            [call, {"type": "function_call_output", "call_id": f"c{step}", "output": "Page."}],
            [{"type": "function_call_output", "call_id": f"c{step - 1}", "output": "Late."}],
        ]
    )


def bodies(codec, seed):
    """Yields the requests of one conversation, which grows, is cut, and is changed in place."""
    draw, items = random.Random(seed), [{"role": "user", "content": "Go."}]
    for step in range(25):
        items += some_items(draw, step)
        chance = draw.random()
        if chance < 0.15:
            draw.choice(items)["weight"] = draw.choice([5, 5.0, True, b"5"])
        elif chance < 0.2:
            del items[draw.randrange(len(items) - 1)]
        body = {"model": draw.choice(["a", "b"]), "temperature": draw.choice([1, 1.0])}
        if codec is wire.CHAT:
            plain = [{key: value for key, value in item.items() if key != "weight"} for item in items]
            yield body | {"messages": Converter.items_to_messages(plain)}
        else:
            yield body | {"input": items, "instructions": draw.choice([None, "Read."])}


@pytest.mark.parametrize("codec", [wire.CHAT, wire.RESPONSES], ids=["chat", "responses"])
def test_the_request_is_the_same_with_and_without_the_memo(path, codec):
    def described():
        calls = (LlmCall(codec, body) for seed in range(20) for body in bodies(codec, seed))
        return [
            repr((call.kind, call.name, dict(sorted(copy.deepcopy(call.request).items())))) for call in calls
        ]

    with use_cassette(path, mode="record"):
        assert not sdk_memo.applies()
        whole = described()
    with use_cassette(path, mode="replay"):
        assert sdk_memo.applies()
        assert described() == whole
