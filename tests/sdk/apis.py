"""The three chat APIs behind one face, so that a test can be written once."""

import inspect
import json

import anthropic
import openai

SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}
OPEN = []


def http_library(sdk):
    return getattr(sdk._base_client, "httpx2", None) or sdk._base_client.httpx


def own_transport(http, handler):
    """A transport of the program's own, sync and async. Unlike a mock, it stands for the provider."""

    class Transport(http.BaseTransport, http.AsyncBaseTransport):
        def handle_request(self, request):
            request.read()
            return handler(request)

        async def handle_async_request(self, request):
            await request.aread()
            return handler(request)

    return Transport()


async def settled(value):
    return await value if inspect.isawaitable(value) else value


async def drained(stream):
    return [item async for item in stream] if hasattr(stream, "__aiter__") else list(stream)


async def within(manager, use):
    """Enter a sync or an async context manager, and await `use` of what it gives."""
    if hasattr(manager, "__aenter__"):
        async with manager as entered:
            return await use(entered)
    with manager as entered:
        return await use(entered)


class Chat:
    sdk = openai
    format_key = "response_format"
    tools = [{"type": "function", "function": {"name": "add", "parameters": SCHEMA}}]

    def __init__(self, asynchronous=False, **options):
        name = ("Async" if asynchronous else "") + ("OpenAI" if self.sdk is openai else "Anthropic")
        self.client = getattr(self.sdk, name)(**{"max_retries": 0, **options})
        self.http = http_library(self.sdk)
        OPEN.append(self.client)

    @property
    def resource(self):
        return self.client.chat.completions

    def asking(self, messages="Hi"):
        messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        return {"model": "test-model", "messages": messages}

    def create(self, messages="Hi", **more):
        return self.resource.create(**self.asking(messages), **more)

    def final(self, helper):
        return helper.get_final_completion()

    def text(self, reply):
        return reply.choices[0].message.content

    def piece(self, event):
        return event.choices[0].delta.content if event.choices else None

    def calls(self, reply):
        return [(c.id, json.loads(c.function.arguments)) for c in reply.choices[0].message.tool_calls or ()]

    def answered(self, reply, results):
        answers = [{"role": "tool", "tool_call_id": id, "content": text} for id, text in results]
        return [reply.choices[0].message, *answers]

    def agent(self, add, *, streamed=False):
        """A tool loop that sends each reply back as the SDK gave it."""
        messages = [{"role": "user", "content": "Add."}]
        while True:
            if streamed:
                with self.resource.stream(**self.asking(messages), tools=self.tools) as helper:
                    reply = self.final(helper)
            else:
                reply = self.create(messages, tools=self.tools)
            if not self.calls(reply):
                return self.text(reply)
            messages += self.answered(reply, [(id, str(add(**given))) for id, given in self.calls(reply)])


class Responses(Chat):
    format_key = "text_format"
    tools = [{"type": "function", "name": "add", "parameters": SCHEMA}]

    @property
    def resource(self):
        return self.client.responses

    def asking(self, messages="Hi"):
        return {"model": "test-model", "input": messages}

    def final(self, helper):
        return helper.get_final_response()

    def text(self, reply):
        return reply.output_text

    def piece(self, event):
        return event.delta if event.type == "response.output_text.delta" else None

    def calls(self, reply):
        return [(i.call_id, json.loads(i.arguments)) for i in reply.output if i.type == "function_call"]

    def answered(self, reply, results):
        answers = [{"type": "function_call_output", "call_id": id, "output": text} for id, text in results]
        return [*reply.output, *answers]


class Messages(Chat):
    sdk = anthropic
    format_key = "output_format"
    tools = [{"name": "add", "input_schema": SCHEMA}]

    @property
    def resource(self):
        return self.client.messages

    def asking(self, messages="Hi"):
        return {**super().asking(messages), "max_tokens": 100}

    def final(self, helper):
        return helper.get_final_message()

    def text(self, reply):
        return "".join(block.text for block in reply.content if block.type == "text")

    def piece(self, event):
        return getattr(event.delta, "text", None) if event.type == "content_block_delta" else None

    def calls(self, reply):
        return [(block.id, block.input) for block in reply.content if block.type == "tool_use"]

    def answered(self, reply, results):
        answers = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in results]
        return [{"role": "assistant", "content": reply.content}, {"role": "user", "content": answers}]


class BetaMessages(Messages):
    @property
    def resource(self):
        return self.client.beta.messages


APIS = [Chat, Responses, Messages]
