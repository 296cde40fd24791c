"""The agent. It knows nothing of AgentTape, and talks to whatever OPENAI_BASE_URL names."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from agents import (
    Agent,
    ModelSettings,
    OpenAIChatCompletionsModel,
    RunConfig,
    RunContextWrapper,
    Runner,
    function_tool,
)
from openai import AsyncOpenAI

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
INSTRUCTIONS = "You are a shop's support agent. Use the tools to look up orders and to refund them. Be brief."
QUESTIONS = ("What is the status of order 1042?", "Please refund 40 dollars for order 1042.")

ORDERS = {1042: {"item": "desk lamp", "dollars": 40, "status": "arrived broken"}}


@dataclass
class Case:
    """The run's context: where payments are written, and what has been refunded so far."""

    payments: Path
    refunded: list[int] = field(default_factory=list)


@function_tool
def lookup_order(order_id: int) -> dict | str:
    """Get an order's item, price and status."""
    return ORDERS.get(order_id, "There is no such order.")


@function_tool
def refund(wrapper: RunContextWrapper[Case], order_id: int, dollars: int) -> str:
    """Pay money back for an order."""
    with wrapper.context.payments.open("a") as payments:
        print(order_id, dollars, sep=",", file=payments)
    wrapper.context.refunded.append(order_id)
    return f"Refunded {dollars} dollars for order {order_id}."


async def converse(case: Case, questions=QUESTIONS) -> list[str]:
    """Put the questions to the agent, one after another. Returns its answers."""
    history, answers = [], []
    async with AsyncOpenAI() as client:
        agent = Agent(
            name="Support",
            instructions=INSTRUCTIONS,
            model=OpenAIChatCompletionsModel(MODEL, client),
            model_settings=ModelSettings(temperature=0),
            tools=[lookup_order, refund],
        )
        for question in questions:
            history.append({"role": "user", "content": question})
            # Traces would go to OpenAI, whichever endpoint the model is on.
            result = await Runner.run(
                agent, history, context=case, run_config=RunConfig(tracing_disabled=True)
            )
            history = result.to_input_list()
            answers.append(result.final_output)
    return answers


if __name__ == "__main__":
    print(*asyncio.run(converse(Case(Path("payments.csv")))), sep="\n")
