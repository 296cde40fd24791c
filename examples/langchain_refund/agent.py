"""The agent. It knows nothing of AgentTape, and talks to whatever OPENAI_BASE_URL names."""

import sqlite3
from contextlib import closing
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
INSTRUCTIONS = "You are a shop's support agent. Use the tools to look up orders and to refund them. Be brief."
QUESTIONS = ("What is the status of order 1042?", "Please refund 40 dollars for order 1042.")

ORDERS = {1042: {"item": "desk lamp", "dollars": 40, "status": "arrived broken"}}


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._execute("CREATE TABLE IF NOT EXISTS refunds (order_id INTEGER, dollars INTEGER)")

    def add(self, order_id: int, dollars: int) -> None:
        self._execute("INSERT INTO refunds VALUES (?, ?)", order_id, dollars)

    def refunds(self) -> list[tuple[int, int]]:
        return self._execute("SELECT order_id, dollars FROM refunds")

    def _execute(self, statement: str, *values: int) -> list[tuple[int, int]]:
        with closing(sqlite3.connect(self.path)) as connection, connection:
            return connection.execute(statement, values).fetchall()


def converse(ledger: Ledger, questions=QUESTIONS, instructions=INSTRUCTIONS, model=MODEL) -> list[str]:
    """Put the questions to the agent, one after another. Returns its answers."""

    @tool
    def lookup_order(order_id: int) -> dict | str:
        """Get an order's item, price and status."""
        return ORDERS.get(order_id, "There is no such order.")

    @tool
    def refund(order_id: int, dollars: int) -> str:
        """Pay money back for an order."""
        ledger.add(order_id, dollars)
        return f"Refunded {dollars} dollars for order {order_id}."

    agent = create_agent(
        ChatOpenAI(model=model, temperature=0), [lookup_order, refund], system_prompt=instructions
    )
    messages, answers = [], []
    for question in questions:
        messages = agent.invoke({"messages": [*messages, ("user", question)]})["messages"]
        answers.append(str(messages[-1].text))
    return answers
