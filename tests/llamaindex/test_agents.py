"""Agents, their tools, and what tools do to the workflow's Context."""

import asyncio
import dataclasses
import os
import random

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.tools import BaseTool, FunctionTool, ToolMetadata, ToolOutput, calling
from llama_index.core.workflow import Context, Event, HumanResponseEvent, InputRequiredEvent
from pydantic import BaseModel

import agenttape
from tests.llamaindex.support import ask_agent, chat_model, edit, responses_model, twice
from tests.support.server import Calls

ran = []


@pytest.fixture(autouse=True)
def _nothing_has_run():
    ran.clear()


@dataclasses.dataclass
class Order:
    number: int
    state: str


class Progress(Event):
    percent: int


def lookup(order_id: int) -> Order:
    """Find an order."""
    ran.append(order_id)
    return Order(order_id, "shipped")


async def watch(agent, question="Go.", **arguments):
    """A run's answer, and all that its event stream shows."""
    handler = agent.run(question, **arguments)
    events = [
        (
            type(event).__name__,
            *(getattr(event, name, None) for name in ("delta", "tool_kwargs", "tool_output", "raw")),
        )
        async for event in handler.stream_events()
    ]
    output = await handler
    return output.response, output.raw, events


@pytest.mark.parametrize("model", [chat_model, responses_model])
@pytest.mark.parametrize("streaming", [False, True])
def test_a_function_agent_sees_the_same(path, provider, witness, model, streaming):
    provider.replies(Calls(("lookup", {"order_id": 17}), text="One moment."), "It has shipped.")

    async def scenario():
        agent = FunctionAgent(llm=model(), tools=[lookup], system_prompt="Be brief.", streaming=streaming)
        return await watch(agent), witness.take()

    (response, _, _), (log, tokens) = twice(path, provider, scenario)
    assert (response.content, ran) == ("It has shipped.", [17])
    assert "span FunctionTool.acall" in log and tokens[0] > 0
    assert agenttape.load(path).tool_calls[0].result == Order(17, "shipped")
    assert all(path.read_text().count(text) == 1 for text in ("continues: 1", "result_of: 2", "One moment."))


def test_a_react_agent(path, provider, witness):
    action = 'Thought: I need a tool.\nAction: lookup\nAction Input: {"order_id": 17}'
    provider.replies(action, "Thought: I know.\nAnswer: It has shipped.")

    async def scenario():
        return await watch(ReActAgent(llm=chat_model(), tools=[lookup])), witness.take()

    assert twice(path, provider, scenario)[0][0].content == "It has shipped."
    assert ran == [17]


def test_a_handoff_runs_for_real_and_state_is_restored(path, provider, witness):
    async def note(ctx: Context, text: str) -> str:
        ran.append(text)
        async with ctx.store.edit_state() as store:
            store["state"]["notes"].append(text)
        await ctx.store.set("last", [1, text])
        ctx.write_event_to_stream(Progress(percent=50))
        return "Noted."

    provider.replies(
        Calls(("note", {"text": "angry"})),
        Calls(("handoff", {"to_agent": "billing", "reason": "money"})),
        Calls(("lookup", {"order_id": 17})),
        "Refunded.",
        "You are welcome.",
    )

    async def scenario():
        agents = [
            FunctionAgent(name="front", description="Greets.", llm=chat_model(), tools=[note]),
            FunctionAgent(name="billing", description="Pays.", llm=chat_model(), tools=[lookup]),
        ]
        workflow = AgentWorkflow(agents, root_agent="front", initial_state={"notes": []})
        ctx = Context(workflow)
        runs = [await watch(workflow, question, ctx=ctx) for question in ("Refund me.", "Thanks.")]
        return (
            runs,
            [await ctx.store.get(key) for key in ("state", "last", "current_agent_name")],
            witness.take(),
        )

    runs, state, _ = twice(path, provider, scenario)
    assert state == [{"notes": ["angry"]}, [1, "angry"], "billing"]
    assert "Progress" in [event[0] for event in runs[0][2]]
    assert ran == ["angry", 17]
    agenttape.load(path).assert_tool_calls(["note", "lookup"])


