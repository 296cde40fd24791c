"""What a custom model does beside its reply: its span, and its advice on an error."""

import asyncio
from types import SimpleNamespace

import pytest
from agents import (
    Agent,
    ModelRetryAdvice,
    ModelRetryNormalizedError,
    ModelRetrySettings,
    ModelSettings,
    ModelTimeoutError,
    ModelTracing,
    RunConfig,
    generation_span,
    response_span,
    retry_policies,
)
from agents.testing import ModelStep, ScriptedModel, assistant_message
from openai.types.beta import BetaResponseOutputItemDoneEvent
from openai.types.responses import ResponseOutputMessage

from agenttape import CassetteError, Fault, use_cassette
from tests.openai_agents.support import ItemsModel, edit, twice, watch, ways
from tests.openai_agents.test_local_tools import DONE


class Spanning(ItemsModel):
    def __init__(self, disabled=False, error=None, fails=False):
        super().__init__(DONE)
        self.options = disabled, error, fails

    async def get_response(self, *args, **kwargs):
        disabled, error, fails = self.options
        with generation_span(disabled=disabled) as span:
            if error:
                span.set_error(error)
            if fails:
                raise ValueError("Out of memory.")
            return await super().get_response()


def test_a_change_to_one_streamed_event_leaves_the_others_alone(path):
    message = assistant_message("Hello.")
    message.content[0].provider_data = {"notes": ["as sent"]}

    async def read():
        arguments = (None, [], ModelSettings(), [], None, [], ModelTracing.DISABLED)
        unset = dict.fromkeys(("previous_response_id", "conversation_id", "prompt"))
        async for event in ScriptedModel([[message]]).stream_response(*arguments, **unset):
            if event.type == "response.content_part.added":
                event.part.provider_data["notes"][0] = "changed"
        return event.response.output[0].content[0].provider_data

    assert twice(path, lambda: asyncio.run(read())) == {"notes": ["as sent"]}


def test_a_span_without_sensitive_data_keeps_the_replys_id(path):
    class Discreet(ItemsModel):
        async def get_response(self, *args, **kwargs):
            with response_span() as span:  # As a subclass of the SDK's Responses model does.
                reply = await super().get_response()
                span.span_data._response_id = reply.response_id = "resp_7"
                return reply

    config = RunConfig(trace_include_sensitive_data=False)
    live = twice(path, lambda: watch(Agent(name="A", model=Discreet(DONE)), "Go.", run_config=config))
    assert any(data.get("response_id") == "resp_7" for data, _ in live.spans)


@pytest.mark.parametrize("disabled", [False, True])
def test_a_disabled_span_stays_disabled(path, disabled):
    live = twice(path, lambda: watch(Agent(name="A", model=Spanning(disabled)), "Go."))
    assert any(data["type"] == "generation" for data, _ in live.spans) != disabled


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("data", [{"error": "Out of memory."}, {"name": "OOM", "gpu": 2}, None])
def test_a_spans_error_keeps_its_data(path, data, fails):
    error = {"message": "Error", "data": data}
    live = twice(path, lambda: watch(Agent(name="A", model=Spanning(error=error, fails=fails)), "Go."))
    assert [found for data, found in live.spans if data["type"] == "generation"] == [error]


@ways
def test_a_call_that_timed_out_has_its_span(path, way):
    def run():
        silent = ScriptedModel([ModelStep.respond(lambda call: asyncio.Event().wait())], emit_traces=True)
        return watch(Agent(name="A", model=silent, model_settings=ModelSettings(timeout=0.05)), "Go.", way)

    live = twice(path, run)
    [error] = [error for data, error in live.spans if data["type"] == "generation"]
    assert (live.error[0], error["data"]) == (ModelTimeoutError, {"error": live.error[1]})


@pytest.mark.parametrize("make", [BetaResponseOutputItemDoneEvent, SimpleNamespace])
def test_an_event_that_is_not_a_standard_one_stays_so(path, make):
    beta, message = make is not SimpleNamespace, assistant_message("Done.").model_dump(exclude_unset=True)

    class Hosted(ItemsModel):
        async def stream_response(self, *args, **kwargs):
            item = message if beta else ResponseOutputMessage(**message)
            yield make(type="response.output_item.done", output_index=0, sequence_number=0, item=item)
            async for event in super().stream_response():
                yield event

    def run():
        return watch(Agent(name="A", model=Hosted([ResponseOutputMessage(**message)])), "Go.", "run_streamed")

    assert twice(path, run).output == "Done."
    if beta:
        edit(path, "openai.types.beta.", "elsewhere.")
        with pytest.raises(CassetteError, match="no class of a beta event"), use_cassette(path):
            run()


class Flaky(ItemsModel):
    """Fails once, and knows from its own state that the failure is worth a retry."""

    def __init__(self):
        super().__init__(DONE)
        self._failed = False

    def _fail_once(self):
        if not self._failed:
            self._failed = True
            raise ValueError("Warming up.")

    async def get_response(self, *args, **kwargs):
        self._fail_once()
        return await super().get_response()

    async def stream_response(self, *args, **kwargs):
        self._fail_once()
        async for event in super().stream_response():
            yield event

    def get_retry_advice(self, request):
        if not self._failed:
            return None
        normalized = ModelRetryNormalizedError(status_code=503, request_id=None)
        return ModelRetryAdvice(suggested=True, retry_after=0, normalized=normalized)


def retrying(way="run"):
    asked = []

    def policy(context):
        asked.append((context.provider_advice, context.normalized.status_code))
        return retry_policies.provider_suggested()(context)

    settings = ModelSettings(retry=ModelRetrySettings(max_retries=1, policy=policy))
    seen = watch(Agent(name="A", model=Flaky(), model_settings=settings), "Go.", way)
    return seen.output, seen.usage, asked


@ways
def test_advice_that_rests_on_the_models_state_comes_back(path, way):
    output, _, [(advice, status)] = twice(path, lambda: retrying(way))
    assert (output, advice.suggested, status) == ("Done.", True, 503)


def test_the_model_itself_advises_on_an_injected_fault(path):
    with use_cassette(path, mode="record", faults=[Fault("llm", "rate_limit")]):
        assert retrying() == (None, None, [(None, 429)])
