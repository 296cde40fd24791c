"""Cached and total input tokens mean the same, whichever SDK or framework recorded them."""

import anthropic
import openai
import pytest
from agents import Agent, Runner
from click.testing import CliRunner
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from llama_index.core.llms import ChatMessage
from llama_index.llms.openai import OpenAI as LlamaOpenAI

import agenttape
from agenttape.cli import main
from agenttape.wire import cache_counts
from tests.support import provider_anthropic, provider_openai, provider_responses, server

HELLO = [{"role": "user", "content": "Hello"}]
CLAUDE = {"model": "claude-test", "max_tokens": 9}


@pytest.fixture
def cached(provider, monkeypatch):
    """Each API says in its own way that a prompt had 9,103 tokens, of which 9,000 came from the cache."""

    def with_usage(wire, **counts):
        def answer(given):
            body, events = wire(given)
            body["usage"].update(counts)
            return body, events

        return answer

    apart = {"input_tokens": 3, "cache_read_input_tokens": 9000, "cache_creation_input_tokens": 100}
    within = {"input_tokens": 9103, "input_tokens_details": {"cached_tokens": 9000, "cache_write_tokens": 0}}
    chat = {"prompt_tokens": 9103, "completion_tokens": 2, "total_tokens": 9105}
    chat["prompt_tokens_details"] = {"cached_tokens": 9000}
    monkeypatch.setitem(server._FORMATS, "/messages", with_usage(provider_anthropic.message, **apart))
    monkeypatch.setitem(server._FORMATS, "/responses", with_usage(provider_responses.response, **within))
    monkeypatch.setattr(provider_openai, "_usage", lambda answer: chat)
    return provider


def anthropic_stream():
    with anthropic.Anthropic().messages.stream(messages=HELLO, **CLAUDE) as stream:
        return stream.get_final_message().usage


def langchain_stream():
    return [chunk.usage_metadata for chunk in ChatAnthropic(**CLAUDE).stream("Hello")]


def llamaindex_stream():
    llm = LlamaOpenAI(additional_kwargs={"stream_options": {"include_usage": True}})
    return list(llm.stream_chat([ChatMessage("Hello")]))[-1].raw.usage


def anthropic_reply():
    return anthropic.Anthropic().messages.create(messages=HELLO, **CLAUDE).usage


WAYS = {
    "anthropic": (3, anthropic_reply),
    "anthropic stream": (3, anthropic_stream),
    "chat": (9103, lambda: openai.OpenAI().chat.completions.create(model="m", messages=HELLO).usage),
    "responses": (9103, lambda: openai.OpenAI().responses.create(model="m", input="Hello").usage),
    "langchain anthropic": (9103, lambda: ChatAnthropic(**CLAUDE).invoke("Hello").usage_metadata),
    "langchain stream": (9103, langchain_stream),
    "langchain openai": (9103, lambda: ChatOpenAI().invoke("Hello").usage_metadata),
    "llamaindex": (9103, lambda: LlamaOpenAI().chat([ChatMessage("Hello")]).raw.usage),
    "llamaindex stream": (9103, llamaindex_stream),
    "agents": (9103, lambda: Runner.run_sync(Agent("a", model="m"), "Hello").context_wrapper.usage),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_cached_prompt_is_counted_one_way(way, cached, path):
    as_given, ask = WAYS[way]
    with agenttape.use_cassette(path, mode="record"):
        real = ask()
    with agenttape.use_cassette(path) as tape:
        assert ask() == real
    assert cached.hits == 1
    for usage in (tape.usage, agenttape.load(path).usage):
        assert (usage.total_input_tokens, usage.cached_input_tokens) == (9103, 9000)
        assert (usage.input_tokens, usage.total_tokens) == (as_given, as_given + 2)
        assert usage.tokens_with_cache == 9105


def test_reports_count_cached_tokens(cached, path):
    with agenttape.use_cassette(path, mode="record") as tape:
        anthropic_reply()
    shown = CliRunner().invoke(main, ["show", str(path)]).output
    assert "9,105 tokens (9,103 in, 9,000 of them cached, 2 out)" in shown
    changes = agenttape.diff(path, path)
    assert "tokens 9,105 -> 9,105" in changes.summary
    assert "| input tokens | 9,103 | 9,103 |\n| of which cached | 9,000 | 9,000 |" in changes.to_markdown()
    figures = {"input_tokens": 3, "total_tokens": 5, "cached_input_tokens": 9000, "total_input_tokens": 9103}
    assert figures.items() <= changes.to_dict()["new"].items()
    tape.assert_token_budget(5)
    with pytest.raises(AssertionError, match="9103 input tokens with cached ones"):
        tape.assert_token_budget(total_input_tokens=9000)


def test_an_edit_of_the_report_counts_leaves_the_reply_alone(cached, path):
    with agenttape.use_cassette(path, mode="record"):
        real = anthropic_reply()
    path.write_text(path.read_text().replace("cached_input_tokens: 9000", "cached_input_tokens: 1"))
    with agenttape.use_cassette(path) as tape:
        assert anthropic_reply() == real
    assert tape.usage.cached_input_tokens == 1


def test_a_gateway_that_gives_both_spellings_is_not_counted_twice():
    usage = {"prompt_tokens": 9103, "cache_read_input_tokens": 9000, "cache_creation_input_tokens": 100}
    assert cache_counts(usage, 9103) == {"cached_input_tokens": 9000}


@pytest.mark.parametrize("start", ["queued", "streamed"])
@pytest.mark.parametrize("fetch_streams", [False, True])
def test_a_background_response_counts_once(start, fetch_streams, provider, path, monkeypatch):
    def finished(answer):
        body, events = provider_responses.response(answer)
        body.update(id="resp_1", background=True)
        body["usage"].update(input_tokens=50, output_tokens=7, input_tokens_details={"cached_tokens": 20})
        return body, events

    def queued(answer):
        return {**finished(answer)[0], "status": "queued", "output": [], "usage": None}, None

    monkeypatch.setitem(server._FORMATS, "/responses", queued if start == "queued" else finished)
    monkeypatch.setitem(server._FORMATS, "/resp_1", finished)
    # The server streams when the body asks it to, and a GET has none.
    read_body = server._Handler._read_body
    monkeypatch.setattr(server._Handler, "_read_body", lambda h: read_body(h) or {"stream": fetch_streams})
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode) as tape:
            responses = openai.OpenAI().responses
            list(responses.create(model="m", input="Hello", background=True, stream=start == "streamed"))
            for _ in range(2):
                list(responses.retrieve("resp_1", stream=fetch_streams))
        usage = tape.usage
        assert (usage.total_input_tokens, usage.cached_input_tokens, usage.output_tokens) == (50, 20, 7)
    assert tape.log.totals.tokens_saved == 57
