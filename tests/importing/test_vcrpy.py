"""Cassettes that vcrpy itself records from a scripted server, imported and replayed."""

import asyncio
import gzip
import json
import zlib

import httpx
import openai
import pytest
import vcr
import yaml

import agenttape
from agenttape import Match, MismatchError, UnplayedError
from tests.importing.support import READING, Agent, chat_interaction, imported, interaction
from tests.support.server import Calls, Status

ROUNDS = (
    Calls(("get_capital", {"country": "France"})),
    Calls(("get_temperature", {"city": "Paris"})),
    "30C.",
)


@pytest.fixture
def record(tmp_path, provider):
    """Runs a program under vcrpy, and returns its result and the imported cassette."""

    def record(program, *replies, name="old.yaml", **options):
        provider.replies(*replies)
        with vcr.use_cassette(str(tmp_path / name), **options):
            result = program()
        provider.requests.clear()
        return result, imported(tmp_path / name)

    return record


def typed(tmp_path, *interactions):
    (tmp_path / "old.yaml").write_text(yaml.safe_dump({"interactions": list(interactions), "version": 1}))
    return imported(tmp_path / "old.yaml")


def say(question="Hi", **options):
    with openai.OpenAI(api_key="made-up-openai-key", **options) as client:
        messages = [{"role": "user", "content": question}]
        return (
            client.chat.completions.create(model="gpt-4o-mini", messages=messages).choices[0].message.content
        )


@pytest.mark.parametrize("serializer", ["yaml", "json"])
def test_tools_stop_running(record, provider, serializer):
    _, path = record(Agent().ask, *ROUNDS, name=f"old.{serializer}", serializer=serializer)
    agent = Agent()
    with agenttape.use_cassette(path, gaps="error") as tape:
        assert agent.ask() == "30C."
    assert (agent.ran, provider.hits) == ([], 0)
    assert [event.kind for event in tape.events] == ["llm", "tool", "llm", "tool", "llm"]
    assert path.name == f"old.{serializer}"
    assert agenttape.load(path).note == f"First imported from the vcrpy cassette old.{serializer}."
    assert path.read_text().count("Be brief.") == 1


def test_all_that_vcrpy_held_is_compared_and_a_match_applies_on_top(record):
    _, path = record(lambda: Agent().ask(seed=1), *ROUNDS)
    for change, shown in (
        ({"system": "Be long."}, "long"),
        ({"seed": 2}, "seed"),
        ({"tool_choice": "auto"}, "tool_choice"),
    ):
        with pytest.raises(MismatchError, match=shown), agenttape.use_cassette(path):
            Agent().ask(**{"seed": 1, **change})
    with agenttape.use_cassette(path, match=Match(ignore=["messages[0].content"])):
        assert Agent().ask(system="Be long.", seed=1, extra_query={"region": "eu"}) == "30C."
    with pytest.raises(UnplayedError), agenttape.use_cassette(path):
        pass


def test_a_tools_requests_are_played_only_if_the_tool_runs(record, provider):
    def fetch():
        httpx.post(f"{provider.url}/completions", json={"model": "old", "prompt": "capital"})

    _, path = record(Agent(inside=fetch).ask, ROUNDS[0], "fetched", "Paris.")
    served, untaped, rerun = Agent(inside=fetch), Agent(taped=False, inside=fetch), Agent(inside=fetch)
    with agenttape.use_cassette(path, gaps="error"):
        assert served.ask() == "Paris."
    with agenttape.use_cassette(path) as tape:
        assert untaped.ask() == "Paris."
    with agenttape.use_cassette(path, gaps="error", rerun=["tool:get_capital"]):
        assert rerun.ask() == "Paris."
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:get_capital")]
    assert (served.ran, untaped.ran, rerun.ran, provider.hits) == ([], ["France"], ["France"], 0)


