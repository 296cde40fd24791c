"""The conformance suite: the whole of it on OpenAI's API, and its tools-only form on each of the others."""

import asyncio

from pydantic_ai import Agent, ModelRequest, PartDeltaEvent, PartStartEvent, RunContext, direct

from agenttape import wire
from agenttape.conformance import AdapterSuite, ToolAdapterSuite
from tests.pydantic_ai.support import model


class Agents:
    packages = ("pydantic_ai",)
    other_api = "openai"

    def run_agent(self, url, prompt, tools):
        return asyncio.run(Agent(model(self.model_api, url), tools=tools).run(prompt)).output

    async def arun_agent(self, url, prompt, tools):
        async with Agent(model(self.model_api, url), tools=tools).run_stream(prompt) as result:
            return await result.get_output()

    def run_on_other_api(self, url, prompt, tools):
        return asyncio.run(Agent(model(self.other_api, url), tools=tools).run(prompt)).output

    def run_with_context(self, url, prompt, body):
        def note_order(ctx: RunContext[dict], order_id: int) -> str:
            return body(ctx.deps, order_id)

        deps = {}
        asyncio.run(Agent(model(self.model_api, url), tools=[note_order]).run(prompt, deps=deps))
        return deps


class TestOpenAI(Agents, AdapterSuite):
    other_api = "anthropic"

    def ask(self, url, prompt):
        return self.run_agent(url, prompt, [])

    async def aask(self, url, prompt):
        return (await Agent(model(url=url)).run(prompt)).output

    def stream(self, url, prompt):
        with direct.model_request_stream_sync(
            model(url=url), [ModelRequest.user_text_prompt(prompt)]
        ) as events:
            yield from map(text_of, events)

    async def astream(self, url, prompt):
        async with direct.model_request_stream(
            model(url=url), [ModelRequest.user_text_prompt(prompt)]
        ) as events:
            async for event in events:
                yield text_of(event)

    def ask_with(self, url, prompt, *, headers, **settings):
        agent = Agent(model(url=url), model_settings={"extra_headers": headers, **settings})
        return asyncio.run(agent.run(prompt)).output

    def damaged(self, native):
        return {wire.CHAT.dialect: 7}


def text_of(event):
    if isinstance(event, PartStartEvent):
        return event.part.content
    return event.delta.content_delta if isinstance(event, PartDeltaEvent) else ""


class TestAnthropic(Agents, ToolAdapterSuite):
    model_api = "anthropic"


class TestGemini(Agents, ToolAdapterSuite):
    model_api = "gemini"


class TestBedrock(Agents, ToolAdapterSuite):
    model_api = "bedrock"
