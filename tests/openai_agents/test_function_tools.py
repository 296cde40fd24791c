"""Function tools, and what the SDK builds around them."""

import asyncio
import copy
import dataclasses
import json
from datetime import date

import pytest
from agents import (
    Agent,
    FunctionTool,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    RunContextWrapper,
    Runner,
    RunState,
    SQLiteSession,
    ToolOutputImage,
    function_tool,
    input_guardrail,
    output_guardrail,
)
from agents.tool_context import ToolContext
from pydantic import BaseModel

import agenttape
from agenttape import MismatchError, use_cassette
from tests.openai_agents.support import awatch, edit, model, replaying, twice, watch, ways
from tests.support.server import Calls, Delayed, Held

bodies = []
apis = pytest.mark.parametrize("api", ["responses", "chat"])
REFUND = Calls(("refund", {"order_id": 17}))


@function_tool
def refund(order_id: int) -> str:
    """Refund an order."""
    bodies.append(order_id)
    return f"Refunded {order_id}."


def agent(provider, *tools, api="responses", **more):
    return Agent(**{"name": "Support", "model": model(api, provider), "tools": list(tools), **more})


def kinds(path):
    return [event.name if event.kind == "tool" else event.kind for event in agenttape.load(path).events]


class Receipt(BaseModel):
    order_id: int
    day: date


@pytest.mark.parametrize(
    "value",
    [
        Receipt(order_id=17, day=date(2026, 1, 2)),
        ToolOutputImage(image_url="data:image/png;base64,AA=="),
        None,
    ],
)
def test_a_result_keeps_its_type(provider, path, value):
    tool = function_tool(lambda: bodies.append(1) or value, name_override="get")
    provider.replies(Calls(("get", {})))
    assert ("tool_end", "get", value) in twice(
        path, lambda: watch(agent(provider, tool), "Go"), provider, bodies
    ).hooks


@dataclasses.dataclass
class Cart:
    items: list = dataclasses.field(default_factory=list)
    total: int = 0


class CartModel(BaseModel):
    items: list = []
    total: int = 0


@ways
@pytest.mark.parametrize(
    "make", [Cart, CartModel, lambda: {"items": [], "total": 0}], ids=["dataclass", "model", "dict"]
)
def test_changes_to_the_context_come_back_even_from_parallel_tools(provider, path, way, make):
    def fields(context):
        return context if isinstance(context, dict) else vars(context)

    @function_tool
    async def add(context: RunContextWrapper, price: int) -> str:
        bodies.append(price)
        while price == 1 and 20 not in fields(context.context)["items"]:  # The first to start ends last.
            await asyncio.sleep(0.02)
        fields(context.context)["items"].append(price)
        fields(context.context)["total"] += price
        return "added"

    def run():
        shop = agent(
            provider, add, instructions=lambda context, _: f"Total: {fields(context.context)['total']}"
        )
        seen = watch(shop, "Buy", way, context=make())
        return seen.output, seen.context

    provider.replies(Calls(("add", {"price": 1}), ("add", {"price": 20})), Calls(("add", {"price": 300})))
    assert fields(twice(path, run, provider, bodies)[1]) == {"items": [20, 1, 300], "total": 321}


@ways
@pytest.mark.parametrize(
    "handling",
    [{}, {"failure_error_function": None}, {"failure_error_function": lambda _, e: f"{e!r}"}],
    ids=["default", "none", "own"],
)
def test_an_error_goes_through_the_tools_own_handling(provider, path, way, handling):
    @function_tool(**handling)
    def refund(order_id: int) -> str:
        bodies.append(order_id)
        raise PermissionError("The bank said no.")

    provider.replies(REFUND)
    live = twice(path, lambda: watch(agent(provider, refund), "Go", way), provider, bodies)
    assert any(error for data, error in live.spans if data["type"] == "function")
    assert agenttape.load(path).tool_calls[0].error["type"] == "PermissionError"


