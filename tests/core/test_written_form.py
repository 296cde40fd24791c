"""How a cassette is laid out: `native` on one line, wrapped prompts, and vectors beside the file."""

import copy
import difflib
import json
import random
import shutil

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import agenttape
from agenttape import adapter
from agenttape.cli import main
from agenttape.storage import yaml_reader, yaml_shapes, yaml_writer
from agenttape.storage.syntax import Malformed
from tests.core.model import ModelCall, World, edit, record, replay

WORDS = ["the", "a", "refund", "order", "customer", "should", "never", "when", "policy", "tool", "of", "days"]
PIECES = [
    *WORDS,
    " ",
    " ",
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "\r\n",
    ". ",
    ", ",
    "# ",
    ": ",
    "- ",
    '"',
    "'",
    "\\",
]
PIECES += ["退款。", "é", "😀", "\xa0", "\u2028", "x" * 130, "word " * 30, "退款订单" * 60, "---", "\n  "]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
keys = st.sampled_from(["a", "native", "$type", "two words", "1", "no", "<<", "a:b", "", "k" * 1100])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)


def written(value):
    return yaml_writer.dumps({"events": [{"kind": "llm", "request": {"content": value, "n": 1}}]})


def by_shapes(text):
    return yaml_shapes.parse(text, yaml_reader.parse_part)


def agree(one, other):
    typed = (sorted(map(json.dumps, each.typed)) for each in (one, other))
    return same(one.data, other.data) and same(*typed)


def same(one, other):
    return json.dumps(one) == json.dumps(other)


@settings(max_examples=200)
@given(texts | values)
def test_every_parser_reads_a_request_as_it_was(value):
    text = written(value)
    for data in (yaml.safe_load(text), yaml_reader.parse_any(text).data, yaml_reader.parse(text).data):
        assert same(data["events"][0]["request"]["content"], value)
    assert agree(by_shapes(text), yaml_reader.parse_any(text))


def test_reading_by_shapes_agrees_with_the_parser_or_declines():
    chance = random.Random(1)
    sample = {
        "text": "One line of words. " * 8 + "\n\n  indented\nlast\n",
        "list": [[1, -2.5, "a b"], {"$type": "x", "value": [{"k": None}, "it's", 'a "b"']}, ["x\ny"]],
        "crlf": "Some words here. " * 8 + "\r\n  more",
        "message": {"role": "user", "native": {"a": [1e-05, {"$type": "y"}]}},
    }
    events = [{"kind": "llm", "request": {key: value}} for key, value in sample.items()]
    text = yaml_writer.dumps({"note": "a", "events": events, "draws": {"a": [1]}})
    assert agree(by_shapes(text), yaml_reader.parse_any(text))
    read = 0
    for _ in range(2500):
        at = chance.choice([chance.randrange(len(text)), text.find("\n", chance.randrange(len(text))) + 1])
        typed = chance.choice([*" \n\t:,-#'\"\\[]{}&*!|>?%@", "", "", ": ", "- ", "\n  ", "\n# c\n", "  "])
        damaged = text[:at] + typed + text[at + chance.randrange(3) :]
        if quick := by_shapes(damaged):
            read += 1
            try:
                assert agree(quick, yaml_reader.parse_any(damaged)), damaged
            except Malformed as fault:
                pytest.fail(f"{fault}\n{damaged}")
    assert read > 500


@pytest.mark.parametrize("marks", [["", "", "", "", "", "", ",", "."], [""]], ids=["prose", "no punctuation"])
def test_a_changed_word_changes_a_line_or_two(marks):
    chance = random.Random(1)
    words = [chance.choice(WORDS) + chance.choice(marks) for _ in range(400)]
    before = written(" ".join(words)).splitlines()
    assert max(map(len, before)) <= 110
    changed = []
    for at in range(0, 400, 4):
        after = written(" ".join([*words[:at], "exceptionally", *words[at + 1 :]])).splitlines()
        changed.append(sum(line[0] == "+" for line in list(difflib.unified_diff(before, after, n=0))[2:]))
    assert sorted(changed)[50] == 1 and sum(changed) < 200 and max(changed) <= 6


@pytest.mark.parametrize(
    "prompt", ["请检查订单。" * 80, "  - Check the order. " * 30, "Check it. " * 50 + "\r\nOK"]
)
def test_a_prompt_that_cannot_be_folded_is_wrapped_too(path, world, prompt):
    record(path, lambda: World("Done.").ask(prompt))
    assert max(map(len, path.read_text("utf-8").splitlines())) <= 125
    assert replay(path, lambda: world.ask(prompt)) == "Done."


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_native_is_last_and_on_one_line(path, suffix):
    path, native = path.with_suffix(suffix), {"x": {"parts": [{"text": "a\nb " * 50}], "p": 1e-07}}
    message = {"role": "user", "native": {"cache": True}, "content": "Hi"}
    record(path, lambda: World({"native": native, "content": "Hello"}).chat([message]))
    lines = [line.partition(": ")[2] for line in path.read_text("utf-8").splitlines() if "native" in line]
    assert list(map(json.loads, lines)) == [{"cache": True}, native]
    [event] = agenttape.load(path).stored
    assert list(event["response"])[-1] == list(event["request"]["messages"][0])[-1] == "native"


def test_a_users_key_called_native_keeps_its_place(path):
    country = agenttape.tool(lambda: {"native": {"de": "Deutschland"}, "name": "Germany"}, name="country")
    record(path, country)
    assert list(replay(path, country)) == ["native", "name"]