def test_parallel_writers_leave_the_recorded_state(path, provider):
    async def count(ctx: Context, key: str, wait: float) -> str:
        await asyncio.sleep(wait)
        async with ctx.store.edit_state() as store:
            store["state"]["order"].append(key)
        return key

    provider.replies(
        Calls(*(("count", {"key": k, "wait": w}) for k, w in (("a", 0.06), ("b", 0.03), ("c", 0)))), "Done."
    )

    async def scenario():
        agent = FunctionAgent(llm=chat_model(), tools=[count], initial_state={"order": []})
        ctx = Context(agent)
        await agent.run("Go.", ctx=ctx)
        return await ctx.store.get("state")

    assert sorted(twice(path, provider, scenario)["order"]) == ["a", "b", "c"]


def test_a_tool_that_waits_for_a_person_asks_again_and_checks_the_answer(path, provider):
    async def refund(ctx: Context, amount: int) -> str:
        ran.append(amount)
        await ctx.store.set("asked", True)
        question = InputRequiredEvent(prefix="Sure?")
        answer = await ctx.wait_for_event(HumanResponseEvent, waiter_id="sure", waiter_event=question)
        return "Refunded." if answer.response == "yes" else "Declined."

    provider.replies(Calls(("refund", {"amount": 40})), "Done.")

    async def scenario(answer="yes"):
        handler, asked = FunctionAgent(llm=chat_model(), tools=[refund]).run("Go."), []
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent):
                asked.append(event.prefix)
                handler.ctx.send_event(HumanResponseEvent(response=answer))
        return str(await handler), asked, await handler.ctx.store.get("asked")

    assert twice(path, provider, scenario) == ("Done.", ["Sure?"], True)
    assert [event.result for event in agenttape.load(path).tool_calls] == ["Refunded."]
    with pytest.raises(agenttape.MismatchError, match="HumanResponseEvent"), agenttape.use_cassette(path):
        asyncio.run(scenario("no"))
    assert ran == [40, 40]


def test_arguments_are_the_models_own(path, provider):
    def pay(amount: int, bank, currency: str = "EUR") -> str:
        ran.append(amount)
        return f"Paid {amount} {currency}."

    tool = FunctionTool.from_defaults(pay, partial_params={"bank": object()}, return_direct=True)
    provider.replies(Calls(("pay", {"amount": "40"})))
    assert (
        twice(path, provider, lambda: str(ask_agent(FunctionAgent(llm=chat_model(), tools=[tool]))))
        == "Paid 40 EUR."
    )
    assert agenttape.load(path).tool_calls[0].arguments == {"amount": "40"}
    assert twice(path, None, lambda: tool(7).raw_output) == "Paid 7 EUR."
    assert (agenttape.load(path).tool_calls[0].arguments, ran) == ({"amount": 7}, ["40", 7])


class Search(BaseTool):
    metadata = ToolMetadata(name="search", description="Search the web.")

    def __call__(self, input):
        ran.append(input)
        if input == "fail":
            raise LookupError("Nothing there.")
        return ToolOutput(
            content=f"Found {input}.", tool_name="search", raw_input={"q": input}, raw_output=[1, 2]
        )


def test_a_tool_class_of_its_own(path, provider, witness):
    provider.replies(Calls(("search", {"input": "tape"})), "Done.")

    async def scenario():
        return await watch(FunctionAgent(llm=chat_model(), tools=[Search()])), witness.take()

    twice(path, provider, scenario)
    edit(path, "Found tape.", "Nothing.")
    edit(path, "input: tape", "input: glue")
    with agenttape.use_cassette(path):
        outputs = [event[3] for event in asyncio.run(scenario())[0][2] if event[3]]
    assert [(each.content, each.raw_input, each.raw_output) for each in outputs] == [
        ("Nothing.", {"q": "glue"}, [1, 2])
    ]
    assert ran == ["tape"]


