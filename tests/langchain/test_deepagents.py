"""deepagents, unchanged and with no settings."""

import json

import pytest
from langchain_core.tools import tool

import agenttape
from tests.langchain.kit import ask, bodies, calls_in_turn, clean, finish, lookup_order, model, said
from tests.support.process import run_python
from tests.support.server import Calls

deepagents = pytest.importorskip("deepagents", minversion="0.7")

from deepagents import backends  # noqa: E402
from deepagents.middleware.summarization import SummarizationMiddleware, SummarizationToolMiddleware  # noqa: E402
from langchain.agents import create_agent  # noqa: E402
from langchain.agents.middleware import TodoListMiddleware  # noqa: E402
from langgraph.checkpoint.memory import InMemorySaver  # noqa: E402
from langgraph.store.memory import InMemoryStore  # noqa: E402
from langgraph.types import Command  # noqa: E402

methods = pytest.mark.parametrize("method", ["invoke", "ainvoke"])


def call(name, **arguments):
    return Calls((name, arguments))


def deep(tools=(), **options):
    return deepagents.create_deep_agent(model(), list(tools), **options)


def outcome(graph, method="invoke"):
    state = finish(getattr(graph, method)(ask()))
    return said(state), state.get("files"), state.get("todos")


def files_in(folder):
    return {str(each.relative_to(folder)): each.read_text() for each in folder.rglob("*") if each.is_file()}


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    return folder


@tool
def dump_logs() -> str:
    """Gets the logs."""
    bodies.append("logs")
    return "a line of the log\n" * 6000


@methods
def test_files_to_dos_and_evicted_results_are_in_the_state(path, provider, method):
    provider.respond(
        calls_in_turn(
            call("write_todos", todos=[{"content": "Write.", "status": "pending"}]),
            call("write_file", file_path="/a.md", content="one"),
            call("edit_file", file_path="/a.md", old_string="one", new_string="two"),
            call("dump_logs"),
            Calls(("glob", {"pattern": "*.md"}), ("grep", {"pattern": "two"}), ("ls", {"path": "/"})),
        )
    )
    (_, files, todos), _ = clean(
        path, provider, lambda: outcome(deep([dump_logs], middleware=[TodoListMiddleware()]), method)
    )
    assert files["/a.md"]["content"] == "two" and len(files) == 2 and todos


def with_a_subagent(request):
    if request.body["model"].startswith("inner"):
        turns = call("lookup_order", order_id=17), call("write_file", file_path="/found.md", content="17")
        return calls_in_turn(*turns)(request)
    jobs = [("task", {"description": job, "subagent_type": "clerk"}) for job in ("Look.", "Look again.")]
    return calls_in_turn(Calls(*jobs[: 2 if request.messages[1]["content"] != "One." else 1]))(request)


def clerk(**changes):
    fields = {"system_prompt": "Be brief.", "model": model(model="inner"), "tools": [lookup_order]}
    return {"name": "clerk", "description": "Finds orders.", **fields, **changes}


@methods
def test_a_subagent_is_compared(path, provider, method):
    provider.respond(with_a_subagent)
    (_, files, _), _ = clean(path, provider, lambda: outcome(deep(subagents=[clerk()]), method))
    assert list(files) == ["/found.md"]
    for change in ({"system_prompt": "Be rude."}, {"model": model(model="inner-2")}, {"tools": []}):
        with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path, mode="replay"):
            outcome(deep(subagents=[clerk(**change)]), method)


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_a_human_decides_inside_a_subagent(path, provider, decision):
    provider.respond(with_a_subagent)

    def run():
        graph = deep(subagents=[clerk()], interrupt_on={"lookup_order": True}, checkpointer=InMemorySaver())
        config = {"thread_id": "1"}
        (pause,) = graph.invoke(ask("One."), config)["__interrupt__"]
        state = graph.invoke(Command(resume={pause.id: {"decisions": [{"type": decision}]}}), config)
        return pause.value, said(state), state["files"]

    _, tape = clean(path, provider, run)
    assert ("lookup_order" in [event.name for event in tape.tool_calls]) == (decision == "approve")


BACKENDS = {
    "disk": lambda folder, store: backends.FilesystemBackend(folder),
    "shell": lambda folder, store: backends.LocalShellBackend(folder),
    "composite": lambda folder, store: backends.CompositeBackend(
        backends.FilesystemBackend(folder),
        {
            "/state/": backends.StateBackend(),
            "/store/": backends.StoreBackend(namespace=lambda _: ("files",), store=store),
        },
    ),
}


