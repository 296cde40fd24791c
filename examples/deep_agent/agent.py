"""The agent. It knows nothing of AgentTape, and talks to whatever OPENAI_BASE_URL names."""

from pathlib import Path

from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend, StateBackend
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

CLERK = "You look up orders, and write what you find to /notes.md."
ORDERS = {1042: "A desk lamp for 40 dollars, which arrived broken."}


@tool
def lookup_order(order_id: int) -> str:
    """Get an order's item, price and status."""
    return ORDERS.get(order_id, "There is no such order.")


def investigate(reports: Path, clerk: str = CLERK) -> dict:
    """Has the agent report on an order. Its notes stay in the graph's state, and its report goes to disk."""
    agent = create_deep_agent(
        ChatOpenAI(model="gpt-4o-mini", temperature=0),
        system_prompt="You investigate complaints. Have the clerk find the facts, then file a report in /reports/.",
        subagents=[
            {
                "name": "clerk",
                "description": "Looks up orders.",
                "system_prompt": clerk,
                "tools": [lookup_order],
            }
        ],
        backend=CompositeBackend(StateBackend(), {"/reports/": FilesystemBackend(reports)}),
    )
    return agent.invoke({"messages": [("user", "What went wrong with order 1042?")]})
