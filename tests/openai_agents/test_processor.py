"""`AgentTapeProcessor`, the trace exporter, and a replay in a fresh process."""

import asyncio
import dataclasses
import json

import pytest
from agents import (
    Agent,
    RunConfig,
    Runner,
    add_trace_processor,
    function_tool,
    set_trace_processors,
    set_tracing_disabled,
    trace,
    tracing,
)
from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor
from agents.tracing.provider import DefaultTraceProvider, TraceProvider

import agenttape
from agenttape import MismatchError, UnplayedError, use_cassette, use_script
from agenttape_openai_agents import AgentTapeProcessor
from tests.openai_agents.support import assert_same, awatch, model, watch, ways
from tests.support.process import run_python
from tests.support.server import Calls
from tests.support.traffic import TrafficServer

bodies = []


@function_tool
def refund(order_id: int) -> str:
    """Refund an order."""
    bodies.append(order_id)
    return f"Refunded {order_id}."


@pytest.fixture
def agent(provider):
    bodies.clear()
    provider.respond(lambda request: "Done." if request.tool_results else Calls(("refund", {"order_id": 17})))
    return Agent(name="Support", model=model("responses", provider), tools=[refund])


def registered(path, **arguments):
    add_trace_processor(processor := AgentTapeProcessor(path, **arguments))
    return processor


def record(path, run):
    processor = registered(path, mode="record")
    live = run()
    processor.close()
    return live


@ways
@pytest.mark.parametrize("tracing_off", [None, "globally", "for the run"])
def test_a_processor_alone_records_and_replays(provider, path, agent, way, tracing_off):
    def run():
        return watch(agent, "Go", way, run_config=RunConfig(tracing_disabled=tracing_off == "for the run"))

    set_tracing_disabled(tracing_off == "globally")
    processor = registered(path, mode="record")
    live = run()
    assert len(agenttape.load(path).events) == 3, "it saves as each run ends"
    processor.close()
    processor = registered(path)
    assert_same(run(), live)
    processor.tape.assert_tool_calls(["refund"])
    processor.close()
    assert (provider.hits, bodies) == (2, [17])


@ways
def test_a_resumed_run_stays_on_the_tape(provider, path, agent, way):
    async def run():
        state = (await awatch(agent, "Go", way)).result.to_state()
        state.approve(state.get_interruptions()[0])
        return (await awatch(agent, state, way)).output

    agent.tools = [dataclasses.replace(refund, needs_approval=True)]
    record(path, lambda: asyncio.run(run()))
    processor = registered(path)
    assert asyncio.run(run()) == "Done."
    processor.close()
    assert (provider.hits, bodies) == (2, [17])


def test_one_tape_lasts_over_runs_and_reports_what_is_unplayed(provider, path, agent):
    record(path, lambda: [Runner.run_sync(agent, text) for text in ("One", "Two", "Three")])
    processor = AgentTapeProcessor(path)
    set_trace_processors([processor])
    with trace("Both"):
        assert [Runner.run_sync(agent, text).final_output for text in ("One", "Two")] == ["Done."] * 2
    with pytest.raises(UnplayedError, match="Three"):
        processor.close()
    assert provider.hits == 6


@ways
def test_a_miss_ends_the_run_and_sticks(provider, path, agent, way):
    record(path, lambda: watch(agent, "Go"))
    processor = registered(path)
    for prompt in ("Stop", "Go"):
        with pytest.raises(MismatchError, match="Stop"):
            watch(agent, prompt, way)
    with pytest.raises(MismatchError):
        processor.close()
    assert provider.hits == 2


async def test_it_acts_only_from_its_registration_until_it_is_closed(provider, path, agent):
    processor = AgentTapeProcessor(path, mode="record")
    await awatch(agent, "Before")
    add_trace_processor(processor)
    await awatch(agent, "During")
    processor.close()
    await awatch(agent, "After")
    assert (len(agenttape.load(path).events), provider.hits) == (3, 6)
    assert processor not in tracing.get_trace_processors()


def test_of_a_processor_and_a_block_the_later_one_owns_the_run(provider, path, agent):
    record(path, lambda: watch(agent, "Go"))
    with use_script(["Outer."]):
        assert watch(agent, "Go").output == "Outer."
        processor = registered(path)
        with use_script(["Inner."]):
            assert watch(agent, "Go").output == "Inner."
        assert watch(agent, "Go").output == "Done."
        processor.close()
    assert provider.hits == 2


