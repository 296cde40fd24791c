"""A service in memory holds what served tools wrote, and one outside the process is neither read nor written."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from google.adk import Event
from google.adk.artifacts.file_artifact_service import FileArtifactService
from google.adk.environment import LocalEnvironment
from google.adk.memory import InMemoryMemoryService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import AgentTool, FunctionTool, ToolContext, load_artifacts, load_memory, preload_memory
from google.genai import types

from agenttape import MismatchError, use_cassette, use_script
from tests.google_adk import bodies
from tests.google_adk.support import LOOKUP, Chat, agent, ask, lookup_order, twice
from tests.support.server import Calls

SAVE, LOAD = Calls(("save_invoice", {})), Calls(("load_artifacts", {"artifact_names": ["invoice.pdf"]}))


async def save_invoice(tool_context: ToolContext) -> int:
    """Save the invoice."""
    bodies.append("saved")
    return await tool_context.save_artifact(
        "invoice.pdf", types.Part.from_bytes(data=b"%PDF", mime_type="application/pdf")
    )


@pytest.mark.parametrize("nested", [False, True])
def test_an_artifact_that_a_served_tool_saved_is_there(provider, path, nested):
    saver = AgentTool(agent(save_invoice, name="clerk")) if nested else save_invoice
    provider.replies(
        *([Calls(("clerk", {"request": "Save it."})), SAVE, "Saved."] if nested else [SAVE]), LOAD, "Done."
    )
    chat, _ = twice(provider, path, lambda: ask(agent(saver, load_artifacts)))
    invoice = asyncio.run(chat.runner.artifact_service.load_artifact(**chat.keys, filename="invoice.pdf"))
    assert (invoice.inline_data.data, bodies) == (b"%PDF", ["saved"])


def test_artifacts_on_disk_are_served(provider, path, tmp_path):
    folder = tmp_path / "artifacts"

    async def run():
        chat = Chat(agent(save_invoice, load_artifacts), artifact_service=FileArtifactService(folder))
        return await (await chat.start()).say()

    provider.replies(SAVE, LOAD, "Done.")
    chat, _ = twice(provider, path, run)
    assert chat.events[1].actions.artifact_delta == {"invoice.pdf": 0}
    assert len([file for file in folder.rglob("invoice.pdf") if file.is_file()]) == 1


class OutsideMemory(InMemoryMemoryService):
    async def add_session_to_memory(self, session):
        bodies.append("stored")
        await super().add_session_to_memory(session)


@pytest.mark.parametrize("service", [InMemoryMemoryService, OutsideMemory])
def test_memories_keep_their_recorded_times(provider, path, service):
    async def remember(tool_context: ToolContext) -> None:
        """Remember this conversation."""
        await tool_context.add_session_to_memory()

    async def run():
        memory = service()
        await (await Chat(agent(remember), memory_service=memory).start()).say("My colour is green.")
        chat = await Chat(agent(load_memory, preload_memory), memory_service=memory).start()
        return await chat.say("Which colour?")

    provider.replies(Calls(("remember", {})), "Noted.", Calls(("load_memory", {"query": "colour"})), "Green.")
    _, tape = twice(provider, path, run)
    assert "My colour is green." in str(tape.llm_calls[2].request["messages"])


def test_a_changed_memory_is_a_mismatch(provider, path):
    async def run(text):
        chat = await Chat(agent(preload_memory)).start()
        session = await chat.runner.session_service.get_session(**chat.keys)
        session.events.append(Event(author="user", message=text))
        await chat.runner.memory_service.add_session_to_memory(session)
        return await chat.say("Which colour?")

    twice(provider, path, lambda: run("My colour is green."))
    with pytest.raises(MismatchError, match="blue"), use_cassette(path, mode="replay"):
        asyncio.run(run("My colour is blue."))


def rows_of(database):
    with closing(sqlite3.connect(database)) as connection:
        return list(connection.iterdump())


def test_a_replay_starts_from_the_recorded_session_and_writes_nothing(provider, path, tmp_path):
    database = tmp_path / "sessions.db"

    def chat_with(tool, **more):
        return Chat(agent(tool, **more), session_service=SqliteSessionService(str(database)))

    async def earlier():
        return await (await chat_with(lookup_order).start(state={"user:name": "Ann"})).say("Hello.")

    async def run(key="answer"):
        chat = chat_with(FunctionTool(lookup_order, require_confirmation=True), output_key=key)
        chat.keys = keys
        await (await chat.say()).answer({"confirmed": True})
        await chat.runner.session_service.create_session(app_name="shop", user_id="bob")
        return chat.text, await chat.state()

    provider.replies("Hello, Ann.", LOOKUP, "Shipped.")
    keys = asyncio.run(earlier()).keys
    with use_cassette(path, mode="record", gaps="error"):
        live = asyncio.run(run())
    rows = rows_of(database)
    with use_cassette(path, mode="replay", gaps="error"):
        assert asyncio.run(run()) == live == ("Shipped.", {"user:name": "Ann", "answer": "Shipped."})
    with use_cassette(path, mode="replay"):
        assert asyncio.run(run("reply"))[1] == {"user:name": "Ann", "reply": "Shipped."}
    assert (rows_of(database), bodies) == (rows, [17])


def test_an_environment_that_the_program_uses_itself_is_a_gap(path, tmp_path):
    with use_cassette(path, mode="record") as tape:
        asyncio.run(LocalEnvironment(working_dir=tmp_path).initialize())
    assert [gap.subject for gap in tape.gaps] == ["retrieval:LocalEnvironment"]


def test_services_in_memory_run_under_a_script():
    with use_script(["Hello."]):
        assert asyncio.run(ask(agent(preload_memory))).text == "Hello."


def test_later_reads_of_a_session_service_show_what_the_run_wrote(path, tmp_path):
    async def run(**state):
        service = SqliteSessionService(str(tmp_path / "sessions.db"))
        keys = {"app_name": "shop", "user_id": "ann"}
        session = await service.create_session(**keys)
        await service.append_event(session, Event(author="user", state=state))
        listed = (await service.list_sessions(**keys)).sessions[0]
        return (
            listed.state,
            await service.get_user_state(**keys),
            (await service.create_session(**keys)).state,
        )

    for mode, colour in (("record", "green"), ("replay", "green"), ("replay", "blue")):
        state = {"cart": colour, "user:colour": colour}
        with use_cassette(path, mode=mode, gaps="error"):
            assert asyncio.run(run(**state)) == (state, {"colour": colour}, {"user:colour": colour})
    with pytest.raises(MismatchError, match="user:colour"), use_cassette(path, mode="replay"):
        asyncio.run(run(cart="green"))
