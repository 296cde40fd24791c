"""`AdapterSuite`."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import pytest

from agenttape.api.script import use_script
from agenttape.config.faults import Fault
from agenttape.conformance.agent_runs import AgentRuns
from agenttape.conformance.failing_closed import FailingClosed
from agenttape.conformance.methods import ANSWER, QUESTION, shapes, streams
from agenttape.conformance.server import HANG
from agenttape.conformance.stage import Stage
from agenttape.errors import MismatchError, UnplayedError


class AdapterSuite(FailingClosed, AgentRuns):
    """Subclass this as `Test...`, and implement its six methods with the framework's own API.

    Each builds the framework's OpenAI chat model anew: `gpt-4o-mini`, at the base URL given, with no retries,
    and its key from the environment. It sends the prompt as a user's message, with no system prompt.
    The other methods are optional. The tests that need one skip without it.
    """

    _plain_shape = "aask"

    async def _ask_inside(self, url: str, prompt: str) -> str:
        return await self.aask(url, prompt)

    def _assert_told(self, messages: list[Any], result: str) -> None:
        assert messages[-1]["content"] == result

    @shapes
    def test_a_call_is_one_neutral_event_and_replays_with_no_key(self, stage: Stage, shape: str) -> None:
        with stage.recording(ANSWER) as tape:
            live = self._pieces(stage, shape)
        (event,) = tape.events
        assert (event.kind, event.name) == ("llm", "gpt-4o-mini")
        assert event.request["messages"] == [{"role": "user", "content": QUESTION}]
        assert event.response and event.response["content"] == ANSWER == "".join(live)
        with stage.replaying() as replay:
            assert self._pieces(stage, shape) == live
        assert replay.usage == tape.usage

    @pytest.mark.parametrize(("shape", "other"), [("aask", "astream"), ("astream", "aask")])
    def test_streamed_and_unstreamed_replay_each_other(self, stage: Stage, shape: str, other: str) -> None:
        with stage.recording(ANSWER):
            self._pieces(stage, shape)
        with stage.replaying():
            assert "".join(self._pieces(stage, other)) == ANSWER

    @streams
    def test_chunks_pass_through_at_once_while_recording(self, stage: Stage, shape: str) -> None:
        finished_before = []

        def note(pieces: list[str]) -> None:
            finished_before.append(stage.server.finished.is_set())
            stage.server.go_on.set()

        stage.server.go_on.clear()
        with stage.recording(ANSWER):
            self._pieces(stage, shape, each=note)
        assert finished_before[0] is False

    @streams
    def test_an_abandoned_stream_replays_as_far_as_it_was_read(self, stage: Stage, shape: str) -> None:
        stage.server.go_on.clear()
        with stage.recording(ANSWER) as tape:
            live = self._pieces(stage, shape, each=lambda pieces: len(pieces) == 2)
        assert tape.events[0].abandoned
        with stage.replaying():
            assert self._pieces(stage, shape, each=lambda pieces: len(pieces) == 2) == live

    @shapes
    def test_an_error_comes_back_with_its_own_type(self, stage: Stage, shape: str) -> None:
        with stage.recording(400) as tape:
            live = self._outcome(stage, shape)
        assert isinstance(live, tuple) and tape.events[0].error
        with stage.replaying():
            assert self._outcome(stage, shape) == live

    def test_a_cancelled_call_is_cancelled_again(self, stage: Stage) -> None:
        async def run(begun: Callable[[], Any]) -> str:
            task = asyncio.ensure_future(self.aask(stage.url, "Take your time."))
            while not (begun() or task.done()):
                await asyncio.sleep(0.005)
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()
            return await self.aask(stage.url, QUESTION)

        with stage.recording(HANG, ANSWER) as tape:
            assert asyncio.run(run(stage.server.reached.is_set)) == ANSWER
        assert tape.events[0].abandoned == "cancelled"
        with stage.replaying() as replay:
            assert asyncio.run(run(lambda: replay.events)) == ANSWER

    def test_parallel_model_calls_replay_in_any_order(self, stage: Stage) -> None:
        async def run(prompts: list[str]) -> dict[str, str]:
            answers = await asyncio.gather(*(self.aask(stage.url, prompt) for prompt in prompts))
            return dict(zip(prompts, answers, strict=True))

        with stage.recording("one", "two", "three"):
            live = asyncio.run(run(["a", "b", "c"]))
        with stage.replaying():
            assert asyncio.run(run(["c", "b", "a"])) == live

    @shapes
    def test_a_swallowed_miss_fails_the_tape(self, stage: Stage, shape: str) -> None:
        with stage.recording(ANSWER):
            self._pieces(stage, shape)
        with pytest.raises(MismatchError, match="18"), stage.replaying(), contextlib.suppress(Exception):
            self._pieces(stage, shape, "Where is order 18?")

    def test_a_call_that_is_left_out_fails_the_tape(self, stage: Stage) -> None:
        with stage.recording(ANSWER):
            self._pieces(stage, "aask")
        with pytest.raises(UnplayedError), stage.replaying():
            pass

    @shapes
    def test_an_edited_answer_reaches_the_program(self, stage: Stage, shape: str) -> None:
        with stage.recording(ANSWER):
            self._pieces(stage, shape)
        stage.edit("early on Monday morning", "late")
        with stage.replaying():
            assert "".join(self._pieces(stage, shape)) == "It left our store late, by road."

    @shapes
    def test_a_fault_has_the_type_of_the_real_error(self, stage: Stage, shape: str) -> None:
        with stage.recording(429, ANSWER):
            real = self._outcome(stage, shape)
        with use_script([ANSWER], faults=[Fault("llm", "rate_limit")]):
            injected = self._outcome(stage, shape)
            assert "".join(self._pieces(stage, shape)) == ANSWER
        assert (injected[0], injected[2]) == (real[0], real[2])
