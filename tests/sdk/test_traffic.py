"""Every real conversation gives its caller the same with no tape, while recording, and in replay."""

import pytest

import agenttape
from tests.sdk.traffic import KEY, Clients, seen
from tests.support.traffic import PATHS, TrafficServer, conversations, needs_traffic

pytestmark = [needs_traffic, pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")]


@pytest.mark.parametrize("api", PATHS)
async def test_real_traffic_replays_equal(api, tmp_path, subtests):
    passes = []
    with TrafficServer() as server:
        both = [Clients(server), Clients(server, asynchronous=True)]
        for number, conversation in enumerate(conversations(api)):
            clients, path = both[number % 2], tmp_path / f"{number}.yaml"
            server.queue(*conversation.exchanges)
            live = seen(await clients.talk(conversation))
            server.queue(*conversation.exchanges)
            with agenttape.use_cassette(path, mode="record"):
                recording = seen(await clients.talk(conversation))
            passes.append((conversation, clients, path, live, recording))
        assert server.hits == 2 * sum(len(conversation.exchanges) for conversation, *_ in passes) > 0

    for conversation, clients, path, live, recording in passes:
        with subtests.test(conversation.name):
            with agenttape.use_cassette(path) as tape:
                replayed = seen(await clients.talk(conversation))
            assert recording == live
            assert replayed == live
            kinds = ["embedding" if "embeddings" in e.api else "llm" for e in conversation.exchanges]
            assert [event.kind for event in tape.events] == kinds
            assert KEY not in path.read_text(encoding="utf-8")