def test_a_model_call_inside_a_served_tool_is_a_gap(record):
    _, path = record(Agent(inside=say).ask, ROUNDS[0], "inner", "Paris.")
    with agenttape.use_cassette(path) as tape:
        assert Agent(inside=say).ask() == "Paris."
    assert [gap.kind for gap in tape.gaps] == ["unchecked_calls"]


def test_a_tool_that_the_conversation_does_not_show_never_runs(record):
    _, path = record(say, "Hello")
    agent = Agent()
    with pytest.raises(MismatchError, match="did not run"), agenttape.use_cassette(path):
        agent.functions["get_capital"]("France")
    assert agent.ran == []


def test_an_annotation_says_whether_json_was_the_result_or_its_spelling(record):
    _, path = record(Agent().ask, *ROUNDS)

    class Weather:
        @agenttape.tool
        def get_temperature(self, city) -> str:
            raise AssertionError

    loose = Match(order="any", unplayed="allow")
    with agenttape.use_cassette(path, match=loose):
        assert Weather().get_temperature("Paris") == json.dumps(READING)
    with agenttape.use_cassette(path, match=loose):
        assert Agent().functions["get_temperature"]("Paris") == READING


def test_extend_and_a_partial_replay_keep_what_events_lack(record, provider):
    _, path = record(Agent().ask, *ROUNDS)
    provider.replies("new")
    with agenttape.use_cassette(path, mode="extend"):
        Agent().ask()
        say()
    assert [bool(event.lacks) for event in agenttape.load(path).events] == [True] * 5 + [False]
    with agenttape.use_cassette(path, gaps="error"):
        assert (Agent().ask(extra_query={"region": "eu"}), say()) == ("30C.", "new")
    with pytest.raises(MismatchError, match="region"), agenttape.use_cassette(path):
        Agent().ask()
        say(default_query={"region": "eu"})

    agent = Agent()
    agent.functions["get_capital"] = agenttape.tool(lambda country: "Lyon", name="get_capital")
    with agenttape.use_cassette(path, live="tool:get_capital"):
        agent.ask()
        say()
    new = agenttape.load(path.with_suffix(".new.yaml"))
    assert [bool(event.lacks) for event in new.events] == [True, False, True, True, True, False]
    assert provider.hits == 1


def test_sdk_retries_are_one_call_and_the_programs_own_are_two(record):
    def program():
        with pytest.raises(openai.RateLimitError):
            say("own", max_retries=0)
        return say("own", max_retries=0), say("retried")

    busy = Status(429, headers={"retry-after-ms": "1"})
    result, path = record(program, busy, "one", busy, busy, "two", record_mode="all")
    assert len(agenttape.load(path).events) == 3
    with agenttape.use_cassette(path):
        assert program() == result == ("one", "two")


def test_calls_that_ran_side_by_side_may_come_in_any_order(tmp_path):
    path = typed(tmp_path, chat_interaction("b", "B"), chat_interaction("a", "A"))
    with agenttape.use_cassette(path):
        assert [say("a"), say("b")] == ["A", "B"]


def test_bodies_as_vcrpy_stores_them(tmp_path):
    old = interaction(url="https://shop.example/old")
    old["response"] = {"status_code": 200, "content": "decoded", "headers": {"content-encoding": ["gzip"]}}
    path = typed(
        tmp_path,
        interaction(gzip.compress("é".encode()), "https://shop.example/gzip", {"Content-Encoding": ["gzip"]}),
        interaction(
            zlib.compress(b"flat"), "https://shop.example/deflate", {"Content-Encoding": ["deflate"]}
        ),
        interaction(b"\x89PNG\0\xff", "https://shop.example/binary", sent_headers={"Range": ["bytes=0-5"]}),
        old,
        interaction("", "https://api.openai.com/v1/traces/ingest", sent={"data": [1]}, status=204),
        interaction("{}", "https://api.smith.langchain.com/info"),
    )
    with agenttape.use_cassette(path), httpx.Client(base_url="https://shop.example") as client:
        assert [client.get(name).text for name in ("gzip", "deflate", "old")] == ["é", "flat", "decoded"]
        assert client.get("binary", headers={"Range": "bytes=0-5"}).content == b"\x89PNG\0\xff"


