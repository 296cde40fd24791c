"""A run's earlier items are converted once in replay. The program cannot tell, and a change is still seen."""

import pytest
from agents import Agent, RunConfig, function_tool

import agenttape
from tests.openai_agents.support import model, replaying, twice, watch, ways
from tests.support.server import Calls

STEPS = 5
bodies = []


@function_tool
def fetch(page: int) -> str:
    bodies.append(page)
    return f"Page {page}."


@pytest.fixture
def agent(provider):
    provider.respond(
        lambda request: Calls(("fetch", {"page": request.turn})) if request.turn < STEPS else "Done."
    )
    return Agent(name="reader", instructions="Read.", model=model("chat", provider), tools=[fetch])


@ways
@pytest.mark.parametrize("instructions", ["Read.", None])
def test_every_span_has_the_whole_conversation(path, provider, agent, way, instructions):
    def run():
        return watch(agent.clone(instructions=instructions, model=model("chat", provider)), "Go.", way)

    live = twice(path, run, provider, bodies)
    sizes = [len(data["input"]) for data, _ in live.spans if data["type"] == "generation"]
    assert sizes == [1 + bool(instructions) + 2 * step for step in range(STEPS + 1)]


@pytest.mark.parametrize(("index", "key"), [(0, "content"), (1, "arguments"), (2, "output")])
def test_an_earlier_item_that_changes_is_a_mismatch(path, provider, agent, index, key):
    def change(call):
        if len(call.model_data.input) > 2 * STEPS:
            call.model_data.input[index][key] = "{}"
        return call.model_data

    with agenttape.use_cassette(path, mode="record"):
        watch(agent, "Go.")
    with pytest.raises(agenttape.MismatchError, match="call 11"), replaying(path, provider, bodies):
        watch(agent, "Go.", run_config=RunConfig(call_model_input_filter=change))


def test_a_processor_may_scrub_the_input_of_a_span(path, provider, agent, spans, monkeypatch):
    def scrub(span):
        for message in span.span_data.input if span.span_data.type == "generation" else ():
            message["content"] = "scrubbed"

    monkeypatch.setattr(spans, "on_span_end", scrub)
    assert twice(path, lambda: watch(agent, "Go."), provider, bodies).output == "Done."
