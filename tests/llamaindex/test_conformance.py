import asyncio
import contextlib
import os

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import Context

from agenttape.conformance import AdapterSuite
from tests.llamaindex.support import chat_model
from tests.support import aws


class TestLlamaIndex(AdapterSuite):
    packages = ("llama_index", "llama_index_instrumentation", "workflows")
    other_api = "bedrock"

    @pytest.fixture(autouse=True)
    def no_aws_account(self, monkeypatch):
        aws.isolate(monkeypatch)

    def ask(self, url, prompt):
        return chat_model(api_base=url).chat([ChatMessage(content=prompt)]).message.content

    async def aask(self, url, prompt):
        return (await chat_model(api_base=url).achat([ChatMessage(content=prompt)])).message.content

    def stream(self, url, prompt):
        with contextlib.closing(
            chat_model(api_base=url).stream_chat([ChatMessage(content=prompt)])
        ) as chunks:
            yield from (chunk.delta for chunk in chunks)

    async def astream(self, url, prompt):
        chunks = await chat_model(api_base=url).astream_chat([ChatMessage(content=prompt)])
        async with contextlib.aclosing(chunks):
            async for chunk in chunks:
                yield chunk.delta

    def run_agent(self, url, prompt, tools):
        # LlamaIndex's agents are async only, so this shape covers the agent that does not stream.
        return asyncio.run(self.arun_agent(url, prompt, tools, streaming=False))

    async def arun_agent(self, url, prompt, tools, streaming=True):
        return str(
            await FunctionAgent(llm=chat_model(api_base=url), tools=tools, streaming=streaming).run(prompt)
        )

    def run_on_other_api(self, url, prompt, tools):
        bedrock = pytest.importorskip("llama_index.llms.bedrock_converse")
        keys = {name.lower(): os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}

        async def run():
            llm = bedrock.BedrockConverse(
                "amazon.nova-micro-v1:0", endpoint_url=url, region_name=aws.REGION, max_retries=1, **keys
            )
            return str(await FunctionAgent(llm=llm, tools=tools).run(prompt))

        return asyncio.run(run())

    def run_with_context(self, url, prompt, body):
        async def note_order(ctx: Context, order_id: int) -> str:
            async with ctx.store.edit_state() as store:
                return body(store["state"], order_id)

        async def run():
            run = FunctionAgent(llm=chat_model(api_base=url), tools=[note_order]).run(prompt)
            await run
            return await run.ctx.store.get("state")

        return asyncio.run(run())

    def ask_with(self, url, prompt, *, headers, **settings):
        llm = chat_model(api_base=url, default_headers=headers, **settings)
        return llm.chat([ChatMessage(content=prompt)]).message.content

    def damaged(self, native):
        return {"llamaindex": 7}
