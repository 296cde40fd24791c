"""The store, and the files in it."""

import datetime as dt
import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest

from agenttape import CassetteError, UsageError, snapshots
from agenttape.snapshots import Snapshot, Store
from tests.snapshots.values import KEY, MODEL, refund

SAMPLE = Path(__file__).parent / "sample"


def versions(store, count, name="support"):
    return [store.save(Snapshot(name, params={"seed": n})) for n in range(count)]


def test_the_committed_sample_loads_and_is_written_the_same_way(store):
    sample = Store(SAMPLE).load("baseline")
    assert (sample.label, sample.model, sample.params) == ("support@1", MODEL, {"temperature": 0.0})
    assert sample.config == {"refund_limit": Decimal("99.50"), "api_key": "<redacted:1>"}
    assert sample.tools == [refund()]
    assert store.save(sample).path.read_text() == sample.path.read_text()


def test_versions_have_parents_and_equal_content_makes_no_new_one(store):
    first, second = versions(store, 2)
    assert (first.parent, second.parent, second.version) == (None, first.hash, 2)
    assert store.save(Snapshot("support", params={"seed": 1}, tags="good")).label == "support@2"
    assert store.find("good") == [second]
    assert store.save(Snapshot("fork", model="m", parent="support@1")).parent == first.hash
    assert dt.datetime.fromisoformat(first.created_at).tzinfo


def test_each_kind_of_reference(store):
    first, _, third = versions(store, 3)
    store.tag(first, "v1")
    assert [store.load(each) for each in ("support", "support@1", "v1", first.hash[:8])] == [
        third,
        first,
        first,
        first,
    ]
    for reference, cause in (("suport", "did you mean support"), ("support@9", "only 1, 2, 3")):
        with pytest.raises(UsageError, match=cause):
            store.load(reference)
    store.save(Snapshot("other", model="m", tags=["v1"]))
    with pytest.raises(UsageError, match="other@1, support@1"):
        store.load("v1")


def test_the_hash_is_of_the_content_alone():
    one = Snapshot("a", params={"temperature": 0, "seed": 1}, tools=[refund()], config={"api_key": KEY})
    tools = [{"type": "function", "function": refund()}]
    same = Snapshot(
        "b", params={"seed": 1, "temperature": 0.0}, tools=tools, config={"api_key": "x"}, tags="t"
    )
    assert one.hash == same.hash
    assert Snapshot(system_prompt="a").hash != Snapshot(system_prompt="a ").hash
    one.params["seed"] = 2
    assert one.hash == same.hash


def test_values_keep_their_types(store):
    config = {"day": dt.date(2026, 1, 1), "pair": (1, 2), "text": "no\r\n\0", "lone": "\ud800", "n": {1: 2.0}}
    store.save(Snapshot("typed", config=config, system_prompt=" a\n\tb\n"))
    assert (store.load("typed").config, store.load("typed").system_prompt) == (config, " a\n\tb\n")


def test_no_secret_is_written(store, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "made-up-shop-key-4711")
    Path("pyproject.toml").write_text('[tool.agenttape]\nredact = ["iban"]\n')
    config = {"db": {"password": "hunter2"}, "iban": "DE0212", "pin": "8271"}
    snapshot = Snapshot(
        "s", system_prompt=f"Use {KEY}", config=config, description="made-up-shop-key-4711", redact=["pin"]
    )
    store.tag(store.save(snapshot), KEY)
    text = store.load("s").path.read_text()
    assert not [secret for secret in (KEY, "hunter2", "DE0212", ": 8271", "shop-key") if secret in text]


def test_names_stay_inside_the_folder_and_apart(store):
    names = [
        "../up",
        "/abs",
        "a/b",
        "a-b",
        "A-B",
        "a\\b",
        "a:b",
        "..",
        "con",
        "日本語",
        "*",
        "a-b-v1",
        "x" * 200,
    ]
    for index, name in enumerate(names):
        store.save(Snapshot(name, params={"seed": index}, tags=[f"../{index}"]))
    files = [path for path in Path.cwd().rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {store.folder}
    assert len({path.name.lower() for path in files}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_+-]+\.yaml", path.name) for path in files)
    assert [store.load(name).params["seed"] for name in names] == list(range(len(names)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": ""}, "one line"),
        ({"name": "a\nb"}, "one line"),
        ({"name": "a@1"}, "stand for a version"),
        ({"tags": [3]}, "one line"),
        ({"model": 4}, "must be text"),
        ({"params": [1]}, "must map names"),
        ({"tools": [refund(), refund()]}, "name of its own"),
        ({"tools": [3]}, "not a tool's definition"),
        ({"config": {"db": object()}}, r"config\.db cannot be kept"),
    ],
)
def test_bad_values_are_refused(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        Snapshot(**arguments)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("temperature: 0.0", "temperature: 0.9", "line 8: the integrity check failed"),
        ("type: integer", "type: string", "line 8: the integrity check failed"),
        ("model:", "modle:", "line 9: unknown key .*did you mean model"),
        ("agenttape_snapshot: 1", "agenttape_snapshot: 2", "line 1: .*upgrade AgentTape"),
        ("agenttape_snapshot: 1", "", "not a snapshot"),
        ("$type: decimal", "$type: money", r"unknown \$type"),
        ("version: 1", "<<<<<<< HEAD", "line 3: a merge conflict"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(store, old, new, cause):
    path = store.save(Store(SAMPLE).load("support")).path
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(CassetteError, match=rf"support-v1\.yaml.*{cause}"):
        store.load("support")


def test_saving_a_file_in_another_editor_keeps_its_hash(store):
    path = store.save(Store(SAMPLE).load("support")).path
    path.write_bytes(("# Reviewed.\n" + path.read_text()).replace("\n", "\r\n").encode("utf-16"))
    assert snapshots.load(path) == Store(SAMPLE).load("support")


def test_pruning_keeps_baselines(store):
    versions(store, 4)
    (store.folder / "notes.yaml").write_text("mine")
    with pytest.raises(UsageError, match="would remove them all"):
        store.prune()
    store.tag("support@2", "baseline")
    assert [each.version for each in store.prune(keep=1, dry_run=True)] == [1, 3]
    assert [each.version for each in store.prune()] == [1, 3, 4]
    assert sorted(path.name for path in store.folder.iterdir()) == ["notes.yaml", "support-v2.yaml"]


def test_saving_at_once_loses_nothing(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.save(Snapshot("s", params={"seed": n})), range(8)))
    assert sorted(each.params["seed"] for each in store.list("s")) == list(range(8))


def test_first_guesses_work_or_say_what_to_do(store):
    saved = store.save(snapshots.take(name="a", model="m", temperature=0, params={"seed": 1}))
    assert saved.params == {"seed": 1, "temperature": 0}
    assert store.tag(saved, ["x", "y"], "z").tags == ("x", "y", "z")
    with pytest.raises(UsageError, match="take first"):
        store.save({"model": "m"}, "a")
    with pytest.raises(UsageError, match="has no name"):
        store.save(Snapshot(model="m"))
    with pytest.raises(UsageError, match="is another snapshot"):
        store.tag(Snapshot("a", model="other"), "baseline")
    assert store.find("baseline") == []
