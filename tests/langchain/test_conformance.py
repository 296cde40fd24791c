from contextlib import aclosing, closing

import pytest

from agenttape.conformance import AdapterSuite
from tests.langchain.kit import agent, ask, model


class TestLangChain(AdapterSuite):
    packages = ("langchain", "langchain_core", "langchain_openai", "langgraph")
    other_api = "anthropic"

    def ask(self, url, prompt):
        return model(base_url=url).invoke(prompt).content

    async def aask(self, url, prompt):
        return (await model(base_url=url).ainvoke(prompt)).content

    def stream(self, url, prompt):
        with closing(model(base_url=url).stream(prompt)) as chunks:
            yield from (chunk.content for chunk in chunks)

    async def astream(self, url, prompt):
        async with aclosing(model(base_url=url).astream(prompt)) as chunks:
            async for chunk in chunks:
                yield chunk.content

    def run_agent(self, url, prompt, tools):
        return agent(model(base_url=url), tools).invoke(ask(prompt))["messages"][-1].content

    async def arun_agent(self, url, prompt, tools):
        return (await agent(model(base_url=url), tools).ainvoke(ask(prompt)))["messages"][-1].content

    def run_on_other_api(self, url, prompt, tools):
        return agent(model("anthropic", base_url=url), tools).invoke(ask(prompt))["messages"][-1].content

    def run_with_context(self, url, prompt, body):
        pytest.importorskip("langchain", "1.0")
        from langchain.tools import ToolRuntime

        def note_order(order_id: int, runtime: ToolRuntime[dict]) -> str:
            """Note an order."""
            return body(runtime.context, order_id)

        context = {"user": "Ada"}  # LangGraph takes an empty one for none.
        agent(model(base_url=url), [note_order]).invoke(ask(prompt), context=context)
        return context

    def ask_with(self, url, prompt, *, headers, **settings):
        return model(base_url=url, default_headers=headers, **settings).invoke(prompt).content

    def damaged(self, native):
        return dict.fromkeys(native, 7)
