"""A refund agent. Run it with `python -m examples.llamaindex_refund.agent`. It knows nothing of AgentTape."""

import asyncio
import os

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai_like import OpenAILike

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONVERSATION = ["What is the status of order 1042?", "It arrived broken. Refund 40 dollars for order 1042."]


class Shop:
    def __init__(self):
        self.paid_out = []

    def lookup_order(self, order_id: int) -> str:
        """Look up the status and the price of an order."""
        return f"Order {order_id} is a desk lamp. It cost 40 dollars and was delivered on Monday."

    def refund(self, order_id: int, dollars: int) -> str:
        """Pay money back for an order."""
        self.paid_out.append((order_id, dollars))
        return f"Refunded {dollars} dollars for order {order_id}."


async def converse(shop, messages=CONVERSATION):
    """The agent's answer to each of a customer's messages."""
    llm = OpenAILike(
        model=MODEL,
        api_base=os.environ.get("OPENAI_BASE_URL"),
        is_chat_model=True,
        is_function_calling_model=True,
        temperature=0,
        timeout=600,
    )
    agent = FunctionAgent(
        llm=llm,
        tools=[shop.lookup_order, shop.refund],
        system_prompt="You help the customers of a shop. Be brief.",
    )
    memory = ChatMemoryBuffer.from_defaults()
    return [str(await agent.run(message, memory=memory)) for message in messages]


if __name__ == "__main__":
    print(*asyncio.run(converse(Shop())), sep="\n")
