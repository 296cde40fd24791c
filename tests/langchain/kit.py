"""What the LangChain tests share."""

import asyncio
import inspect

import langchain_core
import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

import agenttape
from tests.support.server import Calls

try:
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
except ImportError:
    from langchain.agents import AgentExecutor, create_tool_calling_agent

BEFORE_1 = langchain_core.__version__.startswith("0.")

bodies = []
"""One entry for each tool body that ran."""


@tool
def lookup_order(order_id: int, verbose: bool = False) -> dict:
    """Find an order."""
    bodies.append(order_id)
    return {"order": order_id, "status": "shipped"}


def looks_up(request):
    if request.tool_results:
        return "It shipped on Monday, by road."
    return Calls(("lookup_order", {"order_id": int(request.last_text.rstrip("?").split()[-1])}))


def model(kind="chat", **fields):
    # The integrations share a connection pool, which must not outlive a test's event loop.
    fields = {"max_retries": 0, "default_headers": {"Connection": "close"}, **fields}
    if kind == "anthropic":
        return pytest.importorskip("langchain_anthropic").ChatAnthropic(model="claude-test", **fields)
    return ChatOpenAI(
        **{"model": "gpt-4o-mini", "stream_usage": True, **fields}, use_responses_api=kind == "responses"
    )


kinds = pytest.mark.parametrize("kind", ["chat", "responses", "anthropic"])


def agent(chat=None, tools=(lookup_order,), **options):
    pytest.importorskip("langgraph")
    from langchain import agents

    if not hasattr(agents, "create_agent"):  # Before LangChain 1.0, the same agent came with LangGraph.
        from langgraph.prebuilt import create_react_agent

        prompt = options.pop("system_prompt", None)
        return create_react_agent(chat or model(), list(tools), prompt=prompt, **options)
    return agents.create_agent(chat or model(), list(tools), **options)


def executor(chat=None, tools=(lookup_order,), **options):
    prompt = ChatPromptTemplate([("user", "{input}"), ("placeholder", "{agent_scratchpad}")])
    return AgentExecutor(
        agent=create_tool_calling_agent(chat or model(), tools, prompt), tools=tools, **options
    )


def ask(text="Where is order 17?"):
    return {"messages": [{"role": "user", "content": text}]}


def transcript(state):
    """The messages, without the ids that LangGraph draws for those that no model wrote."""
    return [each if each.type == "ai" else each.model_copy(update={"id": None}) for each in state["messages"]]


def finish(outcome):
    """The value of a call of any shape: awaited, and read to its end."""

    async def read():
        return [each async for each in outcome] if inspect.isasyncgen(outcome) else await outcome

    if inspect.isasyncgen(outcome) or inspect.isawaitable(outcome):
        return asyncio.run(read())
    return list(outcome) if inspect.isgenerator(outcome) else outcome


def twice(path, provider, run, **replay):
    """Record a run and replay it. The two must be equal, and nothing real may run the second time."""
    with agenttape.use_cassette(path, mode="record"):
        live = finish(run())
    before = provider.hits, len(bodies)
    with agenttape.use_cassette(path, mode="replay", **replay) as tape:
        assert finish(run()) == live
    assert (provider.hits, len(bodies)) == before
    return live, tape


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1, text
    path.write_text(text.replace(old, new))


class Log(BaseCallbackHandler):
    """Keeps the callbacks that it gets."""

    run_inline = True

    def __init__(self):
        self.seen = []

    def on_llm_new_token(self, token, *, run_id, parent_run_id=None, tags=None, **kwargs):
        self.seen.append(("token", token, repr(sorted(kwargs)), getattr(kwargs.get("chunk"), "text", None)))

    def on_llm_end(self, response, **kwargs):
        self.seen.append(("end", response.generations, response.llm_output))

    def on_llm_error(self, error, **kwargs):
        self.seen.append(("error", type(error), str(error)))

    def on_tool_start(self, serialized, input_str, **kwargs):
        self.seen.append(("tool", input_str))

    def on_tool_end(self, output, **kwargs):
        self.seen.append(("result", output.content if isinstance(output, BaseMessage) else output))

    def on_retriever_end(self, documents, **kwargs):
        self.seen.append(("documents", documents))


def calls_in_turn(*turns):
    """A model that makes these replies, one for each of its turns since the user spoke, and then ends."""

    def respond(request):
        roles = [each["role"] for each in request.body["messages"]]
        done = roles[len(roles) - roles[::-1].index("user") :].count("assistant")
        return turns[done] if done < len(turns) else "Done."

    return respond


def clean(path, provider, run, **replay):
    """As `twice`, where a gap in either pass is an error."""
    with agenttape.use_cassette(path, mode="record", gaps="error", **replay):
        live = finish(run())
    before = provider.hits, len(bodies)
    with agenttape.use_cassette(path, mode="replay", gaps="error", **replay) as tape:
        assert finish(run()) == live
    assert (provider.hits, len(bodies)) == before
    return live, tape


def said(state):
    """The text of each message."""
    return [each.text for each in state["messages"]]
