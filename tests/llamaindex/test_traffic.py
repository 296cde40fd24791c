"""Real providers' replies, served to LlamaIndex's OpenAI classes. `pytest -s` prints the counts."""

import collections

import pytest
from llama_index.core.llms import ChatMessage

import agenttape
from tests.llamaindex.support import chat_model, embedder, responses_model
from tests.support import traffic

pytestmark = traffic.needs_traffic


def shape(response):
    """All of a response, with the class of each part."""
    if isinstance(response, list | tuple):
        return [shape(each) for each in response]
    if isinstance(response, dict):
        return {key: shape(each) for key, each in response.items()}
    if hasattr(response, "model_fields_set"):
        fields = dict(response)
        # OpenAI pads each event with random text, which a cassette does not keep.
        fields.pop("obfuscation", None)
        return type(response), shape(fields)
    return type(response), response


async def outcome(model, exchange, awaited):
    seen, messages = [], [ChatMessage(content="Hello.")]
    options = {key: exchange.request[key] for key in ("stream_options",) if key in exchange.request}
    try:
        if exchange.api == "openai-embeddings":
            given = exchange.request["input"]
            texts = [f"text {n}" for n in range(len(given) if isinstance(given, list) else 1)]
            seen += (
                await model.aget_text_embedding_batch(texts)
                if awaited
                else model.get_text_embedding_batch(texts)
            )
        elif not exchange.streamed:
            seen.append(shape(await model.achat(messages) if awaited else model.chat(messages)))
        elif awaited:
            async for chunk in await model.astream_chat(messages, **options):
                seen.append(shape(chunk))
        else:
            seen.extend(shape(chunk) for chunk in model.stream_chat(messages, **options))
    except agenttape.TapeError:
        raise
    except Exception as error:
        return seen, (type(error), str(error), getattr(error, "body", None))
    return seen, None


@pytest.mark.usefixtures("many_tapes")
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(
    ("api", "make"),
    [("openai-chat", chat_model), ("openai-responses", responses_model), ("openai-embeddings", embedder)],
)
async def test_replay_equals_the_live_pass(api, make, path):
    counts, different = collections.Counter(), []
    with traffic.TrafficServer() as server:
        model = make(api_base=server.url, api_key="made-up-openai-key")
        for number, (name, exchange) in enumerate(traffic.exchanges(api)):
            server.queue(exchange)
            with agenttape.use_cassette(path, mode="record") as tape:
                live = await outcome(model, exchange, awaited=number % 2)
            with agenttape.use_cassette(path):
                replayed = await outcome(model, exchange, awaited=number % 2)
            path.unlink()
            assert [event.kind for event in tape.events] == ["embedding" if "embed" in api else "llm"], name
            counts.update(replies=1, streamed=exchange.streamed, raised=live[1] is not None)
            different += [name] if replayed != live else []
        assert server.hits == counts["replies"] > 0
    print(api, dict(counts), "different:", len(different))
    assert different == []
