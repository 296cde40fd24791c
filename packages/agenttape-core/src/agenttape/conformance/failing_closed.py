"""The suite's tests that nothing runs, and nothing changes, without the user being told."""

from __future__ import annotations

import contextlib
import threading
from typing import Any

import pytest

from agenttape.conformance.methods import ANSWER, LOOKUP, QUESTION, SuiteMethods, shapes
from agenttape.conformance.stage import KEY, Stage, keys
from agenttape.errors import CassetteError, MismatchError, TapeWarning

SESSION = "k3Jx9QvLm2Zp7RtYw4Nc8HbD"


class FailingClosed(SuiteMethods):
    """A part of `AdapterSuite`."""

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
            with keys(KEY), pytest.warns(TapeWarning, match="has ended"):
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
        with stage.events() as events:
            response = events[0]["response"]
            response["native"] = self.damaged(response.get("native", {}))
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
