"""A LangChain agent with parallel tools: recording again and a partial replay change only what has changed."""

import difflib
import re

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

import agenttape
from tests.langchain.kit import agent
from tests.support.server import Calls


@tool
def lookup(order_id: int) -> str:
    """Find an order."""
    return f"Order {order_id} has shipped."


def run(provider, path, system, **arguments):
    provider.replies(Calls(*(("lookup", {"order_id": n}) for n in (1, 2, 3))), "All have shipped.")
    model = ChatOpenAI(model="gpt-test", base_url=provider.url, api_key="made-up-key", max_retries=0)
    with agenttape.use_cassette(path, **arguments):
        agent(model, [lookup], system_prompt=system).invoke({"messages": [("user", "Where are they?")]})
    return path.read_text().splitlines()


def test_only_the_date_moves_and_served_tools_keep_their_lines(provider, tmp_path):
    path = tmp_path / "agent.yaml"
    first, second = (run(provider, path, "Be brief.", mode="record") for _ in range(2))
    assert first[2:] == second[2:]

    run(provider, path, "Be kind.", live="llm")
    new = path.with_suffix(".new.yaml").read_text()
    tools = [event for event in re.split(r"(?m)^(?=  - seq)", path.read_text()) if "kind: tool" in event]
    assert len(tools) == 3
    assert all(event in new for event in tools), "\n".join(difflib.unified_diff(second, new.splitlines()))
