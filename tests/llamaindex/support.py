"""Ways to see all that a LlamaIndex program can see, live and in replay."""

import asyncio
import inspect

from llama_index.core.callbacks import CallbackManager, TokenCountingHandler
from llama_index.core.callbacks.base_handler import BaseCallbackHandler
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index.core.llms import ChatMessage
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI, OpenAIResponses

import agenttape

SHAPES = [a + s + verb for verb in ("chat", "complete") for s in ("", "stream_") for a in ("", "a")]
# The tests run many event loops, and a connection that is kept alive belongs to one.
_CLIENT = {"max_retries": 0, "default_headers": {"connection": "close"}}


def chat_model(**arguments):
    return OpenAI(**{"model": "gpt-4o-mini", **_CLIENT, **arguments})


def responses_model(**arguments):
    return OpenAIResponses(**{"model": "gpt-4o-mini", **_CLIENT, **arguments})


def embedder(**arguments):
    return OpenAIEmbedding(**{"model": "text-embedding-3-small", **_CLIENT, **arguments})


def run(function, *args, **kwargs):
    """Call a function, and wait for what it returns if that needs a loop."""
    if not inspect.iscoroutinefunction(function):
        return function(*args, **kwargs)
    return asyncio.run(function(*args, **kwargs))


def ask_agent(agent, question="Go.", **arguments):
    async def main():
        return await agent.run(question, **arguments)

    return asyncio.run(main())


def ask(llm, shape, prompt="Where is order 17?", **kwargs):
    """The responses of one call, each copied as it arrives."""
    given = [ChatMessage(content=prompt)] if shape.endswith("chat") else prompt

    async def main():
        result = await getattr(llm, shape)(given, **kwargs)
        return [chunk.model_copy(deep=True) async for chunk in result] if "stream" in shape else [result]

    if shape.startswith("a"):
        return asyncio.run(main())
    result = getattr(llm, shape)(given, **kwargs)
    return [chunk.model_copy(deep=True) for chunk in result] if "stream" in shape else [result]


def text_of(response):
    return response.text if hasattr(response, "text") else response.message.content


def twice(path, provider, scenario, **arguments):
    """Record a scenario and replay it with no request sent. Returns what both gave, which must be equal."""
    with agenttape.use_cassette(path, mode="record", **arguments):
        live = run(scenario)
    hits = provider and provider.hits
    with agenttape.use_cassette(path, **arguments):
        replayed = run(scenario)
    assert hits == (provider and provider.hits)
    assert replayed == live
    return replayed


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1, text
    path.write_text(text.replace(old, new))


class Witness(BaseCallbackHandler):
    """Logs callbacks, instrumentation events and spans, and counts tokens."""

    def __init__(self, settings):
        super().__init__([], [])
        self.log = log = []
        self.tokens = TokenCountingHandler(tokenizer=str.split)
        settings.callback_manager = CallbackManager([self, self.tokens])

        class Events(BaseEventHandler):
            def handle(self, event, **kwargs):
                log.append(f"event {type(event).__name__}")

        class Spans(NullSpanHandler):
            def span_enter(self, id_, *args, **kwargs):
                log.append(f"span {id_[:-37]}")

        get_dispatcher().add_event_handler(Events())
        get_dispatcher().add_span_handler(Spans())

    def take(self, *kinds):
        """What has happened since the last time."""
        seen = [line for line in self.log if not kinds or line.startswith(kinds)]
        counts = (self.tokens.prompt_llm_token_count, self.tokens.completion_llm_token_count)
        counts += (self.tokens.total_embedding_token_count,)
        self.log.clear()
        self.tokens.reset_counts()
        return seen, counts

    def on_event_start(self, event_type, payload=None, event_id="", **kwargs):
        self.log.append(f"callback start {event_type.value}")

    def on_event_end(self, event_type, payload=None, event_id="", **kwargs):
        self.log.append(f"callback end {event_type.value} {sorted(payload or ())}")

    def start_trace(self, trace_id=None):
        self.log.append(f"callback trace {trace_id}")

    def end_trace(self, trace_id=None, trace_map=None):
        self.log.append(f"callback end of trace {trace_id}")