@pytest.mark.parametrize("arguments", ['{"order_id": "many"}', '{"order_id": ', "[]"])
def test_arguments_that_the_sdk_rejects_are_no_event(provider, path, arguments):
    provider.replies(Calls(("refund", arguments)))
    twice(path, lambda: watch(agent(provider, refund), "Go"), provider, bodies)
    assert kinds(path) == ["llm", "llm"]


def test_a_tool_that_timed_out_does_so_again(provider, path):
    @function_tool(timeout=0.05)
    async def refund(order_id: int) -> str:
        bodies.append(order_id)
        await asyncio.sleep(30)

    provider.replies(REFUND)
    live = twice(path, lambda: watch(agent(provider, refund), "Go"), provider, bodies)
    assert "timed out" in live.items[1][2]


async def by_hand(context: RunContextWrapper, text):
    bodies.append(type(context))
    return f"Refunded {json.loads(text)['order_id']}."


class ByMethod(FunctionTool):
    def __init__(self):
        super().__init__("refund", "Refund an order.", refund.params_json_schema, self.invoke)

    async def invoke(self, context, text):
        return await by_hand(context, text)


tools = pytest.mark.parametrize(
    "tool",
    [refund, FunctionTool("refund", "Refund an order.", refund.params_json_schema, by_hand), ByMethod()],
    ids=["decorated", "by hand", "subclass"],
)


@tools
def test_any_function_tool_made_before_the_tape(provider, path, tool):
    provider.replies(REFUND)
    twice(path, lambda: watch(agent(provider, tool), "Go"), provider, bodies)
    assert kinds(path) == ["llm", "refund", "llm"]
    assert tool.on_invoke_tool is not by_hand or bodies[-1] is RunContextWrapper


@tools
def test_a_direct_call_of_a_tool(path, tool):
    def call(text='{"order_id": 17}'):
        context = ToolContext(None, tool_name="refund", tool_call_id="call_1", tool_arguments=text)
        return asyncio.run(tool.on_invoke_tool(context, text))

    assert twice(path, call, bodies=bodies) == "Refunded 17."
    with (
        pytest.raises(MismatchError),
        replaying(path, bodies=bodies),
        pytest.raises(MismatchError, match="18"),
    ):
        call('{"order_id": 18}')


@ways
def test_a_miss_that_the_sdk_swallows_ends_the_run(provider, path, way):
    def run():
        return watch(agent(provider, refund, tool_use_behavior="stop_on_first_tool"), "Go", way)

    provider.replies(REFUND)
    with use_cassette(path, mode="record"):
        run()
    edit(path, "{answers: ", "{arguments: {order_id: 99}, answers: ")
    before = len(bodies)
    with pytest.raises(MismatchError), use_cassette(path), pytest.raises(MismatchError, match="99"):
        run()
    assert len(bodies) == before


@apis
@ways
def test_a_handoff(provider, path, api, way):
    def run():
        return watch(
            agent(provider, api=api, handoffs=[agent(provider, refund, api=api, name="Billing")]), "Go", way
        )

    provider.replies(Calls(("transfer_to_billing", {})), REFUND, "Done.")
    assert ("handoff", "Billing") in twice(path, run, provider, bodies).hooks
    assert kinds(path) == ["llm", "llm", "refund", "llm"]


@ways
def test_an_agent_as_a_tool_replays_step_by_step(provider, path, way):
    def run(instructions="Refund."):
        billing = agent(provider, refund, name="Billing", instructions=instructions)
        return watch(agent(provider, billing.as_tool("billing", "Ask billing.")), "Go", way)

    provider.replies(Calls(("billing", {"input": "Refund 17"})), REFUND, "Refunded.", "Done.")
    assert twice(path, run, provider, bodies).output == "Done."
    assert kinds(path) == ["llm", "llm", "refund", "llm", "llm"]
    with pytest.raises(MismatchError), use_cassette(path), pytest.raises(MismatchError, match="Refuse"):
        run("Refuse.")


