"""What a tool did to its run comes back."""

import asyncio
import threading
from dataclasses import dataclass, field

import pytest
from pydantic_ai import (
    Agent,
    CustomEvent,
    ModelResponse,
    RunContext,
    TextPart,
    UsageLimitExceeded,
    UsageLimits,
    XSearchTool,
)
from pydantic_ai.capabilities import Capability
from pydantic_ai.common_tools.x_search import x_search_tool
from pydantic_ai.models.function import FunctionModel

from agenttape import CassetteError, MismatchError, use_cassette
from tests.pydantic_ai.support import bodies, model, seen, twice
from tests.support.server import Calls


@dataclass
class Basket:
    items: list = field(default_factory=list)
    total: int = 0
    lock: object = field(default_factory=threading.Lock, compare=False)


@dataclass(kw_only=True)
class ProgressEvent(CustomEvent):
    percent: int


def calls_once(*calls):
    return lambda request: (
        Calls(*calls) if request.body.get("tools") and not request.tool_results else "Done."
    )


async def test_deps_and_metadata_come_back_from_tools_that_overlap(path, provider):
    async def add(ctx: RunContext[Basket], item: str) -> str:
        bodies.append(item)
        await asyncio.sleep(0)
        ctx.deps.items.append(item)
        ctx.deps.total += 10
        ctx.metadata[item] = True
        return "Added."

    async def run():
        basket = Basket()
        result = await Agent(model(), tools=[add]).run("Buy.", deps=basket, metadata={"user": "Ada"})
        return basket, result.metadata

    provider.respond(calls_once(("add", {"item": "lamp"}), ("add", {"item": "bulb"})))
    live, _ = await twice(path, provider, run)
    assert live == (Basket(["lamp", "bulb"], 20), {"user": "Ada", "lamp": True, "bulb": True})


async def test_deps_that_are_a_list_come_back(path, provider):
    def add(ctx: RunContext[list], item: str) -> None:
        ctx.deps.append(item)

    async def run():
        await Agent(model(), tools=[add]).run("Buy.", deps=(deps := ["shade"]))
        return deps

    provider.respond(calls_once(("add", {"item": "lamp"})))
    assert (await twice(path, provider, run))[0] == ["shade", "lamp"]


def delegating(instructions="Be brief."):
    def look(topic: str) -> str:
        bodies.append(topic)
        return "Found."

    def inner(request):
        return Calls(("look", {"topic": request.last_text})) if not request.tool_results else "Done."

    def respond(request):
        if request.body["tools"][0]["function"]["name"] == "look":
            return inner(request)
        return calls_once(("research", {"topic": "lamps"}), ("research", {"topic": "bulbs"}))(request)

    researcher = Agent(model(), instructions=instructions, tools=[look])

    async def research(ctx: RunContext, topic: str) -> str:
        ctx.usage.details["credits"] = ctx.usage.details.get("credits", 0) + 1
        return (await researcher.run(topic, usage=ctx.usage)).output

    return Agent(model(), tools=[research]), respond


@pytest.mark.parametrize("how", [{"allow_gaps": ["tool:research"]}, {"rerun": ["tool:research"]}])
async def test_a_delegates_usage_comes_back(path, provider, how):
    agent, respond = delegating()
    provider.respond(respond)

    async def run():
        return seen(await agent.run("Research."))

    (_, usage, *_), _ = await twice(path, provider, run, **how)
    assert (usage.requests, usage.tool_calls, usage.details["credits"], usage.cost > 0) == (6, 4, 2, True)


async def test_a_delegate_is_not_rerun_unasked_and_is_compared_when_asked(path, provider):
    agent, respond = delegating()
    provider.respond(respond)
    with use_cassette(path, mode="record") as tape:
        await agent.run("Research.")
    assert {(gap.kind, gap.subject) for gap in tape.gaps} == {("unchecked_calls", "tool:research")}
    with pytest.raises(UsageLimitExceeded), use_cassette(path):
        await agent.run("Research.", usage_limits=UsageLimits(request_limit=5))
    with pytest.raises(MismatchError, match="Be long"), use_cassette(path, rerun=["tool:research"]):
        await delegating("Be long.")[0].run("Research.")
    path.write_text(path.read_text().replace("requests: 2", "requests: many"))
    with pytest.raises(CassetteError, match="usage cannot count 'many'"), use_cassette(path):
        await agent.run("Research.")


async def test_events_and_queued_messages_come_back(path, provider):
    async def pack(ctx: RunContext) -> str:
        bodies.append("pack")
        await ctx.emit(ProgressEvent(percent=50))
        ctx.enqueue("The customer has called again.")
        return "Packed."

    async def run():
        async with Agent(model(), tools=[pack]).run_stream_events("Pack.") as stream:
            events = [event async for event in stream]
        own = [event for event in events if isinstance(event, CustomEvent)]
        return [type(event) for event in events], own, seen(events[-1].result)

    provider.respond(calls_once(("pack", {})))
    (_, own, _), _ = await twice(path, provider, run)
    assert [(event.percent, event.tool_name) for event in own] == [(50, "pack")]
    assert provider.requests[-1]["messages"][-1]["content"] == "The customer has called again."


async def test_a_tool_that_cancels_its_run_does_so_again(path, provider):
    async def stop(ctx: RunContext) -> str:
        bodies.append("stop")
        ctx.cancel()
        return "Stopped."

    async def run():
        with pytest.raises(Exception, match=r"(?i)cancel") as raised:
            await Agent(model(), tools=[stop]).run("Stop.")
        return raised.type

    provider.respond(calls_once(("stop", {})))
    await twice(path, provider, run)


@pytest.mark.parametrize("loader", [("load_capability", {"id": "billing"}), ("escalate", {})])
async def test_a_capability_is_loaded_again(path, provider, loader):
    def refund() -> str:
        bodies.append("refund")
        return "Refunded."

    async def escalate(ctx: RunContext) -> str:
        bodies.append("escalate")
        ctx.load_capability("billing")
        return "Escalated."

    billing = Capability(id="billing", description="Refunds.", tools=[refund], defer_loading=True)

    async def run():
        return (await Agent(model(), tools=[escalate], capabilities=[billing]).run("Refund.")).output

    provider.replies(Calls(loader), Calls(("refund", {})), "Done.")
    await twice(path, provider, run)
    assert bodies[-1] == "refund"


async def test_a_subagent_that_the_framework_ships_is_rerun(path, provider):
    asked = []

    def search(messages, info):
        asked.append(info.instructions)
        return ModelResponse([TextPart("Three posts.")])

    async def run():
        tool = x_search_tool(FunctionModel(search), XSearchTool(), instructions="Search.")
        return seen(await Agent(model(), tools=[tool]).run("What is new?"))

    provider.respond(calls_once(("x_search", {"query": "lamps"})))
    await twice(path, provider, run)
    assert asked == ["Search.", "Search."]
