"""Changes that no single field of one call shows, and what the user is told about them."""

import asyncio
import re

import pytest
from agents import Agent, Model, ModelSettings, OpenAIChatCompletionsModel, Runner
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_openai import ChatOpenAI
from openai import AsyncAzureOpenAI, AsyncOpenAI

import agenttape
from tests.fields.subjects import KEY, subject
from tests.support.server import Calls

VERDICT = {"type": "object", "properties": {"refund": {"type": "boolean"}}, "required": ["refund"]}


def miss(path, recorded, now, **options):
    """Records one run and replays another. Returns the message of the mismatch, if there is one."""
    with agenttape.use_cassette(path, mode="record", **options):
        recorded()
    try:
        with agenttape.use_cassette(path, mode="replay", **options):
            now()
    except agenttape.MismatchError as error:
        return re.sub(" +", " ", str(error))
    return None


def asking(server, target, **changes):
    return lambda: subject(target).ask(subject(target).build(server.url, **changes))


@pytest.mark.parametrize(
    ("target", "change", "said"),
    [
        ("langchain_aws:ChatBedrockConverse", {"system": ["Be brief."]}, "settings.system"),
        ("langchain_openai:AzureChatOpenAI", {"azure_deployment": "small"}, 'recorded "big" now "small"'),
        ("langchain_openai:ChatOpenAI", {"use_responses_api": True}, "settings.use_responses_api"),
        ("langchain_openai:ChatOpenAI", {"stream_usage": False}, "settings.stream_usage"),
        ("langchain_ollama:OllamaEmbeddings", {"num_ctx": 7}, "settings.num_ctx"),
        (
            "llama_index.llms.ollama:Ollama",
            {"context_window": 7},
            "settings.context_window recorded 4096 now 7",
        ),
    ],
)
def test_a_miss_names_the_setting(server, path, target, change, said):
    assert said in miss(path, asking(server, target), asking(server, target, **change))


def test_naming_the_api_that_is_used_anyway_is_no_change(server, path):
    target = "langchain_openai:ChatOpenAI"
    assert miss(path, asking(server, target), asking(server, target, use_responses_api=False)) is None


def test_a_setting_can_be_ignored(server, path):
    target, match = "langchain_aws:ChatBedrockConverse", agenttape.Match(ignore=["settings.system"])
    assert miss(path, asking(server, target, system=["a"]), asking(server, target), match=match) is None


@pytest.mark.parametrize(
    ("target", "headers"),
    [
        ("langchain_openai:ChatOpenAI", lambda headers: {"default_headers": headers}),
        ("langchain_openai:OpenAIEmbeddings", lambda headers: {"default_headers": headers}),
        ("langchain_anthropic:ChatAnthropic", lambda headers: {"default_headers": headers}),
        ("langchain_ollama:ChatOllama", lambda headers: {"client_kwargs": {"headers": headers}}),
        ("llama_index.llms.openai:OpenAI", lambda headers: {"default_headers": headers}),
        ("llama_index.embeddings.openai:OpenAIEmbedding", lambda headers: {"default_headers": headers}),
    ],
)
def test_a_header_counts_when_it_is_named(server, path, target, headers):
    alice, bob = (asking(server, target, **headers({"X-Tenant": name})) for name in ("alice", "bob"))
    assert miss(path, alice, bob) is None
    assert server.headers[-1]["X-Tenant"] == "alice"
    assert 'recorded "alice" now "bob"' in miss(path, alice, bob, match=agenttape.Match(headers=["X-Tenant"]))


def running(model, **settings):
    agent = Agent(name="Support", model=model, model_settings=ModelSettings(**settings))
    return lambda: asyncio.run(Runner.run(agent, "Hello"))


def test_an_agents_azure_deployment_counts(server, path):
    def on(deployment, url):
        client = AsyncAzureOpenAI(
            azure_endpoint=url, azure_deployment=deployment, api_version="1", api_key=KEY
        )
        return running(OpenAIChatCompletionsModel("gpt-4o", client))

    assert miss(path, on("big", server.url), on("big", server.other_url)) is None
    said = miss(path, on("big", server.url), on("small", server.url))
    assert 'settings.deployment recorded "big" now "small"' in said


def test_an_agents_header_counts_when_it_is_named(server, path):
    def tenant(name):
        model = OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI(base_url=server.url, api_key=KEY))
        return running(model, extra_headers={"X-Tenant": name})

    assert "x-tenant" in miss(
        path, tenant("alice"), tenant("bob"), match=agenttape.Match(headers=["X-Tenant"])
    )


class OwnModel(Model):
    def __init__(self, base_url, style):
        self.base_url, self._style, self.calls = base_url, style, 0

    async def get_response(self, *args, **kwargs):
        self.calls += 1
        model = OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI(base_url=self.base_url, api_key=KEY))
        return await model.get_response(*args, **kwargs)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


def test_the_fields_of_an_agents_own_model_count(server, path):
    used = running(OwnModel(server.url, "terse"))
    assert miss(path, used, used) is None
    assert miss(path, used, running(OwnModel(server.other_url, "terse"))) is None
    said = miss(path, used, running(OwnModel(server.url, "wordy")))
    assert 'settings.style recorded "terse" now "wordy"' in said


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("strategy", [ToolStrategy, dict], ids=["tool", "bare"])
def test_a_response_format_with_no_title_replays(provider, path, strategy, streaming):
    def answer(request):
        return Calls((request.body["tools"][0]["function"]["name"], {"refund": True}))

    def run(mode, schema):
        model = ChatOpenAI(model="small", base_url=provider.url, streaming=streaming)
        agent = create_agent(model, response_format=strategy(schema))
        with agenttape.use_cassette(path, mode=mode, gaps="error"):
            first = agent.invoke({"messages": ["Refund?"]})
            second = agent.invoke({"messages": [*first["messages"], "Sure?"]})
        return first["structured_response"], second["structured_response"]

    provider.respond(answer)
    assert run("record", VERDICT) == run("replay", VERDICT) == ({"refund": True}, {"refund": True})
    assert provider.hits == 2
    with pytest.raises(agenttape.MismatchError):
        run("replay", VERDICT | {"required": []})
