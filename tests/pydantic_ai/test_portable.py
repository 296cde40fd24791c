"""The other adapters' cassettes replay under Pydantic AI, on any provider."""

import pytest
from pydantic_ai import Agent

from tests.portable import scenario
from tests.pydantic_ai.support import model


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic", "gemini", "bedrock"])
def test_every_adapters_committed_cassette_replays(provider, monkeypatch, api):
    monkeypatch.setenv("GOOGLE_API_KEY", "made-up-google-key")

    async def run(prompt, streamed):
        url = provider.root if api in ("gemini", "bedrock") else None
        agent = Agent(model(api, url), instructions=scenario.SYSTEM, tools=scenario.TOOLS)
        return (await agent.run(prompt, event_stream_handler=read_all if streamed else None)).output

    for cassette in scenario.committed("pydantic_ai", provider, run):
        for streamed in (False, True):
            scenario.replay(cassette, run, streamed)


async def read_all(ctx, events):
    async for _ in events:
        pass