@methods
@pytest.mark.parametrize("kind", BACKENDS)
def test_replay_writes_and_runs_nothing_on_disk(path, provider, disk, tmp_path, kind, method):
    writes = [call("write_file", file_path=f"/{top}/a.md", content="one") for top in ("state", "store", "x")]
    shell = [call("execute", command="echo hello > ran.txt")] if kind == "shell" else []
    provider.respond(calls_in_turn(*writes, *shell, call("dump_logs"), call("grep", pattern="one")))
    (empty := tmp_path / "empty").mkdir()
    folders = [disk, empty]

    def run():
        store = InMemoryStore()
        found = outcome(deep([dump_logs], backend=BACKENDS[kind](folders.pop(0), store)), method)
        return found, [(item.key, item.value) for item in store.search(("files",))]

    ((_, files, _), stored), _ = clean(path, provider, run)
    assert files_in(disk)["x/a.md"] == "one" and ("ran.txt" in files_in(disk)) == (kind == "shell")
    assert any(name.startswith("large_tool_results") for name in files_in(disk))
    assert not list(empty.iterdir())
    assert bool(files) == bool(stored) == (kind == "composite")


@methods
@pytest.mark.parametrize("on_disk", [False, True])
def test_a_summary_replays(path, provider, disk, method, on_disk):
    numbers = iter(range(1, 4))

    def respond(request):
        if not request.body.get("tools"):
            return "Orders were looked up."
        return call("lookup_order", order_id=number) if (number := next(numbers, 0)) else "Done."

    provider.respond(respond)
    seen = []

    def run():
        backend = backends.FilesystemBackend(disk) if on_disk else backends.StateBackend()
        short = SummarizationMiddleware(
            model(), backend=backend, trigger=("messages", 4), keep=("messages", 2)
        )
        graph = create_agent(
            model(), [lookup_order], middleware=[deepagents.FilesystemMiddleware(backend=backend), short]
        )
        found = outcome(graph, method)
        seen.append(files_in(disk))
        return found

    (_, files, _), _ = clean(path, provider, run)
    assert (seen[0] if on_disk else files) and seen[0] == seen[1]
    assert "Orders were looked up." in json.dumps(provider.requests[-1])


def test_the_tool_that_compacts_the_conversation_is_rerun(path, provider):
    provider.respond(calls_in_turn(call("compact_conversation")))

    def run():
        summaries = SummarizationMiddleware(
            model(), backend=backends.StateBackend(), trigger=("messages", 50)
        )
        return outcome(create_agent(model(), [], middleware=[SummarizationToolMiddleware(summaries)]))

    assert clean(path, provider, run)[1].tool_calls[0].rerun


def skill(name, description):
    return f"---\nname: {name}\ndescription: {description}\n---\nSteps.\n"


@methods
def test_memory_and_skills_that_the_agent_edits_replay_and_a_persons_edit_does_not(
    path, provider, disk, method
):
    edits = (
        call("edit_file", file_path="/AGENTS.md", old_string="tea", new_string="coffee"),
        call("write_file", file_path="/skills/brew/SKILL.md", content=skill("brew", "Brews.")),
    )
    (disk / "skills" / "pour").mkdir(parents=True)
    (pour := disk / "skills" / "pour" / "SKILL.md").write_text(skill("pour", "Pours."))
    (memory := disk / "AGENTS.md").write_text("Ann likes tea.")
    provider.respond(calls_in_turn(*edits))

    def run():
        graph = deep(backend=backends.FilesystemBackend(disk), memory=["/AGENTS.md"], skills=["/skills/"])
        return outcome(graph, method), outcome(graph, method)

    def replay():
        with agenttape.use_cassette(path, mode="replay", gaps="error"):
            return run()

    live, _ = clean(path, provider, run)
    assert memory.read_text() == "Ann likes coffee."
    memory.write_text("Ann likes tea.")
    (disk / "skills" / "brew" / "SKILL.md").unlink()
    (disk / "skills" / "brew").rmdir()
    assert replay() == live and memory.read_text() == "Ann likes tea."

    (disk / "skills" / "stir").mkdir()
    (stir := disk / "skills" / "stir" / "SKILL.md").write_text(skill("stir", "Stirs."))
    with pytest.raises(agenttape.MismatchError):
        replay()
    stir.unlink()
    stir.parent.rmdir()
    for file, text in ((memory, "Ann likes milk."), (pour, skill("pour", "Spills."))):
        before = file.read_text()
        file.write_text(text)
        with pytest.raises(agenttape.MismatchError):
            replay()
        file.write_text(before)


def test_a_script_drives_a_deep_agent(provider):
    replies = [agenttape.ToolCall("write_file", {"file_path": "/a.md", "content": "one"}), "Done."]
    with agenttape.use_script(replies, gaps="error"):
        assert outcome(deep())[1]["/a.md"]["content"] == "one"


def test_a_tape_does_not_import_deepagents(path):
    program = f"""
import sys, agenttape
from langchain_core.tools import Tool
with agenttape.use_cassette({str(path)!r}, mode="record"):
    Tool("echo", lambda text: text, "Echoes.").invoke("a")
assert "deepagents" not in sys.modules and "langgraph" not in sys.modules
"""
    run_python("-c", program)
