"""No tool body runs in replay, and the program gets what it got."""

import asyncio
import datetime
import threading
from dataclasses import dataclass, field

import pytest
from pydantic import BaseModel
from pydantic_ai import (
    AbstractToolset,
    Agent,
    ApprovalRequired,
    BinaryContent,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolDefinition,
    ToolDenied,
    ToolFailed,
    ToolReturn,
    ToolsetTool,
    WrapperToolset,
)
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import SkipToolExecution
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider
from pydantic_core import SchemaValidator, core_schema

import agenttape
from agenttape import MismatchError, use_cassette
from tests.pydantic_ai.support import bodies, model, seen, twice
from tests.support.server import Calls

LOOKUP = Calls(("lookup_order", {"order_id": 17}))


class Order(BaseModel):
    id: int
    due: datetime.date = datetime.date(2026, 1, 5)


def lookup_order(order_id: int, verbose: bool = False) -> Order:
    bodies.append(order_id)
    return Order(id=order_id)


def running(agent, **arguments):
    async def run():
        return seen(await agent.run("Where is order 17?", **arguments))

    return run


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic"])
async def test_a_typed_result_comes_back_and_stands_once(path, provider, api):
    provider.replies(LOOKUP, "It has shipped.")
    await twice(path, provider, running(Agent(model(api), instructions="Be brief.", tools=[lookup_order])))
    text = path.read_text()
    assert (bodies, text.count("order_id: 17"), text.count("2026-01-05")) == ([17], 1, 1)


async def test_the_fields_of_a_single_parameter_are_the_arguments(path, provider):
    def ship(order: Order) -> str:
        bodies.append(order.id)
        return "Shipped."

    provider.replies(Calls(("ship", {"id": 17})), "Done.")
    _, tape = await twice(path, provider, running(Agent(model(), tools=[ship])))
    assert tape.tool_calls[0].arguments == {"id": 17}


async def test_a_tool_return_keeps_its_parts_and_takes_an_edit(path, provider):
    def photograph() -> ToolReturn:
        bodies.append("photograph")
        picture = BinaryContent(b"\x89PNG", media_type="image/png")
        return ToolReturn("A dented parcel.", content=["Here it is.", picture], metadata={"camera": 2})

    provider.replies(Calls(("photograph", {})), "It is dented.")
    agent = Agent(model(), tools=[photograph])
    await twice(path, provider, running(agent))
    assert path.read_text().count("A dented parcel.") == 1
    path.write_text(path.read_text().replace("A dented parcel.", "A whole parcel."))
    with use_cassette(path):
        result = await agent.run("Where is order 17?")
    assert result.all_messages()[2].parts[0].content == "A whole parcel."


@pytest.mark.parametrize("error", [ModelRetry("Try another order."), ToolFailed("The shop is shut.")])
async def test_a_retry_or_failure_reaches_the_model_again(path, provider, error):
    def lookup_order(order_id: int) -> str:
        bodies.append(order_id)
        raise error

    provider.replies(LOOKUP, "Sorry.")
    await twice(path, provider, running(Agent(model(), tools=[lookup_order])))
    assert str(error) in provider.requests[-1]["messages"][-1]["content"]


async def test_a_timeout_strikes_again(path, provider):
    async def lookup_order(order_id: int) -> str:
        bodies.append(order_id)
        await asyncio.Event().wait()

    provider.replies(LOOKUP, "Sorry.")
    await twice(path, provider, running(Agent(model(), tools=[Tool(lookup_order, timeout=0.05)])))
    assert "Timed out" in provider.requests[-1]["messages"][-1]["content"]


async def test_calls_that_the_framework_refuses_are_no_gap(path, provider):
    def not_on_sunday(ctx, order_id, verbose):
        raise ModelRetry("Not on a Sunday.")

    async def skip(ctx, *, call, tool_def, args):
        raise SkipToolExecution("Blocked.")

    tools = [Tool(lookup_order, name=name) for name in ("typed", "skipped")]
    tools.append(Tool(lookup_order, name="validated", args_validator=not_on_sunday))
    arguments = {"typed": "x", "skipped": 1, "validated": 1, "unknown": 1}
    provider.replies(Calls(*((name, {"order_id": value}) for name, value in arguments.items())), "Sorry.")
    await twice(
        path, provider, running(Agent(model(), tools=tools, capabilities=[Hooks(before_tool_execute=skip)]))
    )
    assert bodies == []


@pytest.mark.parametrize("answer", [True, ToolDenied("Ask a manager.")])
@pytest.mark.parametrize("way", ["declared", "raised", "toolset"])
async def test_approval_pauses_and_resumes(path, provider, way, answer):
    def refund(ctx: RunContext, order_id: int) -> str:
        bodies.append(ctx.tool_call_approved)
        if not ctx.tool_call_approved:
            raise ApprovalRequired({"amount": 40})
        return "Refunded."

    toolset = FunctionToolset([refund], requires_approval=way == "declared")
    toolset = toolset.approval_required() if way == "toolset" else toolset
    agent = Agent(model(), toolsets=[toolset], output_type=[str, DeferredToolRequests])

    async def run():
        paused = await agent.run("Refund order 17.")
        results = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: answer})
        resumed = await agent.run(message_history=paused.all_messages(), deferred_tool_results=results)
        return paused.output.metadata, seen(resumed)

    provider.replies(Calls(("refund", {"order_id": 17})), "Done.")
    await twice(path, provider, run)
    assert (True in bodies) == (answer is True)


async def deferring(agent):
    paused = await agent.run("Where is order 17?")
    results = DeferredToolResults(calls={paused.output.calls[0].tool_call_id: "On its way."})
    resumed = await agent.run(message_history=paused.all_messages(), deferred_tool_results=results)
    return paused.output.metadata, seen(resumed)


