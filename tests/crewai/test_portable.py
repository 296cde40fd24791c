"""The other adapters' cassettes replay under CrewAI, once the words that it puts around the prompts are allowed."""

import pytest
from crewai.tools import tool

from agenttape import Match
from tests.crewai.support import agent, crew
from tests.portable import scenario


def contains(recorded, now):
    return recorded in now


# CrewAI also drops the text that comes with a model's tool calls.
MATCH = Match(
    portable=True,
    fuzzy={"messages[0].content": contains, "messages[1].content": contains},
    ignore=["messages[2].content"],
)


async def run(prompt, streamed):
    support = agent(*map(tool, scenario.TOOLS), backstory=scenario.SYSTEM)
    return (await crew(support, question=prompt).akickoff()).raw


@pytest.mark.filterwarnings("ignore:.*in Match fits nothing")  # In its own cassette no text was dropped.
def test_every_adapters_committed_cassette_replays(provider):
    for cassette in scenario.committed("crewai", provider, run):
        scenario.replay(cassette, run, match=MATCH)