def test_a_headers_credential_is_redacted_wherever_it_turns_up(tmp_path):
    secret = "walnut-" + "harbour-71-lantern"
    early, late = (
        chat_interaction(answer=f"It is {secret}"),
        interaction(sent_headers={"X-Api-Key": [secret]}),
    )
    content = typed(tmp_path, early, late).read_text()
    assert secret not in content
    assert "It is <redacted:" in content


def test_a_langchain_agent_gets_the_replies_that_it_got_live(record, provider):
    from langchain.agents import create_agent
    from langchain_anthropic import ChatAnthropic
    from langchain_core.language_models import FakeListChatModel
    from langchain_openai import ChatOpenAI, OpenAI

    ran = []

    def get_capital(country: str) -> dict:
        """Get the capital of a country."""
        ran.append(country)
        return {"capital": country[0]}

    def program(system="Be brief."):
        seen = []
        for model in (
            ChatOpenAI(model="gpt-4o-mini", streaming=True),
            ChatAnthropic(model="claude-haiku-4-5"),
        ):
            state = create_agent(model, [get_capital], system_prompt=system).invoke({"messages": "Hi"})
            seen += [(message.content, message.response_metadata) for message in state["messages"]]
        return seen, OpenAI(model="old").invoke("Hi")

    both = Calls(("get_capital", {"country": "France"}), ("get_capital", {"country": "Peru"}))
    result, path = record(program, both, "one", both, "two", "three")
    ran.clear()
    with agenttape.use_cassette(path, gaps="error"):
        assert program() == result
    with pytest.raises(MismatchError, match="long"), agenttape.use_cassette(path):
        program("Be long.")
    with pytest.raises(MismatchError), agenttape.use_cassette(path):
        FakeListChatModel(responses=["It ran."]).invoke("Hi")
    assert (ran, provider.hits) == ([], 0)

    provider.replies("four")
    for mode in ("extend", "replay"):
        with agenttape.use_cassette(path, mode=mode, gaps="error"):
            assert (program(), ChatOpenAI(model="gpt-4o-mini").invoke("More").content) == (result, "four")
    assert (ran, provider.hits) == ([], 1)


def test_an_agents_sdk_handoff_still_happens(record, provider):
    import agents

    ran = []

    @agents.function_tool
    def get_capital(country: str) -> dict:
        ran.append(country)
        return {"capital": "Paris"}

    async def run():
        async with openai.AsyncOpenAI() as client:
            model = agents.OpenAIResponsesModel("gpt-4o-mini", client)
            expert = agents.Agent("expert", instructions="Know.", tools=[get_capital], model=model)
            result = await agents.Runner.run(agents.Agent("desk", handoffs=[expert], model=model), "Hi")
        return result.last_agent.name, result.final_output

    _, path = record(lambda: asyncio.run(run()), Calls(("transfer_to_expert", {})), ROUNDS[0], "Paris.")
    with agenttape.use_cassette(path, gaps="error"):
        assert asyncio.run(run()) == ("expert", "Paris.")
    assert (ran, provider.hits) == (["France"], 0)


def test_a_llamaindex_handoff_still_happens(record, provider):
    from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
    from llama_index.llms.openai import OpenAI

    ran = []

    def get_capital(country: str) -> dict:
        """Get the capital of a country."""
        ran.append(country)
        return {"capital": "Paris"}

    async def run():
        llm = OpenAI(model="gpt-4o-mini")
        desk = FunctionAgent(name="desk", description="Greets.", llm=llm, can_handoff_to=["expert"])
        expert = FunctionAgent(name="expert", description="Knows.", llm=llm, tools=[get_capital])
        output = await AgentWorkflow([desk, expert], root_agent="desk").run("Hi")
        return output.current_agent_name, str(output)

    handoff = Calls(("handoff", {"to_agent": "expert", "reason": "knows"}))
    _, path = record(lambda: asyncio.run(run()), handoff, ROUNDS[0], "Paris.")
    with agenttape.use_cassette(path, gaps="error"):
        assert asyncio.run(run()) == ("expert", "Paris.")
    assert (ran, provider.hits) == (["France"], 0)


