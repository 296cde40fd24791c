"""The other adapters' cassettes replay under ADK, once the words that it adds to the system prompt are allowed."""

import pytest
from google.adk.agents.run_config import RunConfig, StreamingMode

from agenttape import Match
from tests.google_adk.support import agent, ask
from tests.portable import scenario

MATCH = Match(portable=True, fuzzy={"messages[0].content": lambda recorded, now: now.startswith(recorded)})


async def run(prompt, streamed):
    config = RunConfig(streaming_mode=StreamingMode.SSE if streamed else StreamingMode.NONE)
    return (
        await ask(agent(*scenario.TOOLS, instruction=scenario.SYSTEM), message=prompt, run_config=config)
    ).text


@pytest.mark.parametrize("streamed", [False, True])
def test_every_adapters_committed_cassette_replays(provider, streamed):
    for cassette in scenario.committed("google_adk", provider, run):
        scenario.replay(cassette, run, streamed, MATCH)
