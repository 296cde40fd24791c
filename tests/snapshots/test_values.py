"""Taking, comparing and applying snapshots, with no framework."""

import dataclasses
from types import SimpleNamespace

import pydantic
import pytest

from agenttape import TapeWarning, UsageError, snapshots
from agenttape.snapshots import Snapshot
from tests.snapshots.values import CASSETTE, KEY, MODEL, refund


def lookup(order: int):
    """Find an order."""


def cancel(order: int):
    """Cancel an order."""


def test_from_a_cassette_with_a_warning_that_names_the_dated_model(path):
    path.write_text(CASSETTE)
    with pytest.warns(TapeWarning, match=f"gpt-4o-mini is an unpinned alias: {MODEL} answered"):
        snapshot = snapshots.take(path, "support", params={"seed": 1})
    assert snapshot.params == {"temperature": 0, "max_tokens": 50, "seed": 1}
    assert (snapshot.system_prompt, snapshot.tools[0]["name"], snapshot.answered_by) == (
        "Be brief.",
        "refund",
        MODEL,
    )
    assert snapshots.take(path, event=2).model == "judge"
    with pytest.raises(UsageError, match="events 1, 2"):
        snapshots.take(path, event=7)


@pytest.mark.parametrize(
    ("model", "warns"),
    [("gpt-4o", 1), ("mistral-large-latest", 1), (MODEL, 0), ("claude-3-5-haiku-20241022", 0), ("qwen3", 0)],
)
def test_an_alias_is_known_by_its_name(model, warns, recwarn):
    snapshots.take(model=model)
    assert len(recwarn) == warns


def test_from_a_mapping_an_object_and_another_snapshot():
    first = snapshots.take({"model": MODEL, "temperature": 0, "region": "eu", "tools": [lookup]}, "support")
    assert (first.params, first.config) == ({"temperature": 0}, {"region": "eu"})
    assert first.tools[0]["parameters"]["properties"]["order"]["type"] == "integer"
    runtime = SimpleNamespace(model=MODEL, temperature=0, tools=[lookup], client=object())
    assert snapshots.take(runtime, config={"region": "eu"}) == first
    second = snapshots.take(first, params={"temperature": 1})
    assert (second.name, second.parent, second.tools) == ("support", first.hash, first.tools)
    for source in (None, object()):
        with pytest.raises(UsageError):
            snapshots.take(source)


def test_a_comparison_goes_down_to_a_tools_parameter():
    old = Snapshot(
        model="a", params={"temperature": 0}, system_prompt="Be brief.", tools=[refund()], config={"k": 3}
    )
    tools = [refund(["order", "why"], order={"type": "string"}, why={"type": "string"}), "lookup"]
    new = Snapshot(
        model="b", params={"temperature": 0.7}, system_prompt="Be kind.", tools=tools, config={"k": 5}
    )
    assert list(map(str, snapshots.diff(old, new))) == [
        'compatible: model: "a" -> "b"',
        "compatible: params.temperature: 0.0 -> 0.7",
        "wording: system prompt: Be [-brief-]{+kind+}.",
        'breaking: tool refund: parameter order type: "integer" -> "string"',
        "breaking: tool refund: parameter why added, and required",
        "compatible: tool lookup added",
        "compatible: config.k: 3 -> 5",
    ]
    assert not snapshots.diff(old, old)


@dataclasses.dataclass(slots=True)
class Slotted:
    model: str = "old"
    temperature: float = 0
    region: str = "us"


class Settings(pydantic.BaseModel):
    model: str = "old"
    temperature: float = 0
    region: str = "us"


class Shared:
    model, temperature, region = "old", 0, "us"


@pytest.mark.parametrize("make", [Slotted, Settings, Shared])
def test_a_runtime_is_restored_after_an_error(make):
    runtime = make()
    with pytest.raises(ZeroDivisionError):
        with snapshots.apply(
            Snapshot(model="new", params={"temperature": 1}, config={"region": "eu"}), runtime
        ):
            seen = runtime.model, runtime.temperature, runtime.region
            raise ZeroDivisionError
    assert seen == ("new", 1, "eu")
    assert (runtime.model, runtime.temperature, runtime.region) == ("old", 0, "us")
    assert getattr(runtime, "__dict__", {}) == getattr(make(), "__dict__", {})
    assert not getattr(runtime, "model_fields_set", None)


def test_a_mapping_takes_every_value_and_nested_blocks_unwind():
    runtime = {"model": "old", "params": {"seed": 1}}
    with snapshots.apply(Snapshot(model="a", params={"seed": 2}, config={"k": 3}), runtime):
        with snapshots.apply(Snapshot(model="b"), runtime):
            assert runtime == {"model": "b", "params": {"seed": 2}, "k": 3}
        assert runtime["model"] == "a"
    assert runtime == {"model": "old", "params": {"seed": 1}}


def test_a_value_with_no_place_is_refused_and_nothing_stays_changed():
    runtime = Slotted()
    with pytest.raises(UsageError, match="no attribute 'seed'"):
        with snapshots.apply(Snapshot(model="new", params={"seed": 1}), runtime):
            pass
    assert runtime == Slotted()


def test_a_runtimes_functions_are_chosen_by_name():
    runtime = SimpleNamespace(tools=[lookup])
    with snapshots.apply(Snapshot(tools=[cancel, "lookup"]), runtime, tools=[cancel]):
        assert runtime.tools == [cancel, lookup]
    with (
        pytest.raises(UsageError, match="no tool cancel"),
        snapshots.apply(Snapshot(tools=[cancel]), runtime),
    ):
        pass


def test_a_placeholder_is_never_applied():
    snapshot = Snapshot(system_prompt=f"Use {KEY}.", config={"db": {"password": "old", "pool": 9}})
    runtime = {"system_prompt": f"Use {KEY}2.", "db": {"password": "rotated", "pool": 1}}
    with snapshots.apply(snapshot, runtime):
        assert runtime == {"system_prompt": f"Use {KEY}2.", "db": {"password": "rotated", "pool": 9}}
    runtime["system_prompt"] = "Another."
    with pytest.raises(UsageError, match="system_prompt holds a redacted secret"):
        with snapshots.apply(snapshot, runtime):
            pass
