"""Small crews, and recording and replaying one."""

from crewai import LLM, Agent, Crew, Task
from crewai.events import crewai_event_bus
from crewai.tools import tool

from agenttape import use_cassette
from tests.crewai import bodies
from tests.support.server import Calls

LOOKUP = Calls(("lookup_order", {"order_id": 17}))


def lookup_order(order_id: int, detail: bool = False) -> str:
    """Find an order."""
    bodies.append(order_id)
    return f"Order {order_id} shipped on Monday."


def model(**more):
    return LLM(model="openai/gpt-4o-mini", max_retries=0, **more)


def agent(*tools, role="Support", backstory="You are brief.", **more):
    more = {"llm": model(), "max_retry_limit": 0, **more}
    return Agent(role=role, goal="Help.", backstory=backstory, tools=list(tools), **more)


def crew(first=None, *others, question="Where is order 17?", task=None, **more):
    first = first or agent(tool(lookup_order))
    task = Task(description=question, expected_output="One sentence.", agent=first, **(task or {}))
    return Crew(agents=[first, *others], tasks=[task], **more)


def twice(provider, path, run, **options):
    """Records `run` and replays it. The two must be equal, with no gap, and nothing may run the second time."""
    results = []
    for mode in ("record", "replay"):
        before = (provider.hits, list(bodies))
        with use_cassette(path, mode=mode, gaps="error", **options) as tape:
            results.append(run())
            crewai_event_bus.flush()
    assert (provider.hits, bodies) == before
    assert results[0] == results[1]
    return results[1], tape
