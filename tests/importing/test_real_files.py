"""Other people's cassettes and traces, from the folders that AGENTTAPE_VCRPY_FILES and AGENTTAPE_TRACES name."""

import gzip
import json
import warnings
from pathlib import Path
from urllib.parse import urlsplit

import anthropic
import httpx
import openai
import pytest
import yaml

import agenttape
from tests.importing.support import QUESTION, Agent, folder_in, run_import
from tests.support.traffic import Exchange, TrafficServer


def exchanges_in(path):
    """Each request's address, and what a server has to answer. Only PyYAML reads the file."""
    for each in yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))["interactions"]:
        request, response = each["request"], each["response"]
        if not request["uri"].endswith("/traces/ingest"):
            body = response["body"]["string"]
            [content_type] = next(v for k, v in response["headers"].items() if k.lower() == "content-type")
            text = gzip.decompress(body).decode() if isinstance(body, bytes) else body
            yield (
                request["uri"],
                Exchange("", json.loads(request["body"]), text, response["status"]["code"], content_type),
            )


def through_sdk(clients, url, body):
    path, rest = (
        urlsplit(url).path,
        {"extra_body": body, "model": body.get("model"), "stream": body.get("stream", False)},
    )
    if "stream" not in body:
        del rest["stream"]
    try:
        if path.endswith("/chat/completions"):
            reply = clients["openai"].chat.completions.create(messages=body["messages"], **rest)
        elif path.endswith("/responses"):
            reply = clients["openai"].responses.create(**rest)
        else:
            reply = clients["anthropic"].messages.create(messages=body["messages"], max_tokens=1, **rest)
    except (openai.APIStatusError, anthropic.APIStatusError) as error:
        return type(error), error.status_code, error.body
    return (
        [chunk.to_dict(warnings=False) for chunk in reply]
        if body.get("stream")
        else reply.to_dict(warnings=False)
    )


def through_http(clients, url, body):
    reply = clients["http"].post(url, json=body)
    if "event-stream" not in reply.headers["content-type"]:
        return reply.status_code, reply.json()
    data = [line[5:].strip() for line in reply.text.splitlines() if line.startswith("data:")]
    return reply.status_code, [json.loads(each) if each.startswith("{") else each for each in data]


def test_every_cassette_replays_as_its_replies_do_when_served_live(tmp_path):
    folder = folder_in("AGENTTAPE_VCRPY_FILES")
    sources = sorted(folder.rglob("*.yaml"))
    assert len(run_import(folder, to=tmp_path)["written"]) == len(sources) > 0
    unequal = []
    with TrafficServer() as server, httpx.Client() as http, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The model", DeprecationWarning)
        clients = {
            "http": http,
            "openai": openai.OpenAI(base_url=server.url, api_key="made-up-key", max_retries=0),
            "anthropic": anthropic.Anthropic(base_url=server.root, api_key="made-up-key", max_retries=0),
        }
        for source in sources:
            exchanges = list(exchanges_in(source))
            for sdk in (False, True):
                models = ("/chat/completions", "/responses", "/messages")
                calls = [
                    (
                        through_sdk if sdk and urlsplit(url).path.endswith(models) else through_http,
                        url,
                        each.request,
                    )
                    for url, each in exchanges
                ]
                server.queue(*(each for _, each in exchanges))
                live = [send(clients, server.root + urlsplit(url).path, body) for send, url, body in calls]
                hits = server.hits
                # Only the requests are sent again, so no tool is called.
                with agenttape.use_cassette(
                    tmp_path / source.relative_to(folder), allow_gaps=["untaped_tool"]
                ):
                    replayed = [send(clients, url, body) for send, url, body in calls]
                assert server.hits == hits
                if replayed != live:
                    unequal.append((source.name, sdk))
        clients["openai"].close()
        clients["anthropic"].close()
    assert unequal == []


def test_every_trace_replays_or_is_skipped_with_the_setting_to_change(tmp_path):
    report = run_import(folder_in("AGENTTAPE_TRACES"), to=tmp_path, code=1)
    reasons = {Path(each["path"]).name: each["reason"] for each in report["skipped"]}
    assert "CAPTURE_MESSAGE_CONTENT" in reasons.pop("openai-v2-default.json")
    assert "ATTRIBUTE_COUNT_LIMIT" in reasons.pop("openinference-langchain-long.json")
    assert (reasons, len(report["written"])) == ({}, 19)
    for path in map(Path, report["written"]):
        cassette, agent = agenttape.load(path), Agent()
        # Each traced program had schemas of its own.
        tools = [{"type": "function", "function": dict(tool)} for tool in cassette.events[0].request.tools]
        params = {"temperature": 0.2, "seed": 7, "tool_choice": "auto", **({"tools": tools} if tools else {})}
        if "-error" not in path.name:
            with agenttape.use_cassette(path, gaps="error"):
                assert agent.ask(**params) == "The temperature in Paris is 30C."
            with pytest.raises(agenttape.MismatchError, match="long"), agenttape.use_cassette(path):
                agent.ask(system="Be long.", **params)
        else:
            has_tool_spans = "openai" not in path.name
            with (
                pytest.raises(ValueError if has_tool_spans else agenttape.MismatchError),
                agenttape.use_cassette(path),
            ):
                agent.ask(f"{QUESTION} FAILING", **params)
        assert agent.ran == []


def test_a_langchain_agent_replays_its_own_traces(tmp_path):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    def get_capital(country: str):
        """Get the capital of a country."""
        raise AssertionError

    def get_temperature(city: str, unit: str = "C"):
        """Get the temperature in a city."""
        raise AssertionError

    model = ChatOpenAI(model="gpt-4o-mini", temperature=0.2, seed=7, api_key="made-up-key")
    agent = create_agent(model, [get_capital, get_temperature], system_prompt="Be brief.")
    sources = [
        folder_in("AGENTTAPE_TRACES") / f"{name}-langchain.json" for name in ("openinference", "traceloop")
    ]
    for path in run_import(*sources, to=tmp_path)["written"]:
        with agenttape.use_cassette(path, gaps="error"):
            assert agent.invoke({"messages": QUESTION})["messages"][-1].content.endswith("30C.")
