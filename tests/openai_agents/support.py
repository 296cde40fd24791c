"""Models, and a witness of all that a program can see of a run."""

import asyncio
import contextlib
import dataclasses
import ssl

import openai
import pytest
from agents import (
    Model,
    ModelResponse,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunHooks,
    Runner,
    TracingProcessor,
    Usage,
    generation_span,
    tracing,
)
from openai.types.responses import Response, ResponseCompletedEvent

import agenttape

_SSL = ssl.create_default_context()  # Making one for each client would take most of the tests' time.


def client(url, key="made-up-openai-key"):
    http = openai.DefaultAsyncHttpxClient(verify=_SSL)
    return openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0, http_client=http)


class OwnModel(Model):
    """A user's model, with a client of its own and a span."""

    def __init__(self, model, client):
        self.model, self.client, self.calls = model, client, 0

    def create(self, instructions, items, **more):
        self.calls += 1
        return self.client.responses.create(model=self.model, instructions=instructions, input=items, **more)

    async def get_response(self, system_instructions, input, *args, **kwargs):
        with generation_span(model=self.model):
            reply = await self.create(system_instructions, input)
        counts = {
            name: getattr(reply.usage, name) for name in ("input_tokens", "output_tokens", "total_tokens")
        }
        return ModelResponse(reply.output, Usage(requests=2, **counts), reply.id, reply._request_id)

    async def stream_response(self, system_instructions, input, *args, **kwargs):
        with generation_span(model=self.model):
            async with await self.create(system_instructions, input, stream=True) as events:
                async for event in events:
                    yield event


class ItemsModel(Model):
    """Answers each turn with the next list of raw items."""

    def __init__(self, *turns):
        self.turns = list(turns)

    async def get_response(self, *args, **kwargs):
        return ModelResponse(self.turns.pop(0), Usage(requests=1), None)

    async def stream_response(self, *args, **kwargs):
        fields = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": False, "object": "response"}
        reply = Response(id="resp_1", created_at=1, model="items", output=self.turns.pop(0), **fields)
        yield ResponseCompletedEvent(type="response.completed", response=reply, sequence_number=0)


MODELS = {"responses": OpenAIResponsesModel, "chat": OpenAIChatCompletionsModel, "own": OwnModel}
models = pytest.mark.parametrize("api", MODELS)
ways = pytest.mark.parametrize("way", ["run", "run_streamed"])


def model(api, server):
    return MODELS[api]("gpt-4o-mini", client(server.url))


class Spans(TracingProcessor):
    def __init__(self):
        self.ended = []

    def on_span_end(self, span):
        self.ended.append((span.span_data.export(), span.error))

    def on_trace_start(self, trace): ...
    def on_trace_end(self, trace): ...
    def on_span_start(self, span): ...
    def shutdown(self): ...
    def force_flush(self): ...


class Hooks(RunHooks):
    def __init__(self):
        self.seen = []

    async def on_llm_start(self, context, agent, system_prompt, input_items):
        self.seen.append(("llm_start", agent.name, system_prompt, list(input_items)))

    async def on_llm_end(self, context, agent, response):
        self.seen.append(("llm_end", response))

    async def on_handoff(self, context, from_agent, to_agent):
        self.seen.append(("handoff", to_agent.name))

    async def on_tool_start(self, context, agent, tool):
        self.seen.append(("tool_start", tool.name))

    async def on_tool_end(self, context, agent, tool, result):
        self.seen.append(("tool_end", tool.name, result))

    async def on_agent_end(self, context, agent, output):
        self.seen.append(("agent_end", agent.name, output))


@dataclasses.dataclass
class Seen:
    output: object = None
    error: object = None
    items: object = None
    responses: object = None
    usage: object = None
    context: object = None
    events: list = dataclasses.field(default_factory=list)
    hooks: object = None
    spans: object = None
    result: object = dataclasses.field(default=None, compare=False, repr=False)


async def awatch(agent, prompt, way="run", **arguments):
    """Run an agent, and note all that shows. An AgentTape error is raised; any other is noted."""
    collector = next((each for each in tracing.get_trace_processors() if isinstance(each, Spans)), Spans())
    collector.ended, hooks = [], Hooks()
    seen = Seen(hooks=hooks.seen, spans=collector.ended)
    try:
        if way == "run":
            result = await Runner.run(agent, prompt, hooks=hooks, **arguments)
        else:
            result = Runner.run_streamed(agent, prompt, hooks=hooks, **arguments)
            async for event in result.stream_events():
                seen.events.append(getattr(event, "data", None) or getattr(event, "name", event.type))
    except agenttape.TapeError:
        raise
    except Exception as error:
        seen.error = (type(error), str(error), getattr(error, "status_code", None))
        return seen
    seen.result, seen.output, seen.responses = result, result.final_output, result.raw_responses
    seen.items = [(type(item), item.raw_item, getattr(item, "output", None)) for item in result.new_items]
    seen.usage, seen.context = result.context_wrapper.usage, result.context_wrapper.context
    return seen


def watch(*args, **kwargs):
    return asyncio.run(awatch(*args, **kwargs))


@contextlib.contextmanager
def replaying(path, server=None, bodies=(), **arguments):
    """A replay in which the server gets no request and the list of bodies that ran does not grow."""
    before = (server and server.hits, len(bodies))
    with agenttape.use_cassette(path, **arguments) as tape:
        yield tape
    assert (server and server.hits, len(bodies)) == before


def twice(path, run, server=None, bodies=()):
    """Record `run()`, check that its replay is equal and has no gap, and return what it gave live."""
    with agenttape.use_cassette(path, mode="record") as recording:
        live = run()
    with replaying(path, server, bodies) as replay:
        assert_same(run(), live)
    assert [*recording.gaps, *replay.gaps] == []
    return live


def assert_same(replayed, live):
    for field in dataclasses.fields(live) if isinstance(live, Seen) else ():
        if field.compare:
            assert getattr(replayed, field.name) == getattr(live, field.name), field.name
    assert replayed == live


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1, text
    path.write_text(text.replace(old, new))
