"""Cassettes that a released version recorded replay to the same objects today, with nothing real running."""

import hashlib
import re
from pathlib import Path

import pytest

import agenttape
from tests.compat.world import World

HERE = Path(__file__).parent
CASSETTES = sorted(HERE.glob("format*/*/*.yaml"))

# Users have files like these. If one fails to replay, mend the code: never the file, and never its digest.
DIGESTS = {
    "format1/agents_runs": "4e371b17706bfc3b2fd3e8c6ef50fdf1",
    "format1/http_clients": "ac9f50620b6644eaa0cd47a8118de9d7",
    "format1/langchain_runs": "981ecbac1d8d2cef23e5a10e42f078cf",
    "format1/llamaindex_runs": "42279bf6a0c36e411427def43675f424",
    "format1/sdks": "5654a2ce600c24e65657d7ce260f8bb7",
    "format1/tools": "4977bbe5e380b15667d15c7e70d8a026",
    "format1/wire_tables": "75883c90ac178bb1ee23d111de77f47c",
    "format2/agents_runs": "e84e9192cd65467f6364991d267b2d9f",
    "format2/format_2": "4bd851e44070cfc67059fb808edafc1c",
    "format2/format_2_graphs": "d29ba3ce7ec2e0dea7cd2c69fb998e56",
    "format2/http_clients": "a3bb26bf17181a78d0de248d8dfb75ec",
    "format2/llamaindex_runs": "9c6e084b14afcf1e0749a8ef53f3b413",
    "format2/sdks": "298bb11161c7dcbdcf6ba66d50bc7525",
    "format2/written_forms": "4da57875ba6a505f196b466c84abc403",
}


@pytest.mark.parametrize("path", CASSETTES, ids=lambda path: path.relative_to(HERE).as_posix())
def test_a_frozen_cassette_replays_to_the_same_objects(path):
    with World() as world:
        replayed = world.play(f"{path.parent.name}/{path.stem}", path, "replay")
    assert world.real_calls == []
    assert replayed == path.with_suffix(".objects.json").read_text("utf-8")
    assert "scripted replies" in agenttape.load(path).note


def test_the_format_2_set_holds_every_key_that_format_2_added():
    added = "inputs starting_state rerun borrowed plumbing unset wrote lacks format schedule settings headers"
    added += " class shape verbatim variable of effect unkept order task timeouts cancelled"
    text = "".join(path.read_text("utf-8") for path in HERE.glob("format2/*/*.yaml"))
    assert [key for key in added.split() if not re.search(rf"[\s{{]{key}:", text)] == []


def digest(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(name.encode() + hashlib.sha256(files[name].read_bytes()).digest())
    return total.hexdigest()[:32]


def test_no_frozen_file_was_changed_added_or_removed():
    assert {each.relative_to(HERE).as_posix(): digest(each) for each in HERE.glob("format*/*")} == DIGESTS
