"""The suite's tests that nothing runs, and nothing changes, without the user being told."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any

import pytest
import yaml

from agenttape.adapter.drivers import run_apart
from agenttape.api.environment import env
from agenttape.conformance.methods import ANSWER, LOOKUP, QUESTION, SuiteMethods, agents, shapes
from agenttape.conformance.stage import KEY, Stage
from agenttape.errors import CassetteError, GapError, MismatchError, TapeWarning

INNER_PROMPT = "Sum up order 17."
INNER_ANSWER = "A parcel of books."
SESSION = "k3Jx9QvLm2Zp7RtYw4Nc8HbD"

_RERUN = ["tool:lookup_order"]


class FailingClosed(SuiteMethods):
    """A part of `AdapterSuite`."""

    def _delegating(self, stage: Stage, prompt: str = INNER_PROMPT) -> list[int]:
        """Gives the agent a tool that asks a model. Returns the list to which each run of its body adds."""
        self._needs("aask")
        runs: list[int] = []

        def lookup_order(order_id: int) -> str:
            """Find an order."""
            runs.append(order_id)
            # A framework may call a plain function on the thread of its event loop.
            return run_apart(self.aask(stage.url, prompt))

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
        assert replay.llm_calls[-1].request["messages"][-1]["content"] == INNER_ANSWER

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

    def test_a_changed_setting_is_a_mismatch(self, stage: Stage) -> None:
        with stage.recording(ANSWER):
            self.ask_with(stage.url, QUESTION, **_settings())
        with (
            pytest.raises(MismatchError, match="temperature"),
            stage.replaying(),
            contextlib.suppress(Exception),
        ):
            self.ask_with(stage.url, QUESTION, **_settings(temperature=0.75))

    def test_changed_transport_is_no_mismatch(self, stage: Stage) -> None:
        with stage.recording(ANSWER):
            self.ask_with(stage.url, QUESTION, **_settings())
        elsewhere = stage.url.replace("127.0.0.1", "localhost")
        changes = {"timeout": 5.0, "headers": {"X-Request-Id": "another"}}
        with stage.replaying():
            assert self.ask_with(elsewhere, QUESTION, **_settings(**changes)) == ANSWER

    @shapes
    def test_allow_hosts_frees_no_model_call(self, stage: Stage, shape: str) -> None:
        hosts = ["127.0.0.1"]
        with stage.recording(ANSWER, allow_hosts=hosts):
            live = self._pieces(stage, shape)
        with stage.replaying(allow_hosts=hosts):
            assert self._pieces(stage, shape) == live
        with pytest.raises(MismatchError), stage.replaying(allow_hosts=hosts), contextlib.suppress(Exception):
            self._pieces(stage, shape, "Where is order 18?")

    @pytest.mark.parametrize("shape", ["ask", "astream", "arun_agent"])
    def test_code_that_outlives_a_replay_is_refused(self, stage: Stage, shape: str) -> None:
        ended = threading.Event()
        outcomes: list[Any] = []

        def late() -> None:
            ended.wait()
            outcomes.append(self._outcome(stage, shape))

        with stage.recording(ANSWER):
            self._pieces(stage, shape)
        stage.server.replies.extend([LOOKUP, ANSWER])
        try:
            with stage.replaying():
                self._pieces(stage, shape)
                thread = threading.Thread(target=late, daemon=True)
                thread.start()
            with env(OPENAI_API_KEY=KEY), pytest.warns(TapeWarning, match="has ended"):
                ended.set()
                thread.join()
        finally:
            ended.set()
        assert isinstance(outcomes[0], tuple), "the late call did not raise"
        assert (stage.server.hits, stage.bodies) == (1, 0)

    def test_a_damaged_native_is_an_error_with_its_line(self, stage: Stage) -> None:
        self._needs("ask")
        with stage.recording(ANSWER):
            self._pieces(stage, "ask")
        _change_native(stage, self.damaged)
        with (
            pytest.raises(CassetteError, match=r"(?s)cassette\.yaml(:|.*line )\d"),
            stage.replaying(),
            contextlib.suppress(Exception),
        ):
            self._pieces(stage, "ask")

    def test_a_session_cookie_is_redacted(self, stage: Stage) -> None:
        cookie, answer = f"session={SESSION}", f"You are {SESSION}."
        arguments = _settings(headers={"Cookie": cookie})
        with stage.recording(answer):
            assert self.ask_with(stage.url, QUESTION, **arguments) == answer
        assert stage.server.last_cookie == cookie
        assert SESSION not in stage.path.read_text("utf-8")
        with stage.replaying():
            assert self.ask_with(stage.url, QUESTION, **arguments).startswith("You are ")


def _settings(**changes: Any) -> dict[str, Any]:
    """The keywords of `ask_with`."""
    return {"temperature": 0.25, "timeout": 30.0, "headers": {}, **changes}


def _change_native(stage: Stage, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    stored = yaml.safe_load(stage.path.read_text("utf-8"))
    response = stored["events"][0]["response"]
    response["native"] = change(response.get("native", {}))
    stage.path.write_text(yaml.safe_dump(stored, sort_keys=False), "utf-8")
