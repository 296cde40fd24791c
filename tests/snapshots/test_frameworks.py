"""Snapshots of real agents, judged by what reaches the provider."""

import asyncio
import functools
from dataclasses import dataclass
from typing import Any

import pytest

import agenttape
from agenttape import UsageError, snapshots
from tests.snapshots.values import MODEL
from tests.support.server import Calls

# LlamaIndex looks through every attribute of an agent.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

OTHER = "gpt-4o-2024-08-06"
ran = []


def lookup(order: int) -> str:
    """Find an order."""
    ran.append("lookup")
    return "shipped"


def refund(order: int, amount: float) -> str:
    """Refund an order."""
    ran.append("refund")
    return "refunded"


@dataclass
class Subject:
    agent: Any
    ask: Any


def chat_model(model, **params):
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    return (ChatAnthropic if model.startswith("claude") else ChatOpenAI)(model=model, **params)


def graph(model, prompt, tools, **params):
    from langchain.agents import create_agent

    agent = create_agent(chat_model(model, **params), tools, system_prompt=prompt)
    return Subject(agent, lambda: agent.invoke({"messages": "Hi"}))


def executor(model, prompt, tools, **params):
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.tools import tool

    tools = list(map(tool, tools))
    system = ("system", prompt.replace("{", "{{").replace("}", "}}"))
    template = ChatPromptTemplate([system, ("human", "{input}"), ("placeholder", "{agent_scratchpad}")])
    agent = AgentExecutor(
        agent=create_tool_calling_agent(chat_model(model, **params), tools, template), tools=tools
    )
    return Subject(agent, lambda: agent.invoke({"input": "Hi"}))


def llamaindex(kind):
    def make(model, prompt, tools, **params):
        from llama_index.core.agent import workflow
        from llama_index.llms.openai import OpenAI

        more = {"seed": params.pop("seed")} if "seed" in params else {}
        llm = OpenAI(model=model, additional_kwargs=more, reuse_client=False, **params)
        if kind == "AgentWorkflow":
            agent = workflow.AgentWorkflow.from_tools_or_functions(tools, llm=llm, system_prompt=prompt)
        else:
            code = {"code_execute_fn": lookup} if kind == "CodeActAgent" else {}
            agent = getattr(workflow, kind)(llm=llm, tools=tools, system_prompt=prompt, **code)

        async def ask():
            return await agent.run(user_msg="Hi")

        return Subject(agent, lambda: asyncio.run(ask()))

    return make


def sdk(model, prompt, tools, api="OpenAIChatCompletionsModel", **params):
    from agents import Agent, ModelSettings, Runner, function_tool

    more = {"seed": params.pop("seed")} if "seed" in params else None
    agent = Agent(
        name="support",
        model=sdk_model(api, model),
        instructions=prompt,
        tools=list(map(function_tool, tools)),
        model_settings=ModelSettings(**params, extra_args=more),
    )
    return Subject(agent, lambda: asyncio.run(Runner.run(agent, "Hi")))


def sdk_model(api, model):
    import agents
    from openai import AsyncOpenAI

    # A connection that is kept cannot outlive its event loop.
    return getattr(agents, api)(model, AsyncOpenAI(default_headers={"Connection": "close"}))


CALLERS = {"graph": graph, "executor": executor, "function": llamaindex("FunctionAgent"), "sdk": sdk}
ALL = CALLERS | {kind: llamaindex(kind) for kind in ("ReActAgent", "CodeActAgent", "AgentWorkflow")}
OTHER_APIS = {
    "sdk-responses": functools.partial(sdk, api="OpenAIResponsesModel"),
    "graph-anthropic": lambda _, *rest, **params: graph("claude-3-5-haiku-20241022", *rest, **params),
}


def sent(provider, subject):
    subject.ask()
    return provider.requests[-1]


@pytest.mark.parametrize("kind", ALL)
def test_under_a_snapshot_an_agent_sends_what_the_other_one_sent(kind, provider, store):
    old = ALL[kind](OTHER, 'Answer as {"ok": true}.', [refund, lookup], temperature=0.7, seed=3)
    new = ALL[kind](MODEL, "Be brief.", [lookup], temperature=0, max_tokens=50)
    store.save(snapshots.take(old.agent, "old"))
    snapshot, before = store.load("old"), snapshots.take(new.agent)
    assert (snapshot.model, snapshot.system_prompt) == (OTHER, 'Answer as {"ok": true}.')
    assert snapshot.params == {"temperature": 0.7, "seed": 3}
    requests = sent(provider, old), sent(provider, new)
    with pytest.raises(ZeroDivisionError), snapshots.apply(snapshot, new.agent, tools=[refund]):
        assert snapshots.take(new.agent) == snapshot
        assert sent(provider, new) == requests[0]
        raise ZeroDivisionError
    assert sent(provider, new) == requests[1]
    with pytest.raises(UsageError, match="no tool refund"), snapshots.apply(snapshot, new.agent):
        pass
    assert snapshots.take(new.agent) == before


