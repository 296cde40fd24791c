"""Every call of a long run gets the whole conversation, and a change to an earlier item is seen."""

import functools

import pytest
from agents import Agent, OpenAIChatCompletionsModel, RunConfig, ToolOutputImage, WebSearchTool, function_tool
from agents.models.chatcmpl_converter import Converter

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


def test_a_patched_converter_gets_the_whole_conversation(path, provider, agent, monkeypatch):
    original = Converter.items_to_messages

    @functools.wraps(original)
    def mark_last(items, **options):
        messages = original(items, **options)
        messages[-1]["cache_control"] = {"type": "ephemeral"}
        return messages

    monkeypatch.setattr(Converter, "items_to_messages", mark_last)
    twice(path, lambda: watch(agent, "Go."), provider, bodies)


def test_a_patched_model_gets_the_whole_conversation(path, provider, agent, monkeypatch):
    original, sizes = OpenAIChatCompletionsModel._fetch_response, []

    @functools.wraps(original)
    async def count(self, instructions, items, *args, **kwargs):
        sizes.append(len(items))
        return await original(self, instructions, items, *args, **kwargs)

    monkeypatch.setattr(OpenAIChatCompletionsModel, "_fetch_response", count)
    twice(path, lambda: watch(agent, "Go."), provider, bodies)
    assert sizes == [1 + 2 * step for step in range(STEPS + 1)] * 2


def test_an_earlier_value_that_changes_its_type_is_a_mismatch(path, provider, agent):
    def run(last):
        def change(call):
            items = call.model_data.input
            items[0] = {**items[0], "weight": last if len(items) > 2 * STEPS else 5}
            return call.model_data

        return watch(agent, "Go.", run_config=RunConfig(call_model_input_filter=change))

    agent.model = model("responses", provider)
    with agenttape.use_cassette(path, mode="record"):
        run(5)
    with pytest.raises(agenttape.MismatchError, match="call 11"), replaying(path, provider, bodies):
        run(5.0)


def test_the_span_of_a_call_that_is_never_sent_has_the_whole_conversation(path, provider, agent):
    agent.handoffs = [agent.clone(name="searcher", tools=[WebSearchTool()])]
    provider.replies(Calls(("fetch", {"page": 1})), Calls(("transfer_to_searcher", {})))
    assert "Hosted tools" in twice(path, lambda: watch(agent, "Go."), provider, bodies).error[1]


def test_a_result_without_text_is_warned_of_on_every_call(path, provider, agent, caplog):
    @function_tool(name_override="fetch")
    def photograph(page: int) -> ToolOutputImage:
        return ToolOutputImage(image_url="data:image/png;base64,AAAA")

    def run():
        caplog.clear()
        watch(agent.clone(tools=[photograph], model=model("chat", provider)), "Go.")
        return caplog.text.count("placeholder")

    assert twice(path, run, provider) > STEPS