def test_with_a_provider_that_cannot_list_processors_it_does_not_go_live(provider, path, agent, monkeypatch):
    class Opaque(DefaultTraceProvider):
        get_processors, remove_processor = TraceProvider.get_processors, TraceProvider.remove_processor

    record(path, lambda: watch(agent, "Go"))
    with monkeypatch.context() as patch:
        patch.setattr(tracing.setup, "GLOBAL_TRACE_PROVIDER", Opaque())
        processor = registered(path)
        assert Runner.run_sync(agent, "Go").final_output == "Done."
        processor.close()
    assert provider.hits == 2


def test_traces_are_exported_while_recording_but_not_recorded_and_a_replay_exports_none(path, agent):
    def run():
        with trace("Outer"):
            Runner.run_sync(agent, "Go")
        batches.force_flush()

    with TrafficServer() as backend:
        batches = BatchTraceProcessor(
            BackendSpanExporter("made-up-tracing-key", endpoint=backend.url, max_retries=1)
        )
        add_trace_processor(batches)
        try:
            record(path, run)
            assert backend.hits == 1
            with use_cassette(path):
                run()
            processor = registered(path)
            run()
            processor.close()
        finally:
            batches.shutdown()
        assert backend.hits == 1
    assert [event.kind for event in agenttape.load(path).events] == ["llm", "tool", "llm"]


def test_earlier_traces_are_not_sent_with_the_placeholder_key_but_with_a_key_of_their_own(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with TrafficServer() as backend:
        exporter = BackendSpanExporter(endpoint=backend.url, max_retries=1)
        keyless, keyed = trace("Keyless"), trace("Keyed", tracing={"api_key": "made-up-tracing-key"})
        with use_script(["Unused."], match=agenttape.Match(unplayed="allow")):
            exporter.export([keyless])
            assert backend.hits == 0
            exporter.export([keyed])
        assert (backend.hits, exporter.api_key) == (1, None)
        exporter.close()


@ways
async def test_a_processor_covers_a_direct_call_of_a_router_with_a_client_of_its_own(provider, path, way):
    for mode in ("record", "replay"):
        router, processor = model("own", provider), registered(path, mode=mode)
        router.spare = model("chat", provider)
        if way == "run":
            assert (await router.get_response(None, "Hi")).output
        else:
            assert [event async for event in router.stream_response(None, "Hi")]
        processor.close()
    assert provider.hits == 1


PROGRAM = """
import asyncio, json, sys
import agenttape

folder, mode = sys.argv[1:]
bodies, outputs = [], []
asyncio.set_event_loop(loop := asyncio.new_event_loop())  # The SDK keeps its connections from run to run.

def run(api, way):
    import agenttape_openai_agents
    from agents import Agent, OpenAIProvider, Runner, RunConfig, function_tool

    @function_tool
    def refund(order_id: int) -> str:
        bodies.append(order_id)
        return "Refunded."

    agent = Agent(name="Support", model="gpt-4o-mini", tools=[refund])
    config = RunConfig(model_provider=OpenAIProvider(use_responses=api == "responses"))

    async def streamed():
        result = Runner.run_streamed(agent, "Go", run_config=config)
        async for _ in result.stream_events():
            pass
        return result

    if way == "streamed":
        result = loop.run_until_complete(streamed())
    else:
        result = Runner.run_sync(agent, "Go", run_config=config)
    outputs.append([result.final_output, result.to_input_list()])

for api, way in [("responses", "streamed"), ("chat", "sync")]:
    with agenttape.use_cassette(f"{folder}/{api}.yaml", mode=mode):  # The SDK is first imported in here.
        run(api, way)

from agents import set_trace_processors
from agenttape_openai_agents import AgentTapeProcessor

set_trace_processors([AgentTapeProcessor(f"{folder}/processor.yaml", mode=mode)])  # It is never closed.
run("responses", "sync")
run("chat", "streamed")
print(json.dumps([outputs, bodies]))
"""


def test_a_fresh_process_with_no_key_replays_both_ways_in(provider, tmp_path, agent):
    live, ran = json.loads(run_python("-c", PROGRAM, tmp_path, "record", env=provider.env).stdout)
    assert (provider.hits, ran) == (8, [17] * 4)
    assert json.loads(run_python("-c", PROGRAM, tmp_path, "replay").stdout) == [live, []]
    assert provider.hits == 8
