"""Bedrock's Converse through LiteLLM, which sends it with httpx."""

import os
from unittest import mock

import pytest

import agenttape
from agenttape import Fault, use_cassette, use_script
from tests.http.site import Chunks, Site
from tests.support import aws
from tests.support.aws import delta, start, stop

MODEL = "anthropic.claude-3-5-haiku-20241022-v1:0"
PATH = f"/model/{MODEL.replace(':', '%3A')}"
TOOLS = [
    {"type": "function", "function": {"name": "refund", "parameters": {"type": "object", "properties": {}}}}
]
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "It is due.", "signature": "c2lnbmVk"}}}
CALL = {"toolUseId": "tooluse_1", "name": "refund"}


@pytest.fixture
def litellm():
    """Without this variable, LiteLLM downloads its prices as it is imported."""
    pytest.importorskip("boto3")
    with mock.patch.dict(os.environ, LITELLM_LOCAL_MODEL_COST_MAP="True"):
        yield pytest.importorskip("litellm")


@pytest.fixture
def site(litellm, monkeypatch):
    aws.isolate(monkeypatch)
    monkeypatch.setattr(litellm, "telemetry", False, raising=False)
    server = Site()
    yield server
    server.stop()


def options(site):
    return {
        "model": f"bedrock/converse/{MODEL}",
        "api_base": site.url,
        "aws_region_name": aws.REGION,
        "tools": TOOLS,
        "max_retries": 0,
    }


async def test_a_conversation_replays_with_no_keys(litellm, site, path, monkeypatch):
    site.on(
        f"{PATH}/converse", aws.reply(THOUGHT, {"toolUse": {**CALL, "input": {"n": 1}}}, reason="tool_use")
    )
    blocks = [
        delta(0, text="Done, "),
        delta(0, text="and:"),
        stop(0),
        start(1, toolUse=CALL),
        delta(1, toolUse={"input": "{}"}),
        stop(1),
    ]
    site.on(f"{PATH}/converse-stream", Chunks(aws.frames(aws.stream(*blocks))), headers=aws.EVENT_STREAM)

    async def program():
        messages = [{"role": "user", "content": "Refund it."}]
        first = litellm.completion(messages=messages, **options(site))
        message = first.choices[0].message.model_dump()
        messages += [message, {"role": "tool", "tool_call_id": "tooluse_1", "content": "Refunded."}]
        chunks = list(litellm.completion(messages=messages, stream=True, **options(site)))
        chunks += [
            each async for each in await litellm.acompletion(messages=messages, stream=True, **options(site))
        ]
        return message, first.usage.total_tokens, [chunk.choices[0].model_dump() for chunk in chunks]

    with monkeypatch.context() as keys, use_cassette(path, mode="record", allow_gaps=["tool:refund"]):
        keys.setenv("AWS_ACCESS_KEY_ID", "dummy-access")
        keys.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
        live = await program()
    with use_cassette(path, allow_gaps=["tool:refund"]):
        assert await program() == live
    assert (live[0]["thinking_blocks"][0]["signature"], site.hits) == ("c2lnbmVk", 3)
    events = agenttape.load(path).events
    assert [(event.name, event.response.get("content")) for event in events] == [
        (MODEL, None),
        *[(MODEL, "Done, and:")] * 2,
    ]


def test_scripts_and_faults(litellm, site):
    messages = [{"role": "user", "content": "Hi"}]
    with use_script(["Hello there."], faults=[Fault("llm", "rate_limit")]):
        with pytest.raises(litellm.RateLimitError):
            litellm.completion(messages=messages, **options(site))
        chunks = litellm.completion(messages=messages, stream=True, **options(site))
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Hello there."
    assert site.hits == 0