def guarded(provider, instructions="Judge."):
    @input_guardrail
    async def on_topic(context, _, text):
        verdict = await Runner.run(agent(provider, name="Judge", instructions=instructions), text)
        return GuardrailFunctionOutput(None, tripwire_triggered=verdict.final_output == "off topic")

    @output_guardrail
    async def polite(context, _, output):
        return GuardrailFunctionOutput(output, tripwire_triggered=False)

    return agent(provider, refund, input_guardrails=[on_topic], output_guardrails=[polite])


@ways
def test_guardrails_run_for_real_over_replayed_models(provider, path, way):
    def run():
        result = watch(guarded(provider), "Go", way).result
        return result.final_output, [each.output.output_info for each in result.output_guardrail_results]

    provider.respond(lambda request: REFUND if request.body.get("tools") and not request.turn else "Fine.")
    assert twice(path, run, provider, bodies) == ("Fine.", ["Fine."])
    with pytest.raises(MismatchError), use_cassette(path), pytest.raises(MismatchError, match="Guess"):
        watch(guarded(provider, "Guess."), "Go", way)


@ways
@pytest.mark.parametrize("slow", ["judge", "agent"])
def test_a_guardrail_that_trips_does_so_again(provider, path, way, slow):
    def reply(request):
        judging = not request.body.get("tools")
        return Delayed("off topic" if judging else REFUND, 0.4 if judging == (slow == "judge") else 0.02)

    provider.respond(reply)
    with use_cassette(path, mode="record"):
        assert watch(guarded(provider), "Go", way).error[0] is InputGuardrailTripwireTriggered
    with replaying(path, provider, bodies):
        assert watch(guarded(provider), "Go", way).error[0] is InputGuardrailTripwireTriggered


def test_a_guardrail_that_trips_cancels_the_model_again(provider, path):
    held = Held()
    provider.respond(
        lambda request: held if request.body.get("tools") else held.reached.wait(5) and "off topic"
    )
    live = twice(path, lambda: watch(guarded(provider), "Go").error, provider)
    assert live[0] is InputGuardrailTripwireTriggered


@apis
@ways
def test_a_session(provider, path, api, way):
    async def chat():
        session, support = SQLiteSession("customer"), agent(provider, refund, api=api)
        seen = [await awatch(support, text, way, session=session) for text in ("Refund 17", "Thanks")]
        return seen, await session.get_items()

    provider.replies(REFUND, "Done.", "Goodbye.")
    twice(path, lambda: asyncio.run(chat()), provider, bodies)
    assert path.read_text().count("continues") == 2


@ways
@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_approval_and_resume_from_a_saved_state(provider, path, way, decision):
    async def run():
        support = agent(provider, dataclasses.replace(refund, needs_approval=True))
        paused = (await awatch(support, "Go", way)).result
        state = await RunState.from_json(support, paused.to_state().to_json())
        getattr(state, decision)(state.get_interruptions()[0])
        return await awatch(support, state, way)

    provider.replies(REFUND, "Done.")
    assert twice(path, lambda: asyncio.run(run()), provider, bodies).output == "Done."
    assert kinds(path) == (["llm", "refund", "llm"] if decision == "approve" else ["llm", "llm"])


@tools
def test_an_approval_that_depends_on_the_arguments(provider, path, tool):
    async def large(context, arguments, call_id):
        return arguments["order_id"] > 100

    provider.replies(REFUND, "Done.")
    tool = copy.copy(tool)
    tool.needs_approval = large
    assert twice(path, lambda: watch(agent(provider, tool), "Go"), provider, bodies).output == "Done."


def test_a_live_tool_under_a_replayed_model(provider, path):
    provider.replies(REFUND, "Done.")
    with use_cassette(path, mode="record"):
        watch(agent(provider, refund), "Go")
    before = len(bodies)
    with replaying(path, provider, live="tool:refund"):
        assert watch(agent(provider, refund), "Go").output == "Done."
    assert len(bodies) == before + 1
