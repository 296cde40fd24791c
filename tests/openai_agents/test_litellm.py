"""A fault under `LitellmModel` raises what LiteLLM raises when the provider really fails."""

import os
from unittest import mock

import pytest
from agents import Agent, ModelSettings, RunConfig, Runner

import agenttape
from tests.support.server import Delayed, Dropped, Status

FAILURES = {
    "rate_limit": Status(429, headers={"retry-after": "1"}),
    "server_error": Status(500),
    "timeout": Delayed("Late.", 60),
    "disconnect": Dropped("Cut."),
}


@pytest.fixture
def litellm():
    """Importing LiteLLM is slow and sets variables. Without this variable, it also downloads its prices."""
    with mock.patch.dict(os.environ, LITELLM_LOCAL_MODEL_COST_MAP="True"):
        yield pytest.importorskip("litellm")


@pytest.mark.parametrize("fault", FAILURES)
async def test_a_fault_is_the_class_of_the_real_failure(fault, provider, monkeypatch, litellm):
    from agents.extensions.models.litellm_model import LitellmModel

    monkeypatch.setattr(litellm, "telemetry", False, raising=False)
    settings = ModelSettings(extra_args={"max_retries": 0, "timeout": 0.2 if fault == "timeout" else 60})
    agent = Agent("Helper", model=LitellmModel("openai/m", provider.url, "made-up"), model_settings=settings)

    async def failure():
        with pytest.raises(litellm.exceptions.openai.APIError) as raised:
            await Runner.run(agent, "Hi", run_config=RunConfig(tracing_disabled=True))
        error = raised.value
        wait = error.response.headers["retry-after"] if fault == "rate_limit" else None
        return type(error), error.status_code, error.llm_provider, wait

    provider.respond(lambda request: FAILURES[fault])
    real = await failure()
    with agenttape.use_script(["Fine."], faults=[agenttape.Fault("llm", fault)]):
        assert await failure() == real
