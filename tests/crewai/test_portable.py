"""The other adapters' cassettes replay under CrewAI, once the words that it puts around the prompts are allowed."""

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


def test_every_adapters_committed_cassette_replays():
    cassettes = sorted(scenario.CASSETTES.glob("*.yaml"))
    assert cassettes
    for cassette in cassettes:
        scenario.replay(cassette, run, match=MATCH)
