"""The tests of an agent and its tools, which both forms of the suite have."""

from __future__ import annotations

import contextlib
import time
from collections.abc import MutableMapping
from typing import Any, ClassVar

import pytest

from agenttape.adapter import activation
from agenttape.adapter.drivers import run_apart
from agenttape.api.script import use_script
from agenttape.conformance.methods import ANSWER, LOOKUP, QUESTION, AgentMethods, agents
from agenttape.conformance.stage import KEY, Stage, functions_of, keys
from agenttape.engine.fakes.replies import ToolCall
from agenttape.errors import GapError, MismatchError
from agenttape.runtime import workers

INNER_PROMPT = "Sum up order 17."
INNER_ANSWER = "A parcel of books."

_RERUN = ["tool:lookup_order"]


def _take_hooks_down() -> bool:
    """Hooks stay while a replay's jobs run, as those of a framework's event bus may. False if one never ends."""
    deadline = time.monotonic() + 10
    while workers.any_alive():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    activation.acquire()
    activation.release()
    return True


class AgentRuns(AgentMethods):
    """A part of `ToolAdapterSuite` and of `AdapterSuite`."""

    _plain_shape: ClassVar[str] = "arun_agent"
    """The method that makes one model call with the least around it."""

    async def _ask_inside(self, url: str, prompt: str) -> str:
        return await self.arun_agent(url, prompt, [])

    def _assert_told(self, messages: list[Any], result: str) -> None:
        """A framework may wrap a tool's result, or add a message of its own after it."""
        assert result in str([each for each in messages if each["role"] == "tool"][-1]["content"])

    @agents
    def test_an_agent_replays_without_its_tools(self, stage: Stage, shape: str) -> None:
        with stage.recording(LOOKUP, ANSWER) as tape:
            assert self._pieces(stage, shape) == [ANSWER]
        assert [event.kind for event in tape.events] == ["llm", "tool", "llm"]
        assert (tape.events[1].arguments, tape.events[1].result) == (
            LOOKUP.arguments,
            "Order 17 shipped on Monday.",
        )
        assert [tool["name"] for tool in tape.events[0].request["tools"]] == ["lookup_order", "refund"]
        assert [stage.path.read_text("utf-8").count(text) for text in (QUESTION, ANSWER, "17 shipped")] == [
            1,
            1,
            1,
        ]
        with stage.replaying() as replay:
            assert self._pieces(stage, shape) == [ANSWER]
        replay.assert_tool_calls(["lookup_order"])

    @agents
    def test_parallel_tool_calls(self, stage: Stage, shape: str) -> None:
        calls = [ToolCall("lookup_order", {"order_id": number}) for number in (1, 2, 2, 3)]
        with stage.recording(calls, ANSWER):
            self._pieces(stage, shape)
        assert stage.bodies == 4
        for _ in range(5):
            with stage.replaying():
                assert self._pieces(stage, shape) == [ANSWER]

    @agents
    def test_a_tool_that_raises_does_so_again(self, stage: Stage, shape: str) -> None:
        with stage.recording(ToolCall("refund", {"order_id": 17}), ANSWER) as tape:
            live = self._outcome(stage, shape)
        assert stage.bodies == len(tape.tool_calls) == 1
        with stage.replaying():
            assert self._outcome(stage, shape) == live

    @agents
    def test_a_tool_with_no_recording_fails_and_does_not_run(self, stage: Stage, shape: str) -> None:
        with stage.recording(LOOKUP, ANSWER):
            self._pieces(stage, shape)
        with stage.events() as events:
            events[1]["request"]["arguments"] = {"order_id": 99}
        with pytest.raises(MismatchError, match="99"), stage.replaying(), contextlib.suppress(Exception):
            self._pieces(stage, shape)

    @agents
    def test_edited_calls_and_results_carry_into_later_steps(self, stage: Stage, shape: str) -> None:
        with stage.recording(LOOKUP, ANSWER):
            self._pieces(stage, shape)
        stage.edit("order_id: 17", "order_id: 23")
        stage.edit("17 shipped on Monday", "23 was lost")
        with stage.replaying() as tape:
            assert self._pieces(stage, shape) == [ANSWER]
        assert tape.tool_calls[0].arguments == {"order_id": 23}
        self._assert_told(tape.llm_calls[1].request["messages"], "Order 23 was lost.")

    @agents
    def test_a_script_drives_the_agent(self, stage: Stage, shape: str) -> None:
        with keys(None), use_script([LOOKUP, ANSWER], {"lookup_order": "Lost."}) as tape:
            assert self._pieces(stage, shape) == [ANSWER]
        self._assert_told(tape.llm_calls[1].request["messages"], "Lost.")
        assert (stage.server.hits, stage.bodies) == (0, 0)

    def _delegating(self, stage: Stage, prompt: str = INNER_PROMPT) -> list[int]:
        """Gives the agent a tool that asks a model. Returns the list to which each run of its body adds."""
        self._needs(self._plain_shape)
        runs: list[int] = []

        def lookup_order(order_id: int) -> str:
            """Find an order."""
            runs.append(order_id)
            # A framework may call a plain function on the thread of its event loop.
            return run_apart(self._ask_inside(stage.url, prompt))

        stage.tools = [lookup_order]
        return runs

    @agents
    def test_a_clean_run_has_no_gap(self, stage: Stage, shape: str) -> None:
        with stage.recording(LOOKUP, ANSWER, gaps="error") as tape:
            self._pieces(stage, shape)
        with stage.replaying(gaps="error") as replay:
            assert self._pieces(stage, shape) == [ANSWER]
        assert [*tape.gaps, *replay.gaps] == []

    @agents
    def test_a_tool_that_calls_a_model_is_a_gap(self, stage: Stage, shape: str) -> None:
        runs = self._delegating(stage)
        with stage.recording(LOOKUP, INNER_ANSWER, ANSWER, gaps="warn") as tape:
            self._pieces(stage, shape)
        with stage.replaying(gaps="warn") as replay:
            assert self._pieces(stage, shape) == [ANSWER]
        for each in (tape, replay):
            assert [(gap.kind, gap.subject) for gap in each.gaps] == [("unchecked_calls", *_RERUN)]
        with pytest.raises(GapError), stage.replaying(gaps="error"), contextlib.suppress(Exception):
            self._pieces(stage, shape)
        assert runs == [17]

    @agents
    def test_rerun_runs_the_body_over_served_calls(self, stage: Stage, shape: str) -> None:
        runs = self._delegating(stage)
        with stage.recording(LOOKUP, INNER_ANSWER, ANSWER, rerun=_RERUN, gaps="error"):
            self._pieces(stage, shape)
        with stage.replaying(rerun=_RERUN, gaps="error") as replay:
            assert self._pieces(stage, shape) == [ANSWER]
        assert runs == [17, 17]
        self._assert_told(replay.llm_calls[-1].request["messages"], INNER_ANSWER)

    @agents
    def test_a_change_inside_a_rerun_tool_is_a_mismatch(self, stage: Stage, shape: str) -> None:
        self._delegating(stage)
        with stage.recording(LOOKUP, INNER_ANSWER, ANSWER, rerun=_RERUN):
            self._pieces(stage, shape)
        self._delegating(stage, "Translate order 17.")
        with (
            pytest.raises(MismatchError, match="Translate"),
            stage.replaying(rerun=_RERUN),
            contextlib.suppress(Exception),
        ):
            self._pieces(stage, shape)

    def test_what_a_tool_wrote_to_its_context_comes_back(self, stage: Stage) -> None:
        def note_order(context: MutableMapping[str, Any], order_id: int) -> str:
            stage.bodies += 1
            context["orders"] = [*context.get("orders", ()), order_id]
            return "Noted."

        calls = [ToolCall("note_order", {"order_id": number}) for number in (17, 18)]
        with stage.recording(*calls, ANSWER, gaps="error"):
            assert self.run_with_context(stage.url, QUESTION, note_order)["orders"] == [17, 18]
        with stage.replaying(gaps="error"):
            assert self.run_with_context(stage.url, QUESTION, note_order)["orders"] == [17, 18]

    def test_an_agent_on_another_provider(self, stage: Stage) -> None:
        if self.other_api is None:
            pytest.skip("other_api is not set, so only one provider is tested")
        url = stage.server.url_for(self.other_api)
        with stage.recording(LOOKUP, ANSWER, gaps="error") as tape:
            assert self.run_on_other_api(url, QUESTION, stage.tools) == ANSWER
        assert ("openai" in stage.server.providers) == (self.other_api == "openai")
        # A framework may also ask a provider to count tokens.
        assert [event.kind for event in tape.events if event.kind != "rpc"] == ["llm", "tool", "llm"]
        stage.edit("early on Monday morning", "late")
        with stage.replaying(gaps="error"):
            assert self.run_on_other_api(url, QUESTION, stage.tools) == "It left our store late, by road."
        with pytest.raises(MismatchError, match="18"), stage.replaying(), contextlib.suppress(Exception):
            self.run_on_other_api(url, "Where is order 18?", stage.tools)

    def test_nothing_is_left_behind(self, stage: Stage) -> None:
        assert self.packages, "name the framework's packages in `packages`"
        stage.server.replies.extend([LOOKUP, ANSWER] * 3)
        with keys(KEY):
            self._pieces(stage, "arun_agent")  # So that all which it imports late is imported.
            if not _take_hooks_down():
                pytest.skip(
                    "a thread from an earlier replay is alive, and the hooks stay for as long as it is"
                )
            with use_script(["So that a script's late imports are made too."]):
                self._pieces(stage, self._plain_shape)
            assert _take_hooks_down()
            before = functions_of(self.packages)
            with stage.recording():
                self._pieces(stage, "arun_agent")
            with stage.replaying():
                self._pieces(stage, "arun_agent")
            assert _take_hooks_down()
            after = functions_of(self.packages)
            modules = {key[0] for key in before}
            assert {key for key in after if key[0] in modules and after[key] != before.get(key)} == set()
            assert self._pieces(stage, "arun_agent") == [ANSWER]
        assert (stage.server.hits, stage.bodies) == (6, 3)
