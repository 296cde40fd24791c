"""The conformance suite, on an agent that is written by hand against the plain OpenAI SDK."""

import json

import openai
import pytest

import agenttape
from agenttape import wire
from agenttape.conformance import AdapterSuite

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "integer"}}}


def request(messages, tools=()):
    offered = [{"type": "function", "function": {"name": t.__name__, "parameters": SCHEMA}} for t in tools]
    return {"model": "gpt-4o-mini", "messages": messages, **({"tools": offered} if tools else {})}


def user(prompt):
    return [{"role": "user", "content": prompt}]


def results(message, tools):
    by_name = {tool.__name__: agenttape.tool(tool) for tool in tools}
    for call in message.tool_calls:
        result = by_name[call.function.name](**json.loads(call.function.arguments))
        yield {"role": "tool", "tool_call_id": call.id, "content": result}


class TestPlainSdk(AdapterSuite):
    packages = ("openai",)
    other_api = "anthropic"
    opt_out = {"test_what_a_tool_wrote_to_its_context_comes_back": "the SDK hands its tools no context"}

    def ask(self, url, prompt):
        return self.run_agent(url, prompt, [])

    async def aask(self, url, prompt):
        return await self.arun_agent(url, prompt, [])

    def stream(self, url, prompt):
        with openai.OpenAI(base_url=url, max_retries=0) as client:
            with client.chat.completions.create(**request(user(prompt)), stream=True) as stream:
                yield from (chunk.choices[0].delta.content for chunk in stream if chunk.choices)

    async def astream(self, url, prompt):
        async with openai.AsyncOpenAI(base_url=url, max_retries=0) as client:
            async with await client.chat.completions.create(**request(user(prompt)), stream=True) as stream:
                async for chunk in stream:
                    yield chunk.choices[0].delta.content if chunk.choices else ""

    def run_agent(self, url, prompt, tools):
        messages = user(prompt)
        with openai.OpenAI(base_url=url, max_retries=0) as client:
            while True:
                message = client.chat.completions.create(**request(messages, tools)).choices[0].message
                if not message.tool_calls:
                    return message.content
                messages += [message, *results(message, tools)]

    async def arun_agent(self, url, prompt, tools):
        messages = user(prompt)
        async with openai.AsyncOpenAI(base_url=url, max_retries=0) as client:
            while True:
                message = (
                    (await client.chat.completions.create(**request(messages, tools))).choices[0].message
                )
                if not message.tool_calls:
                    return message.content
                messages += [message, *results(message, tools)]

    def run_on_other_api(self, url, prompt, tools):
        anthropic = pytest.importorskip("anthropic")
        with anthropic.Anthropic(base_url=url, max_retries=0) as client:
            offered = [anthropic.beta_tool(tool) for tool in tools]
            runner = client.beta.messages.tool_runner(
                model="claude-test", max_tokens=100, messages=user(prompt), tools=offered
            )
            return runner.until_done().content[0].text

    def ask_with(self, url, prompt, *, temperature, timeout, headers):
        with openai.OpenAI(base_url=url, max_retries=0, timeout=timeout, default_headers=headers) as client:
            reply = client.chat.completions.create(**request(user(prompt)), temperature=temperature)
        return reply.choices[0].message.content

    def damaged(self, native):
        return {wire.CHAT.dialect: 7}


@pytest.mark.parametrize(
    "call",
    [
        lambda suite: suite.ask_with("", "", temperature=0, timeout=1, headers={}),
        lambda suite: suite.damaged({}),
    ],
)
def test_a_subclass_with_only_the_six_methods_skips_with_a_reason(call):
    with pytest.raises(pytest.skip.Exception, match="is not implemented, so"):
        call(AdapterSuite())
