"""Structured output is no gap, an output function is served, and validators run."""

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, Choice, Choices, ModelRetry, NativeOutput, RunContext, TextOutput, ToolOutput

from agenttape import GapError, use_cassette
from tests.pydantic_ai.support import bodies, model, seen, twice
from tests.support.server import Calls


class Verdict(BaseModel):
    """What was decided."""

    amount: int


def pay(ctx: RunContext[dict], amount: int) -> Verdict:
    bodies.append(amount)
    if amount > 100:
        raise ModelRetry("That is too much.")
    ctx.deps["paid"] = amount
    return Verdict(amount=amount)


async def test_a_named_output_tool_is_no_gap_and_its_validator_runs(path, provider):
    agent, checked = Agent(model(), output_type=ToolOutput(Verdict, name="decide")), []

    @agent.output_validator
    def check(verdict: Verdict) -> Verdict:
        checked.append(verdict.amount)
        if verdict.amount > 100:
            raise ModelRetry("That is too much.")
        return verdict

    async def run():
        first = await agent.run("Decide.")
        return seen(await agent.run("Again.", message_history=first.all_messages()))

    provider.replies(*(Calls(("decide", {"amount": amount})) for amount in (400, 40, 4)))
    (output, *_), tape = await twice(path, provider, run)
    assert (output, checked, tape.tool_calls) == (Verdict(amount=4), [400, 40, 4] * 2, [])


@pytest.mark.parametrize("native", [False, True])
async def test_an_output_function_is_served(path, provider, native):
    async def run():
        agent = Agent(model(), output_type=NativeOutput(pay) if native else pay)
        return seen(await agent.run("Pay.", deps=(deps := {}))), deps

    replies = [f'{{"amount": {amount}}}' for amount in (400, 40)]
    provider.replies(*(each if native else Calls(("final_result", each)) for each in replies))
    ((output, *_), deps), tape = await twice(path, provider, run)
    assert (output, deps, bodies) == (Verdict(amount=40), {"paid": 40}, [400, 40])
    tape.assert_tool_calls(["pay" if native else "final_result"] * 2)


async def test_a_streamed_output_function_is_served_for_the_final_output(path, provider):
    def pay(ctx: RunContext, amount: int) -> int:
        if not ctx.partial_output:
            bodies.append(amount)
        return amount

    async def run():
        async with Agent(model(), output_type=pay).run_stream("Pay.") as result:
            return [each async for each in result.stream_output()][-1]

    provider.replies(Calls(("final_result", {"amount": 40})))
    assert (await twice(path, provider, run))[0] == 40


async def test_an_output_function_that_acts_on_partial_outputs_is_a_gap(path, provider):
    provider.replies(Calls(("final_result", {"amount": 40})))
    with pytest.raises(GapError, match="partial output"), use_cassette(path, mode="record", gaps="error"):
        async with Agent(model(), output_type=pay).run_stream("Pay.", deps={}) as result:
            async for _ in result.stream_output():
                pass
    assert bodies == []


async def test_a_function_of_the_text_runs_on_an_edited_answer(path, provider):
    def words(text: str) -> list[str]:
        return text.split()

    agent = Agent(model(), output_type=TextOutput(words))
    provider.replies("on Monday")
    with use_cassette(path, mode="record"):
        await agent.run("When?")
    path.write_text(path.read_text().replace("Monday", "Friday"))
    with use_cassette(path):
        assert (await agent.run("When?")).output == ["on", "Friday"]


@pytest.mark.parametrize("output_type", [Verdict, pay])
async def test_an_output_that_a_tool_submits_comes_back(path, provider, output_type):
    async def settle(ctx: RunContext) -> str:
        bodies.append("settle")
        await ctx.submit_output("final_result", {"amount": 40})
        return "Settled."

    async def run():
        return seen(await Agent(model(), output_type=output_type, tools=[settle]).run("Pay.", deps={}))

    provider.replies(Calls(("settle", {})))
    assert (await twice(path, provider, run))[0][0] == Verdict(amount=40)


async def test_the_action_of_a_choice_is_served(path, provider):
    def escalate() -> str:
        bodies.append("escalate")
        return "Ticket 5."

    choices = Choices(
        {"escalate": Choice("Ask a person.", value=escalate), "close": "Nothing is left to do."}
    )

    async def run():
        return (await Agent(model(), output_type=choices).run("Decide.")).output

    provider.replies(Calls(("final_result", {"response": "escalate"})))
    assert (await twice(path, provider, run))[0] == "Ticket 5."