def test_check_sees_into_native_and_names_its_line(path):
    record(path, lambda: World({"content": "Hello", "native": {"x": {"note": "plain"}}}).ask("Hi"))
    line = 1 + next(n for n, text in enumerate(path.read_text().splitlines()) if "native" in text)
    edit(path, '"note": "plain"', '"api_key": "sk-proj-Zq81LmNw72KdPx90AbCdEf34"')
    assert f"line {line}: secret" in CliRunner().invoke(main, ["check", str(path)]).output
    edit(path, '{"x": {', '{"x": 1, "x": {')
    with pytest.raises(agenttape.CassetteError, match=f'line {line}: duplicate key "x"'):
        agenttape.load(path)


def embed(*texts, ran=None):
    def real():
        if ran is not None:
            ran.extend(texts)
        return {
            "vectors": [[len(text) / (3 if "third" in text else 4) + n for n in range(64)] for text in texts]
        }

    return adapter.call(lambda: ModelCall("embedding", "e", {"texts": list(texts)}), real)["vectors"]


def blobs_of(path):
    return sorted(path.with_suffix(".blobs").iterdir())


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_vectors_go_beside_the_cassette(path, suffix):
    path, ran = path.with_suffix(suffix), []
    recorded = record(path, lambda: embed("a", "bb", "a third") + embed("cccc"))
    assert [blob.stat().st_size for blob in blobs_of(path)] == [64 * (4 + 4 + 8 + 4)]
    assert path.stat().st_size < 1700
    assert replay(path, lambda: embed("cccc", "a third", "bb", "a", ran=ran)) == recorded[::-1]
    assert ran == []
    vector = agenttape.load(path).events[1].response["vectors"][0]
    assert json.loads(json.dumps(vector)) == {**vector} == copy.deepcopy(vector) == vector
    assert len(vector["value"]) == 344
    assert "no findings" in CliRunner().invoke(main, ["check", str(path)]).output


def test_vectors_are_read_only_when_they_are_asked_for(path):
    record(path, lambda: embed("a", "bb"))
    [blob] = blobs_of(path)
    blob.write_bytes(bytes(blob.stat().st_size))
    assert len(agenttape.load(path).events[0].response["vectors"]) == 2
    with pytest.raises(agenttape.CassetteError, match=r"line \d+: .*the blob is damaged"):
        replay(path, lambda: embed("a", "bb"))
    checked = CliRunner().invoke(main, ["check", str(path)])
    assert checked.exit_code == 1 and "the blob is damaged" in checked.output
    shutil.rmtree(blob.parent)
    with pytest.raises(agenttape.CassetteError, match=r"line \d+: a blob is missing"):
        agenttape.load(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("count: 2", "count: 999999999999", "more vectors than texts"),
        ("count: 2", "count: 1", "2 texts but 1 vectors"),
        ("offset: 0", "offset: 8", "the vectors end at byte 520"),
        ("of: float32", "of: [x]", "a range of vectors has"),
        ("value: ", "value: ../", "SHA-256"),
    ],
)
def test_a_wrong_range_of_vectors_is_named(path, old, new, cause):
    record(path, lambda: embed("a", "bb"))
    edit(path, old, new)
    with pytest.raises(agenttape.CassetteError, match=rf"line \d+: .*{cause}"):
        agenttape.load(path)


def test_a_loaded_cassette_keeps_its_vectors_when_it_is_recorded_again(path):
    record(path, lambda: embed("a"))
    old, before = agenttape.load(path), blobs_of(path)
    with agenttape.use_cassette(path, mode="record") as tape:
        embed("a", "bb")
    assert len(blobs_of(path)) == 1 and blobs_of(path) != before
    assert old.events[0].response["vectors"][0] == tape.events[0].response["vectors"][0]
    assert list(map(str, tape.drift)) == list(map(str, agenttape.diff(old, agenttape.load(path))))


def test_a_diverted_run_brings_its_vectors_when_it_is_accepted(path):
    record(path, lambda: embed("a"))
    with pytest.warns(agenttape.TapeWarning), pytest.raises(ZeroDivisionError):
        record(path, lambda: embed("bb") + 1 / 0)
    assert len(blobs_of(path)) == 2
    assert CliRunner().invoke(main, ["accept", str(path)]).exit_code == 0
    assert len(blobs_of(path)) == 1
    assert replay(path, lambda: embed("bb"))[0][:2] == [0.5, 1.5]


@pytest.mark.parametrize("name", ["run.YAML", "run.new.yaml"])
def test_a_cassette_keeps_its_vectors_whatever_it_is_called(tmp_path, name):
    path = tmp_path / name
    record(path, lambda: embed("a"))
    with pytest.warns(agenttape.TapeWarning), pytest.raises(ZeroDivisionError):
        record(path, lambda: embed("bb") + 1 / 0)
    assert replay(path, lambda: embed("a"))[0][0] == 0.25
    assert CliRunner().invoke(main, ["accept", str(path)]).exit_code == 0
    assert replay(path, lambda: embed("bb"))[0][0] == 0.5
    assert len(list(tmp_path.glob("*.blobs/*"))) == 1


@pytest.mark.parametrize(
    "form", ["inputs: {q: %s}", "starting_state: [{source: session, read: [], value: %s}]"]
)
def test_check_finds_a_secret_in_what_a_run_started_with(path, world, form):
    record(path, lambda: world.ask("Hi"))
    edit(path, "events:", form % "sk-proj-Zq81LmNw72KdPx90AbCdEf34" + "\nevents:")
    checked = CliRunner().invoke(main, ["check", str(path)])
    assert checked.exit_code == 1 and "holds a secret" in checked.output and "Zq81" not in checked.output


def test_a_no_break_space_is_named_although_the_next_line_fails(path, world):
    record(path, lambda: world.ask("Hi"))
    edit(path, "agenttape: 2", "agenttape:\xa02")
    with pytest.raises(agenttape.CassetteError, match=r"line 2: .*the line above has a no-break space"):
        agenttape.load(path)
