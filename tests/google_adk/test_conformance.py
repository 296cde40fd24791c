"""The adapter passes the suite for adapters that hook only tools."""

import asyncio

from google.adk.models import Gemini
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.tools import ToolContext

from agenttape import env
from agenttape.conformance import ToolAdapterSuite
from tests.google_adk.support import agent, ask


def gemini(url):
    return Gemini(model="gemini-2.5-flash", base_url=url)


class TestGoogleADK(ToolAdapterSuite):
    packages = ("google",)
    model_api = "gemini"
    other_api = "anthropic"

    def run_agent(self, url, prompt, tools):
        return asyncio.run(self.arun_agent(url, prompt, tools))

    async def arun_agent(self, url, prompt, tools):
        return (await ask(agent(*tools, model=gemini(url)), message=prompt)).text

    def run_on_other_api(self, url, prompt, tools):
        with env(ANTHROPIC_BASE_URL=url):
            return asyncio.run(
                ask(agent(*tools, model=AnthropicLlm(model="claude-sonnet-4-5")), message=prompt)
            ).text

    def run_with_context(self, url, prompt, body):
        def note_order(order_id: int, tool_context: ToolContext) -> str:
            """Note an order."""
            return body(tool_context.state, order_id)

        return asyncio.run(asyncio.run(ask(agent(note_order, model=gemini(url)), message=prompt)).state())
