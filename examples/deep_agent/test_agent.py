"""Replays with no key, no server and no setting for deepagents."""

from pathlib import Path

import pytest

import agenttape

pytest.importorskip("deepagents", minversion="0.7")

from examples.deep_agent.agent import investigate

CASSETTE = Path(__file__).parent / "cassettes" / "investigation.yaml"


def test_the_clerks_notes_come_back_and_no_report_is_written(tmp_path):
    with agenttape.use_cassette(CASSETTE, mode="replay") as tape:
        state = investigate(tmp_path)

    tape.assert_called_with("lookup_order", order_id=1042)
    tape.assert_called_with("write_file", file_path="/reports/1042.md")
    assert "arrived broken" in state["files"]["/notes.md"]["content"]
    assert list(tmp_path.iterdir()) == []
    assert tape.gaps == []


def test_another_prompt_for_the_clerk_is_a_mismatch(tmp_path):
    with (
        pytest.raises(agenttape.MismatchError, match="Guess"),
        agenttape.use_cassette(CASSETTE, mode="replay"),
    ):
        investigate(tmp_path, clerk="Guess what was ordered.")
