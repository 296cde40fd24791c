"""A cassette may name a subclass of message, but cannot run its code."""

import pydantic
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import agenttape

VALIDATED = []


class Scored(AIMessage):
    score: float
    source: str = "model"

    @pydantic.model_validator(mode="after")
    def count(self):
        VALIDATED.append(self.score)
        return self


def test_a_subclass_comes_back_without_its_validator_running(tmp_path):
    call = {"name": "find", "args": {"q": 1}, "id": "c1"}
    replies = [Scored("Hi", score=0.5, id="m1", tool_calls=[call])]
    with agenttape.use_cassette(tmp_path / "scored.yaml", mode="record"):
        live = GenericFakeChatModel(messages=iter(replies)).invoke("Hello")
    VALIDATED.clear()
    with agenttape.use_cassette(tmp_path / "scored.yaml", mode="replay"):
        served = GenericFakeChatModel(messages=iter([])).invoke("Hello")
    assert (type(served), served, VALIDATED) == (Scored, live, [])
