"""Real providers' replies, served to the Responses and Chat Completions models: replay must equal the live pass."""

import asyncio

import pytest
from agents import ModelSettings, ModelTracing, trace

from agenttape import TapeError, load
from tests.openai_agents.support import model, twice
from tests.support.traffic import TrafficServer, conversations, needs_traffic

APIS = {"openai-chat": "chat", "openai-responses": "responses"}


def custom(own):
    """The same model as a user's subclass, which is taped as a whole, as LiteLLM's is."""

    class Custom(type(own)):
        async def get_response(self, *arguments):
            return await super().get_response(*arguments)

    return Custom(own.model, own._client)


async def ask(server, exchanges, spans, as_custom):
    """Each reply's items go into the next request, as they do in a run."""
    seen, history, spans.ended = [], [], []
    with trace("Traffic"):
        for number, exchange in enumerate(exchanges):
            history.append({"role": "user", "content": f"Question {number}"})
            own, settings = model(APIS[exchange.api], server), ModelSettings(preserve_raw_usage=True)
            own = custom(own) if as_custom else own
            arguments = (None, list(history), settings, [], None, [], ModelTracing.ENABLED)
            try:
                if exchange.streamed:
                    async for event in own.stream_response(*arguments):
                        seen.append((type(event), event.model_copy(deep=True)))  # The SDK changes it later.
                    reply = getattr(event, "response", None)
                else:
                    seen.append(reply := await own.get_response(*arguments))
                seen.append(getattr(reply, "_request_id", None))
                history += [item.model_dump(exclude_unset=True, warnings=False) for item in reply.output]
            except TapeError:
                raise
            except Exception as error:
                seen.append(
                    (
                        type(error),
                        str(error),
                        getattr(error, "status_code", None),
                        getattr(error, "body", None),
                    )
                )
    return seen, [data["type"] for data, _ in spans.ended] if as_custom else spans.ended


@pytest.mark.usefixtures("many_tapes")
@needs_traffic
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("as_custom", [False, True])
def test_replay_equals_the_live_pass(api, as_custom, tmp_path, spans):
    failures, served = {}, []
    with TrafficServer() as server:
        for number, conversation in enumerate(conversations(api)):
            exchanges = [exchange for exchange in conversation.exchanges if exchange.api in APIS]
            path = tmp_path / f"{number}.yaml"
            server.queue(*exchanges)
            try:
                twice(path, lambda: asyncio.run(ask(server, exchanges, spans, as_custom)), server)  # noqa: B023
                assert [event.kind for event in load(path).events] == ["llm"] * len(exchanges)
            except (AssertionError, TapeError) as error:
                failures[conversation.name] = str(error)[:600]
            served += exchanges
    streamed, refused = sum(each.streamed for each in served), sum(each.status >= 400 for each in served)
    print(f"{api}: {number + 1} conversations, {len(served)} replies, {streamed} streamed, {refused} errors")
    assert failures == {}