@pytest.mark.parametrize("kind", CALLERS)
def test_a_tool_with_another_definition_still_runs(kind, provider):
    subject = CALLERS[kind](MODEL, "Be brief.", [lookup])
    base = snapshots.take(subject.agent)
    tool = base.tools[0] | {"description": "Older words."}
    tool["parameters"]["properties"]["order"]["minimum"] = 1
    ran.clear()
    provider.replies(Calls(("lookup", {"order": 1})), "done")
    with snapshots.apply(snapshots.take(base, tools=[tool]), subject.agent):
        shown = sent(provider, subject)["tools"][0]["function"]
    assert (shown["description"], shown["parameters"]["properties"]["order"]["minimum"]) == (
        "Older words.",
        1,
    )
    assert ran == ["lookup"]
    assert snapshots.take(subject.agent) == base


@pytest.mark.parametrize("kind", CALLERS | OTHER_APIS)
def test_a_cassettes_snapshot_makes_a_changed_agent_replay_it(kind, provider, path):
    make = (CALLERS | OTHER_APIS)[kind]
    old = make(MODEL, "Be brief.", [lookup], temperature=0, max_tokens=50)
    new = make(MODEL, "Be brief.", [lookup, refund], temperature=0.7, max_tokens=50)
    with agenttape.use_cassette(path, mode="record"):
        old.ask()
    with pytest.raises(agenttape.MismatchError) as miss, agenttape.use_cassette(path):
        new.ask()
    first = str(miss.value).splitlines()[2].strip().replace("0.0 ->", "0 ->")
    assert first == "configuration changed: temperature 0 -> 0.7; tool refund added"
    with snapshots.apply(snapshots.take(path), new.agent), agenttape.use_cassette(path):
        new.ask()
    assert provider.hits == 1


@pytest.mark.parametrize("models", [(MODEL, OTHER), ("claude-3-5-haiku-20241022", "claude-3-haiku-20240307")])
def test_a_bound_chat_model(models, provider):
    shared = chat_model(models[0], temperature=0, max_tokens=9)
    old = chat_model(models[1], top_p=0.5, max_tokens=20).bind_tools([refund, lookup], tool_choice="auto")
    new = shared.bind_tools([lookup])
    old.invoke("Hi"), new.invoke("Hi")
    with snapshots.apply(snapshots.take(old), new):
        new.invoke("Hi")
        assert shared.temperature == 0
    new.invoke("Hi")
    assert provider.requests[2:] == provider.requests[:2]
    with pytest.raises(UsageError, match="system_prompt cannot be changed"):
        with snapshots.apply(snapshots.Snapshot(system_prompt="Be kind."), new):
            pass


def test_a_prompt_template_keeps_its_variables(provider):
    from langchain_core.prompts import ChatPromptTemplate

    chain = ChatPromptTemplate([("system", "Speak {language}."), ("human", "Hi")]) | chat_model(MODEL)
    assert snapshots.take(chain).system_prompt == "Speak {language}."
    with snapshots.apply(snapshots.Snapshot(system_prompt="Only {language}!"), chain):
        chain.invoke({"language": "Dutch"})
    assert provider.requests[0]["messages"][0]["content"] == "Only Dutch!"


def test_handoffs_are_tools_and_an_agent_goes_with_a_runtime():
    from agents import Agent

    agent = Agent(
        name="triage", model=MODEL, instructions=lambda context, agent: "", handoffs=[Agent(name="billing")]
    )
    snapshot = snapshots.take(agent)
    assert ([tool["name"] for tool in snapshot.tools], snapshot.system_prompt) == (
        ["transfer_to_billing"],
        None,
    )
    settings = {"region": "us"}
    with snapshots.apply(snapshots.Snapshot(model=OTHER, tools=[], config={"region": "eu"}), agent, settings):
        assert (agent.model, agent.handoffs, settings) == (OTHER, [], {"region": "eu"})
    assert snapshots.take(agent) == snapshot
