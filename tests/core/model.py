"""The smallest model and agent that use the engine, so that its tests need no framework."""

import json

import agenttape
from agenttape import adapter


class ModelCall(adapter.Call):
    def dump(self, result):
        return result

    def load(self, response):
        return response

    def dump_stream(self, kept):
        return {"content": "".join(kept), "chunks": [len(piece) for piece in kept]}

    def load_stream(self, response):
        return adapter.split(response.get("content", ""), response.get("chunks"))


class World:
    """A model that gives `replies` in turn (else it echoes) and tools, all of which log that they ran."""

    def __init__(self, *replies):
        self.replies, self.ran = list(replies), []

        @agenttape.tool
        def lookup(order_id):
            self.ran.append(("lookup", order_id))
            return f"Order {order_id} shipped."

        @agenttape.tool
        def refund(amount):
            self.ran.append(("refund", amount))
            return {"refunded": amount}

        self.lookup, self.refund = lookup, refund

    def describe(self, messages, model="m", **request):
        messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
        return lambda: ModelCall("llm", model, {**request, "messages": messages})

    def answer(self, messages):
        self.ran.append("model")
        reply = self.replies.pop(0) if self.replies else f"echo: {messages}"
        if isinstance(reply, Exception):
            raise reply
        reply = {"content": reply} if isinstance(reply, str) else reply
        return {**reply, "usage": {"input_tokens": 10, "output_tokens": 2}}

    def chat(self, messages, **request):
        return adapter.call(self.describe(messages, **request), lambda: self.answer(messages))

    def ask(self, prompt, **request):
        return self.chat(prompt, **request).get("content")

    async def aask(self, prompt):
        async def real():
            return self.answer(prompt)

        return (await adapter.acall(self.describe(prompt), real))["content"]

    def stream(self, prompt):
        return adapter.iterate(self.describe(prompt), lambda: self.answer(prompt)["content"].partition(" "))

    def embed(self, *texts):
        def real():
            self.ran.append("embed")
            return {"vectors": [[len(text) / 3, 0.5] for text in texts]}

        return adapter.call(lambda: ModelCall("embedding", "e", {"texts": list(texts)}), real)["vectors"]

    def agent(self, prompt, system="Be brief.", **request):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        while (reply := self.chat(messages, **request)).get("tool_calls"):
            messages.append(
                {"role": "assistant", "content": reply.get("content"), "tool_calls": reply["tool_calls"]}
            )
            for call in reply["tool_calls"]:
                result = getattr(self, call["name"])(**call["arguments"])
                text = result if isinstance(result, str) else json.dumps(result)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        return reply["content"]


def calls(name, id="c1", **arguments):
    return {"tool_calls": [{"id": id, "name": name, "arguments": arguments}]}


def record(path, run, **arguments):
    with agenttape.use_cassette(path, mode="record", **arguments):
        return run()


def replay(path, run, **arguments):
    with agenttape.use_cassette(path, **arguments):
        return run()


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text, text
    path.write_text(text.replace(old, new), "utf-8")
