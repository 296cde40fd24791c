"""A replay neither reads nor writes CrewAI's memory, knowledge, saved flows or task log."""

import json

import pytest
from crewai import Memory
from crewai.events import crewai_event_bus
from crewai.events.types.memory_events import MemoryQueryCompletedEvent, MemorySaveCompletedEvent
from crewai.flow.flow import Flow, start
from crewai.flow.persistence import SQLiteFlowPersistence, persist
from crewai.knowledge.source.string_knowledge_source import StringKnowledgeSource
from crewai.memory.storage.kickoff_task_outputs_storage import KickoffTaskOutputsSQLiteStorage
from crewai.memory.storage.lancedb_storage import LanceDBStorage
from crewai.state.checkpoint_config import CheckpointConfig

from agenttape import GapError, MismatchError, use_cassette
from tests.crewai.support import agent, crew, model, twice
from tests.support.provider_openai import vector
from tests.support.server import Calls

FACT = "Order 17 holds three books."


def with_memory_work(request):
    """Answers the prompts that a memory writes, which ask for JSON."""
    schema = json.dumps(request.body.get("response_format", {}))
    if "memories" in schema:
        return json.dumps({"memories": [FACT]})
    if schema != "{}":
        return "{}"
    return "Books." if request.turn else Calls(("search_memory", {"queries": ["order 17"]}))


def test_memory_is_served_with_its_events_and_tokens(provider, path, tmp_path):
    memories = []

    def run(**settings):
        llm, seen = model(), []
        folder = tmp_path / f"memory{len(memories)}"
        memory = Memory(
            llm=llm, storage=str(folder), embedder=lambda texts: list(map(vector, texts)), **settings
        )
        memories.append(memory)
        with crewai_event_bus.scoped_handlers():
            for kind in (MemoryQueryCompletedEvent, MemorySaveCompletedEvent):
                crewai_event_bus.on(kind)(lambda source, event: seen.append(event.type))
            memory.remember("Order 17 is late.")
            output = crew(agent(llm=llm), memory=memory).kickoff()
            crewai_event_bus.flush()
        return output.raw, sorted(seen), llm.get_token_usage_summary()

    provider.respond(with_memory_work)
    (raw, seen, _), tape = twice(provider, path, run)
    assert (raw, len(seen)) == ("Books.", 4)
    assert "Order 17 is late." in tape.tool_calls[0].result
    assert [len(memory.list_records()) for memory in memories] == [2, 0]
    with pytest.raises(MismatchError, match="recency_weight"), use_cassette(path, mode="replay"):
        run(recency_weight=0.9)


def test_knowledge_is_served(provider, path):
    def run(fact=FACT):
        embedder = {"provider": "openai", "config": {"api_key": "made-up", "api_base": provider.url}}
        sources = [StringKnowledgeSource(content=fact)]
        return crew(agent(), knowledge_sources=sources, embedder=embedder).kickoff().raw

    provider.replies(FACT, "Books.")
    _, tape = twice(provider, path, run)
    assert FACT in str(tape.llm_calls[-1].request["messages"])
    assert "embedding" not in [event.kind for event in tape.events if event.parent is None]
    with pytest.raises(MismatchError, match="two pens"), use_cassette(path, mode="replay"):
        run("Order 17 holds two pens.")


def test_a_flows_saved_state_is_served(provider, path, tmp_path):
    persistence = SQLiteFlowPersistence(str(tmp_path / "flows.db"))

    def run(step=1):
        @persist(persistence)
        class Counter(Flow):
            @start()
            def count(self):
                self.state["count"] = self.state.get("count", 0) + step
                return self.state["count"]

        first = Counter()
        first.kickoff()
        ids.append(first.state["id"])
        return Counter().kickoff(inputs={"id": first.state["id"]})

    ids = []
    assert twice(provider, path, run)[0] == 2
    assert [persistence.load_state(each) for each in ids] == [{"id": ids[0], "count": 2}, None]
    with pytest.raises(MismatchError, match="count"), use_cassette(path, mode="replay"):
        run(step=5)


def test_a_replay_leaves_the_log_of_task_outputs_alone(provider, path):
    provider.replies("Recorded.", "Real.")
    with use_cassette(path, mode="record"):
        crew(agent()).kickoff()
    crew(agent()).kickoff()
    log = KickoffTaskOutputsSQLiteStorage()
    with use_cassette(path, mode="replay"):
        crew(agent()).kickoff()
        assert [each["output"]["raw"] for each in log.load()] == ["Recorded."]
    assert [each["output"]["raw"] for each in log.load()] == ["Real."]


def test_checkpoints_are_a_gap(provider, path, tmp_path):
    with use_cassette(path, mode="record") as tape:
        crew(agent(), checkpoint=CheckpointConfig(location=str(tmp_path / "checkpoints"))).kickoff()
        crewai_event_bus.flush()
    assert [gap.subject for gap in tape.gaps] == ["retrieval:JsonProvider"]


def test_the_files_that_crewai_writes_in_replay_are_gaps(provider, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    provider.replies("Monday.")
    report = tmp_path / "report.md"

    def run():
        crew(agent(), task={"output_file": "report.md"}, output_log_file="log.txt").kickoff()

    for mode in ("record", "replay"):
        report.write_text("Mine.")
        with use_cassette(path, mode=mode) as tape:
            run()
        assert [gap.subject for gap in tape.gaps] == ["tool:output_log_file", "tool:output_file"]
        assert report.read_text() == "Monday."
    report.write_text("Mine.")
    with (
        pytest.raises(GapError, match="output_file"),
        use_cassette(path, mode="replay", gaps="error", allow_gaps=["tool:output_log_file"]),
    ):
        run()
    assert report.read_text() == "Mine."


def test_a_tasks_artifact_is_served(provider, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    provider.replies("Monday.")
    twice(provider, path, lambda: crew(agent(), task={"artifact": True, "name": "Report"}).kickoff().raw)
    assert [file.read_text() for file in (tmp_path / "artifacts").rglob("*.md")] == ["Monday."]


def test_a_backend_that_the_program_uses_itself_is_a_gap(path, tmp_path):
    with use_cassette(path, mode="record") as tape:
        LanceDBStorage(path=tmp_path / "memory").reset()
    assert [gap.subject for gap in tape.gaps] == ["retrieval:LanceDBStorage"]
