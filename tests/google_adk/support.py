"""Small agents, and recording and replaying a run."""

import asyncio
import contextlib

from google.adk import Agent, Runner
from google.adk.artifacts import InMemoryArtifactService
from google.adk.memory import InMemoryMemoryService
from google.adk.sessions import InMemorySessionService
from google.genai import types

from agenttape import use_cassette
from tests.google_adk import bodies
from tests.support.server import Calls

LOOKUP = Calls(("lookup_order", {"order_id": 17}))
SHIPPED = "Order 17 shipped on Monday."


def lookup_order(order_id: int) -> str:
    """Find an order."""
    bodies.append(order_id)
    return f"Order {order_id} shipped on Monday."


def agent(*tools, name="support", model="gemini-2.5-flash", **more):
    return Agent(name=name, model=model, tools=list(tools), **more)


class Chat:
    """One session with an agent."""

    def __init__(self, root, **services):
        services = {
            "session_service": InMemorySessionService(),
            "artifact_service": InMemoryArtifactService(),
            "memory_service": InMemoryMemoryService(),
            **services,
        }
        self.runner = Runner(
            app_name="shop", **{"agent" if hasattr(root, "sub_agents") else "node": root}, **services
        )
        self.events = []
        self.keys = {"app_name": "shop", "user_id": "ann"}

    async def start(self, **more):
        session = await self.runner.session_service.create_session(**self.keys, **more)
        self.keys["session_id"] = session.id
        return self

    async def say(self, message="Where is order 17?", **more):
        part = types.Part(text=message) if isinstance(message, str) else message
        content = types.Content(role="user", parts=[part])
        run = self.runner.run_async(
            user_id="ann", session_id=self.keys["session_id"], new_message=content, **more
        )
        async with contextlib.aclosing(run):
            self.events += [event async for event in run]
        return self

    async def answer(self, response):
        """Answers the last call that is waiting for a person."""
        call = [
            each
            for event in self.events
            if event.long_running_tool_ids
            for each in event.get_function_calls()
        ][-1]
        reply = types.FunctionResponse(id=call.id, name=call.name, response=response)
        return await self.say(types.Part(function_response=reply))

    async def state(self):
        return (await self.runner.session_service.get_session(**self.keys)).state

    @property
    def text(self):
        texts = [
            part.text for event in self.events if event.content for part in event.content.parts if part.text
        ]
        return texts[-1] if texts else None

    @property
    def story(self):
        """Every event, without the ids and times that differ between runs."""
        return [
            (
                event.author,
                [_without_id(part) for part in (event.content and event.content.parts) or ()],
                event.output,
                event.usage_metadata,
                event.actions.model_dump(exclude={"requested_tool_confirmations"}),
                list(event.actions.requested_tool_confirmations.values()),
            )
            for event in self.events
        ]


def _without_id(part):
    fields = part.model_dump(exclude_none=True)
    for call in (fields.get("function_call", {}), fields.get("function_response", {})):
        call.pop("id", None)
        call.get("args", {}).get("originalFunctionCall", {}).pop("id", None)
    return fields


async def ask(root, state=None, **more):
    chat = await Chat(root).start(state=state)
    try:
        return await chat.say(**more)
    finally:
        await chat.runner.close()


def twice(provider, path, run, **options):
    """Records `run` and replays it. The two must be equal, with no gap, and nothing may run the second time."""

    async def outcome():
        chat = await run()
        return chat, (chat.story, await chat.state())

    outcomes = []
    for mode in ("record", "replay"):
        before = (provider.hits, list(bodies))
        with use_cassette(path, mode=mode, gaps="error", **options) as tape:
            chat, seen = asyncio.run(outcome())
        outcomes.append(seen)
    assert (provider.hits, bodies) == before
    assert outcomes[0] == outcomes[1]
    chat.final_state = seen[1]
    return chat, tape
