"""`ToolAdapterSuite`."""

from __future__ import annotations

import contextlib

import pytest

from agenttape.conformance.agent_runs import AgentRuns
from agenttape.conformance.methods import ANSWER, LOOKUP, agents
from agenttape.conformance.stage import Stage
from agenttape.errors import MismatchError


class ToolAdapterSuite(AgentRuns):
    """The suite for an adapter that hooks only tools. Subclass it as `Test...`, with `run_agent` and `arun_agent`.

    Each builds the framework's model for `model_api` anew, at the base URL given, with no retries, and its key from
    the environment. The framework may add a system prompt and reword the user's. The list of tools may be empty.
    """

    @agents
    def test_a_changed_prompt_is_a_mismatch_before_any_tool(self, stage: Stage, shape: str) -> None:
        with stage.recording(LOOKUP, ANSWER):
            self._pieces(stage, shape)
        with pytest.raises(MismatchError, match="18"), stage.replaying(), contextlib.suppress(Exception):
            self._pieces(stage, shape, "Where is order 18?")

    @agents
    def test_an_edited_answer_reaches_the_program(self, stage: Stage, shape: str) -> None:
        with stage.recording(LOOKUP, ANSWER) as tape:
            self._pieces(stage, shape)
        stage.edit("early on Monday morning", "late")
        with stage.replaying() as replay:
            assert self._pieces(stage, shape) == ["It left our store late, by road."]
        assert replay.usage == tape.usage