def test_aiohttp_embeddings_and_a_stream_that_failed(record, provider):
    import aiohttp

    async def post():
        async with aiohttp.ClientSession() as session:
            body = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hi"}]}
            async with session.post(f"{provider.url}/chat/completions", json=body) as reply:
                return await reply.json()

    def program():
        with openai.OpenAI() as client:
            vector = client.embeddings.create(model="small", input="Hi").data[0].embedding
        return vector, asyncio.run(post())

    result, path = record(program, "Hello")
    with agenttape.use_cassette(path) as tape:
        assert program() == result
    assert ([event.kind for event in tape.events], provider.hits) == (["embedding", "llm"], 0)

    failing = chat_interaction()
    failing["request"]["body"] = json.dumps({**json.loads(failing["request"]["body"]), "stream": True})
    events = [{"choices": [{"index": 0, "delta": {"content": "Hel"}}]}, {"error": {"message": "overloaded"}}]
    failing["response"]["headers"] = {"Content-Type": ["text/event-stream"]}
    failing["response"]["body"]["string"] = "".join(f"data: {json.dumps(each)}\n\n" for each in events)
    with agenttape.use_cassette(typed(path.parent, failing)), openai.OpenAI() as client:
        messages = [{"role": "user", "content": "Hi"}]
        stream = client.chat.completions.create(model="gpt-4o-mini", messages=messages, stream=True)
        assert next(stream).choices[0].delta.content == "Hel"
        with pytest.raises(openai.APIError, match="overloaded"):
            next(stream)


def test_a_tool_that_failed_fails_again_and_a_retrievers_requests_are_served(record, provider):
    from langchain_anthropic import ChatAnthropic
    from langchain_core.vectorstores import InMemoryVectorStore
    from langchain_openai import OpenAIEmbeddings
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    ran = []

    def get_capital(country: str) -> str:
        """Get the capital of a country."""
        ran.append(country)
        raise ValueError("no such country")

    def program():
        store = InMemoryVectorStore(OpenAIEmbeddings(check_embedding_ctx_length=False))
        store.add_texts(["France", "Peru"])
        [found] = store.as_retriever(search_kwargs={"k": 1}).invoke("France")
        model = ChatAnthropic(model="claude-haiku-4-5").bind_tools([get_capital])

        def ask(state):
            return {"messages": model.invoke(state["messages"])}

        steps = [("ask", ask), ("tools", ToolNode([get_capital], handle_tool_errors=True)), ("again", ask)]
        graph = StateGraph(MessagesState).add_sequence(steps).set_entry_point("ask").compile()
        return [message.content for message in graph.invoke({"messages": found.page_content})["messages"]]

    result, path = record(program, ROUNDS[0], "Sorry.")
    with agenttape.use_cassette(path) as tape:
        assert program() == result
    assert (ran, provider.hits) == (["France"], 0)
    assert tape.tool_calls[0].error == {"type": "ValueError", "message": "no such country"}
    assert not tape.gaps


def test_a_retriever_that_runs_is_a_gap(tmp_path):
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever

    class Shop(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document(httpx.get("https://shop.example/").text)]

    path = typed(tmp_path, interaction("hello"))
    with agenttape.use_cassette(path, gaps="error", rerun=["retrieval:Shop"]):
        assert Shop().invoke("Hi")[0].page_content == "hello"
    with (
        pytest.raises(agenttape.GapError, match="Shop runs for real"),
        agenttape.use_cassette(path, gaps="error"),
    ):
        Shop().invoke("Hi")