def test_a_failed_call_that_llamaindex_tries_twice(path):
    output = twice(path, None, lambda: calling.call_tool(Search(), {"input": "fail"}).model_dump())
    assert (output["is_error"], output["raw_output"], ran) == (True, "Nothing there.", ["fail"] * 2)


def test_a_tool_that_has_the_decorator_too_is_one_event(path):
    tool = FunctionTool.from_defaults(agenttape.tool(lookup))
    assert twice(path, None, lambda: tool(order_id=3).raw_output) == Order(3, "shipped")
    assert (len(agenttape.load(path).events), ran) == (1, [3])


def test_a_miss_fails_the_tape_wherever_llamaindex_swallows_it(path, provider):
    class Summary(BaseModel):
        text: str

    provider.replies("Done.")
    with agenttape.use_cassette(path, mode="record"):
        ask_agent(FunctionAgent(llm=chat_model()))
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path):
        with pytest.warns(UserWarning, match="structured output"):
            ask_agent(FunctionAgent(llm=chat_model(), output_cls=Summary))

    async def only_watch():
        handler = FunctionAgent(llm=chat_model()).run("Another question.")
        return [type(event).__name__ async for event in handler.stream_events()]

    with pytest.raises(agenttape.MismatchError, match="Another"), agenttape.use_cassette(path):
        asyncio.run(only_watch())
    assert provider.hits == 1


def test_gathered_agents_with_parallel_tools_replay_in_any_order(path, provider):
    """Each agent makes the same calls and gets other results. AGENTTAPE_SHUFFLES sets the number of replays."""
    chance = random.Random(5)

    async def draw(box: int) -> str:
        ticket = len(ran)
        ran.append(box)
        await asyncio.sleep(chance.random() * 0.01)
        return f"ticket {ticket}"

    class Jostling(FunctionAgent):
        async def get_tools(self, input_str=None):
            await asyncio.sleep(chance.random() * 0.004)
            return await super().get_tools(input_str)

    calls = Calls(*(("draw", {"box": box}) for box in (1, 1, 2)))
    provider.respond(lambda request: ", ".join(sorted(request.tool_results)) or calls)
    agent = Jostling(llm=chat_model(), tools=[draw], streaming=False)

    async def scenario():
        names = chance.sample(["Ann", "Bob", "Cy"], 3)
        return dict(
            zip(names, map(str, await asyncio.gather(*(agent.run(name) for name in names))), strict=True)
        )

    live = twice(path, provider, scenario)
    for _ in range(int(os.environ.get("AGENTTAPE_SHUFFLES", 6))):
        with agenttape.use_cassette(path):
            assert asyncio.run(scenario()) == live
    assert (len(set(live.values())), len(ran), provider.hits) == (3, 9, 6)


TYPED = """
agenttape: 1
events:
  - kind: llm
    seq: 1
    name: some-other-model
    request: {messages: [{role: user, content: Go.}]}
    response: {tool_calls: [{id: c1, name: lookup, arguments: {order_id: 17}}]}
  - {kind: tool, seq: 2, name: lookup, request: {answers: c1}, response: {result: {state: lost}}}
  - kind: llm
    name: some-other-model
    request: {continues: 1, messages: [{role: tool, result_of: 2}]}
    response: {content: It was lost on the way.}
"""


@pytest.mark.parametrize("model", [chat_model, responses_model])
def test_a_typed_portable_cassette(path, model):
    path.write_text(TYPED)
    for streaming in (False, True):
        with agenttape.use_cassette(path, match=agenttape.Match(portable=True)):
            output = ask_agent(FunctionAgent(llm=model(), tools=[lookup], streaming=streaming))
        assert (str(output), ran) == ("It was lost on the way.", [])