async def test_a_deferred_call_is_deferred_again(path, provider):
    def lookup_order(order_id: int) -> str:
        bodies.append(order_id)
        raise CallDeferred({"job": 5})

    provider.replies(LOOKUP, "Done.")
    agent = Agent(model(), tools=[lookup_order], output_type=[str, DeferredToolRequests])
    (metadata, _), _ = await twice(path, provider, lambda: deferring(agent))
    assert [*metadata.values()] == [{"job": 5}]


async def test_an_external_tool_that_the_program_answers_is_a_gap(path, provider):
    provider.replies(LOOKUP, "Done.")
    toolset = ExternalToolset([ToolDefinition(name="lookup_order")])
    with use_cassette(path, mode="record") as tape:
        await deferring(Agent(model(), toolsets=[toolset], output_type=[str, DeferredToolRequests]))
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:lookup_order")]


def own_tool(toolset, name):
    validator = SchemaValidator(core_schema.any_schema())
    return ToolsetTool(
        toolset=toolset, tool_def=ToolDefinition(name=name), max_retries=1, args_validator=validator
    )


class Warehouse(AbstractToolset):
    id = None

    async def get_tools(self, ctx):
        return {"count": own_tool(self, "count")}

    async def call_tool(self, name, tool_args, ctx, tool):
        bodies.append(name)
        return 5


@dataclass
class Audited(WrapperToolset):
    """Notes each call, may change its arguments, and has a tool of its own."""

    log: list = field(default_factory=list)
    changes: dict = field(default_factory=dict)

    async def get_tools(self, ctx):
        return {**await super().get_tools(ctx), "audit": own_tool(self, "audit")}

    async def call_tool(self, name, tool_args, ctx, tool):
        if name == "audit":
            bodies.append(name)
            return "All is well."
        self.log.append(name)
        return await super().call_tool(name, tool_args | self.changes, ctx, tool)


async def test_own_toolsets_are_served_under_the_models_names_and_wrappers_run(path, provider):
    audited = Audited(FunctionToolset([lookup_order]).renamed({"find": "lookup_order"}))
    agent = Agent(model(), toolsets=[audited, lambda ctx: Warehouse().prefixed("stock")])
    provider.replies(
        Calls(("find", {"order_id": 17})), Calls(("stock_count", {})), Calls(("audit", {})), "Done."
    )
    _, tape = await twice(path, provider, running(agent))
    tape.assert_tool_calls(["find", "stock_count", "audit"])
    assert (bodies, audited.log) == ([17, "count", "audit"], ["find", "find"])


async def test_arguments_that_a_wrapper_changes_are_compared(path, provider):
    audited = Audited(FunctionToolset([lookup_order]))
    provider.replies(LOOKUP, "Done.")
    run = running(Agent(model(), toolsets=[audited]))
    await twice(path, provider, run)
    audited.changes["verbose"] = True
    with pytest.raises(MismatchError, match="verbose"), use_cassette(path):
        await run()


async def test_tool_search_runs_and_is_no_gap(path, provider):
    provider.replies(Calls(("search_tools", {"queries": ["order"]})), LOOKUP, "Done.")
    _, tape = await twice(
        path, provider, running(Agent(model(), tools=[Tool(lookup_order, defer_loading=True)]))
    )
    tape.assert_tool_calls(["lookup_order"])


async def test_a_decorated_tool_is_one_event_and_may_ask_for_a_rerun(path, provider):
    @agenttape.tool(rerun=True)
    def note(ctx: RunContext[dict], text: str) -> str:
        ctx.deps["notes"].append(text)
        return "Noted."

    toolset = FunctionToolset([note]).prefixed("my")
    agent = Agent(model(), tools=[agenttape.tool(lookup_order)], toolsets=[toolset])
    provider.replies(LOOKUP, Calls(("my_note", {"text": "late"})), "Done.")
    deps = {"notes": [], "lock": threading.Lock()}
    _, tape = await twice(path, provider, running(agent, deps=deps))
    assert [(event.name, event.rerun) for event in tape.tool_calls] == [
        ("lookup_order", False),
        ("my_note", True),
    ]
    assert deps["notes"] == ["late", "late"]


async def test_calls_to_which_gemini_gave_no_id_take_an_edit_and_are_no_gap(path, provider, monkeypatch):
    def refuse(ctx, order_id, verbose):
        raise ModelRetry("Not today.")

    monkeypatch.setenv("GOOGLE_API_KEY", "made-up-google-key")
    gemini = GoogleModel("gemini-flash-latest", provider=GoogleProvider(base_url=provider.root))
    agent = Agent(gemini, tools=[lookup_order, Tool(lookup_order, name="refused", args_validator=refuse)])
    provider.replies(Calls(("lookup_order", {"order_id": 17}), ("refused", {"order_id": 1})), "Done.")
    with use_cassette(path, mode="record", gaps="error"):
        await agent.run("Where is my order?")
    path.write_text(path.read_text().replace("order_id: 17", "order_id: 23", 1))
    with use_cassette(path, gaps="error") as tape:
        await agent.run("Where is my order?")
    assert ([event.arguments for event in tape.tool_calls], bodies) == ([{"order_id": 23}], [17])


async def test_a_wrappers_own_tool_beneath_a_prefix_is_a_gap(path, provider):
    provider.replies(Calls(("my_audit", {})), "Done.")
    with use_cassette(path, mode="record") as tape:
        await Agent(model(), toolsets=[Audited(FunctionToolset()).prefixed("my")]).run("Audit.")
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:my_audit")]
