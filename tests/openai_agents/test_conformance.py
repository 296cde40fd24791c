"""The conformance suite. The SDK has no synchronous stream, so that shape pulls on the async one."""

import asyncio
import contextlib
import os
from unittest import mock

import pytest
from agents import (
    Agent,
    ModelSettings,
    ModelTracing,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    Runner,
    function_tool,
)

from agenttape import wire
from agenttape.conformance import AdapterSuite
from tests.openai_agents.support import client


def model(url):
    return OpenAIChatCompletionsModel("gpt-4o-mini", client(url, os.environ["OPENAI_API_KEY"]))


def agent(url, tools):
    return Agent(name="Support", model=model(url), tools=[function_tool(tool) for tool in tools])


class TestAgents(AdapterSuite):
    packages = ("agents",)
    other_api = "gemini"

    def ask(self, url, prompt):
        return self.run_agent(url, prompt, [])

    async def aask(self, url, prompt):
        response = await model(url).get_response(
            None, prompt, ModelSettings(), [], None, [], ModelTracing.ENABLED
        )
        return response.output[0].content[0].text

    def stream(self, url, prompt):
        async def wait(step):
            return await step

        pieces = self.astream(url, prompt)
        with asyncio.Runner() as runner:
            try:
                while (piece := runner.run(wait(anext(pieces, None)))) is not None:
                    yield piece
            finally:
                runner.run(wait(pieces.aclose()))

    async def astream(self, url, prompt):
        events = model(url).stream_response(None, prompt, ModelSettings(), [], None, [], ModelTracing.ENABLED)
        async with contextlib.aclosing(events):
            async for event in events:
                yield event.delta if event.type == "response.output_text.delta" else ""

    def run_agent(self, url, prompt, tools):
        return Runner.run_sync(agent(url, tools), prompt).final_output

    async def arun_agent(self, url, prompt, tools):
        result = Runner.run_streamed(agent(url, tools), prompt)
        async for _ in result.stream_events():
            pass
        return result.final_output

    def run_on_other_api(self, url, prompt, tools):
        # Without this variable, LiteLLM downloads its prices.
        with mock.patch.dict(os.environ, LITELLM_LOCAL_MODEL_COST_MAP="True"):
            litellm = pytest.importorskip("litellm")
        from agents.extensions.models.litellm_model import LitellmModel

        async def run():
            gemini = LitellmModel("gemini/gemini-2.5-flash", f"{url}/v1beta", os.environ["GOOGLE_API_KEY"])
            support = Agent(name="Support", model=gemini, tools=[function_tool(tool) for tool in tools])
            try:
                return (await Runner.run(support, prompt)).final_output
            finally:
                await litellm.close_litellm_async_clients()
                litellm.in_memory_llm_clients_cache.flush_cache()

        return asyncio.run(run())

    def run_with_context(self, url, prompt, body):
        def note_order(run: RunContextWrapper, order_id: int) -> str:
            return body(run.context, order_id)

        return Runner.run_sync(agent(url, [note_order]), prompt, context={}).context_wrapper.context

    def ask_with(self, url, prompt, *, temperature, timeout, headers):
        settings = ModelSettings(
            temperature=temperature, extra_headers=headers, extra_args={"timeout": timeout}
        )
        support = Agent(name="Support", model=model(url), model_settings=settings)
        return Runner.run_sync(support, prompt).final_output

    def damaged(self, native):
        return {wire.CHAT.dialect: 7}
