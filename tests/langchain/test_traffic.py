"""Real providers' replies, served to LangChain's models: replay must equal the live pass."""

import functools
import warnings

import pytest
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import OpenAIEmbeddings

import agenttape
from tests.langchain.kit import BEFORE_1, Log, model
from tests.support.traffic import TrafficServer, conversations

KINDS = {"openai-chat": "chat", "openai-responses": "responses", "anthropic-messages": "anthropic"}


@pytest.fixture(scope="module")
def server():
    with TrafficServer() as running:
        yield running


@functools.cache
def client(api, url, root, version=None):
    if api == "openai-embeddings":
        return OpenAIEmbeddings(
            base_url=url, api_key="made-up-key", max_retries=0, check_embedding_ctx_length=False
        )
    base_url = root if api == "anthropic-messages" else url
    fields = {"output_version": version} if version else {}
    return model(KINDS[api], base_url=base_url, api_key="made-up-key", **fields)


def converse(server, conversation, version=None, flipped=False):
    """What the caller and its callbacks got. Each reply is sent back in the next request."""
    log, got, messages = Log(), [], []
    for number, exchange in enumerate(conversation.exchanges):
        chat = client(exchange.api, server.url, server.root, version)
        messages.append(HumanMessage(f"Message {number}."))
        server.queue(exchange)
        try:
            if exchange.api == "openai-embeddings":
                texts = exchange.request["input"]
                got.append(
                    chat.embed_documents(
                        [f"{number} {text}" for text in [texts] * isinstance(texts, str) or texts]
                    )
                )
                continue
            if exchange.streamed != flipped:
                chunks = []
                got.append(chunks)
                chunks.extend(chat.stream(messages, {"callbacks": [log]}))
                reply = chunks[0] + chunks[1:]
            else:
                reply = chat.invoke(messages, {"callbacks": [log]})
                got.append(reply)
        except agenttape.TapeError:
            raise
        except Exception as error:
            got.append(
                (type(error), str(error), getattr(error, "status_code", None), getattr(error, "body", None))
            )
        else:
            messages += [
                reply,
                *(ToolMessage("Done.", tool_call_id=call["id"] or "") for call in reply.tool_calls),
            ]
    return (
        got,
        log.seen,
        [(each.text() if BEFORE_1 else each.text, getattr(each, "tool_calls", None)) for each in messages],
    )


@pytest.mark.usefixtures("many_tapes")
@pytest.mark.parametrize("api", [*KINDS, "openai-embeddings"])
def test_replay_equals_the_live_pass(api, server, tmp_path):
    warnings.simplefilter("ignore")
    found = conversations(api)
    assert found
    for number, conversation in enumerate(found):
        path, version = tmp_path / f"{number}.yaml", "v1" if number % 4 == 3 and not BEFORE_1 else None
        with agenttape.use_cassette(path, mode="record") as tape:
            live = converse(server, conversation, version)
        hits = server.hits
        assert [event.kind in ("llm", "embedding") for event in tape.events] == [True] * len(
            conversation.exchanges
        )
        with agenttape.use_cassette(path, mode="replay"):
            assert converse(server, conversation, version) == live, conversation.name
        # Before 1.0, LangChain itself finds a call with no arguments invalid when whole, and valid when streamed.
        if version is None and not (BEFORE_1 and conversation.name.endswith("tool_optional_parameters")):
            with agenttape.use_cassette(path, mode="replay"):
                assert converse(server, conversation, flipped=True)[2] == live[2], conversation.name
        assert server.hits == hits
