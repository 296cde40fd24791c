"""Cassettes as people save, type and damage them."""

import json
import os
import pathlib
import tracemalloc

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import agenttape
from agenttape.cassette.pack import payload_hash
from tests.core.model import World, calls, edit, record, replay
from tests.support.process import run_python

SAMPLES = pathlib.Path(__file__).parent / "formats"
CLEAN = """\
agenttape: 1
events:
  - seq: 1
    kind: llm
    name: m
    request:
      messages:
        - {role: system, content: Be brief.}
        - {role: user, content: "Café?"}
    response:
      tool_calls:
        - {id: c1, name: lookup, arguments: {order_id: 17}}
  - seq: 2
    kind: tool
    name: lookup
    request: {answers: c1}
    response: {result: Shipped.}
  - seq: 3
    kind: llm
    name: m
    request:
      continues: 1
      messages:
        - {role: tool, result_of: 2}
    response:
      content: |-
        Two
        lines.
"""
DATA = yaml.safe_load(CLEAN)
JSON = json.dumps(DATA, indent=2, ensure_ascii=False)


def refusal(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(agenttape.CassetteError) as caught:
        agenttape.load(path)
    assert path.name in str(caught.value)
    return str(caught.value)


@pytest.fixture(params=["C", "Python"])
def parser(request, monkeypatch):
    if request.param == "Python":
        monkeypatch.delattr(yaml, "CSafeLoader")


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be with no bom": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize(("suffix", "text"), [(".yaml", CLEAN), (".json", JSON)], ids=["yaml", "json"])
def test_encodings_and_line_ends(path, world, how, suffix, text):
    path.with_suffix(suffix).write_bytes(SAVED[how](text))
    assert replay(path.with_suffix(suffix), lambda: world.agent("Café?")) == "Two\nlines."
    assert world.ran == []


@pytest.mark.parametrize(
    "text",
    [
        "# A comment\n---\n" + CLEAN.replace("kind: tool", "kind: tool  # here") + "...\n",
        CLEAN + "---\n",
        yaml.safe_dump(DATA, default_flow_style=True),
        yaml.safe_dump(DATA, sort_keys=True, indent=6),
        CLEAN.replace("name: m\n", "name: &model 'm'\n", 1).replace("name: m\n", "name: *model\n"),
        CLEAN.replace("kind: tool\n    name: lookup", "<<: {kind: tool, name: lookup}"),
        CLEAN.replace("  - seq: 3\n    kind", "  - kind"),
        CLEAN.replace("seq: 1", "seq: 70").replace("continues: 1", "continues: 70"),
        CLEAN.replace("id: c1, ", "").replace("{answers: c1}", "{arguments: {order_id: 17}}"),
        JSON,
    ],
)
def test_other_spellings(path, world, text, parser):
    path.write_text(text, "utf-8")
    assert replay(path, lambda: world.agent("Café?")) == "Two\nlines."


def test_ambiguous_scalars_stay_text(path, parser):
    path.write_text(
        CLEAN.replace("Shipped.", "[no, on, 12:30, 0123, 2024-13-01, 1_000, 1e3, True, ~, !!str 5]"), "utf-8"
    )
    assert agenttape.load(path).tool_calls[0].result == [
        *("no", "on", "12:30", "0123", "2024-13-01", "1_000"),
        *(1000.0, True, None, "5"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("agenttape: 1", "agenttape: 3", "line 1: format 3 is newer"),
        ("agenttape: 1", "interactions: []", "another tool"),
        ("    name: lookup\n", "    name: lookup\n    name: other\n", 'line 16: duplicate key "name"'),
        (
            "      content: |-",
            "      contnet: |-",
            'line 26: unknown key "contnet" in response: did you mean content?',
        ),
        ("role: user", "rol: user", 'line 9: unknown key "rol" in request.messages[1]: did you mean role?'),
        (
            "    response: {result",
            "    respones: {result",
            'line 17: unknown key "respones": did you mean response?',
        ),
        ("kind: tool", "kind: tol", 'line 14: unknown kind "tol": did you mean tool?'),
        ("kind: tool", "kind:", "the event has no kind"),
        ("result_of: 2", "result_of: 9", "line 24: result_of refers to event 9, which is missing"),
        ("continues: 1", "continues: 2", "line 22: continues needs an event of kind llm"),
        ("continues: 1", "continues: 3", "line 22: continues refers to event 3, which does not stand above"),
        ("answers: c1", "answers: c2", 'line 16: answers refers to the tool call "c2"'),
        ("seq: 3", "seq: 2", "line 18: seq 2 is used twice"),
        ("    response: {result: Shipped.}\n", "", "line 13: the event needs a response or an error"),
        ("Be brief.", "42", "line 8: request.messages[0].content must be text, not 42: put it in quotes"),
        ("Shipped.", "{$type: date, value: soon}", "line 17: a value of $type date cannot be built"),
        ("Shipped.", "{$type: tupel, value: []}", 'line 17: unknown $type "tupel": did you mean tuple?'),
        ("Shipped.", "!!python/object/apply:os.getcwd []", "line 17: the tag"),
        ("    kind: tool", "\tkind: tool", "line 14: invalid YAML: the line is indented with a tab"),
        ("Shipped.", "Ship\x01ped.", "line 17: invalid YAML: the control character U+0001"),
        (
            "    kind: tool\n",
            "<<<<<<< HEAD\n    kind: tool\n=======\n>>>>>>> x\n",
            "line 14: a merge conflict marker",
        ),
        ("        lines.\n", "        lines.\n---\nagenttape: 1\n", "line 29: a second YAML document"),
        ("Shipped.", "[" * 200 + "]" * 200, "line 17: nested too deep"),
        ("Shipped.", "&a [*a]", "line 17: the alias *a"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_in_yaml_is_named_with_its_line(path, old, new, expected, parser):
    assert old in CLEAN
    assert expected in refusal(path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"seq": 2,', '"seq": 2, "seq": 2,', 'duplicate key "seq"'),
        ('"result":', '"reslut":', "did you mean result?"),
        ('"result_of": 2', '"result_of": 9', "event 9, which is missing"),
        ('"seq": 2,', '"seq": 2, // two', "JSON has no comments"),
        ('"Shipped."', '["a",]', "trailing comma"),
        ('"Shipped."', "NaN", "NaN"),
        ('"Shipped."', "9" * 5000, "not a value"),
        ('"Shipped."', '"\\ud800"', "surrogate"),
        ('"Shipped."', "[" * 200 + "]" * 200, "too deep"),
        ('"Shipped."', "[" * 100_000, "too deep"),
        ('      "seq": 2,', "<<<<<<< HEAD", "merge conflict marker"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_in_json_is_named_with_its_line(path, old, new, expected):
    message = refusal(path.with_suffix(".json"), JSON.replace(old, new))
    assert f"line {JSON[: JSON.index(old)].count(chr(10)) + 1}: " in message and expected in message


def test_missing_empty_and_foreign_files(path, tmp_path):
    with pytest.raises(
        agenttape.CassetteError, match=r"does not exist.*AGENTTAPE_MODE|does not exist.*--tape-mode"
    ):
        replay(path, list)
    assert "empty" in refusal(path, "") and "empty" in refusal(path, "# nothing\n")
    assert "not a cassette" in refusal(path, "- 1")
    assert "line 9: the byte 0xe9 is not UTF-8" in refusal(path, CLEAN.encode("cp1252"))
    with pytest.raises(agenttape.CassetteError, match="not a file"):
        agenttape.load(tmp_path)


def test_files_past_the_limits_are_refused_in_little_memory(path):
    bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
    bomb += "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    repeated = CLEAN.replace("Shipped.", "x" * 500_000).replace(
        "{role: tool, result_of: 2}", f"{{role: tool, parts: [{'{result_of: 2}, ' * 1000}]}}"
    )
    agenttape.load(SAMPLES / "1" / "agent.yaml")
    tracemalloc.start()
    try:
        assert "aliases expand" in refusal(path, bomb)
        assert "too deep" in refusal(path, "[" * 500_000)
        assert "references expand" in refusal(path, repeated)
        os.truncate(path, 257 * 1024 * 1024)
        with pytest.raises(agenttape.CassetteError, match="256 MB"):
            agenttape.load(path)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def damaged(text):
    junk = st.sampled_from([*"\0\t\n :-{}[]\"'#&*!|>,0x", "null", "[]", "{}", "-1", "$type", "true", "\\u"])
    cuts = st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 12), junk), min_size=1, max_size=3)

    def apply(cuts):
        result = text
        for at, length, insert in cuts:
            result = result[:at] + insert + result[at + length :]
        return result

    return cuts.map(apply)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def opens_or_is_refused(path):
    try:
        with agenttape.use_cassette(path, match=agenttape.Match(unplayed="allow")):
            World().agent("Café?")
    except (agenttape.CassetteError, agenttape.MismatchError) as error:
        assert path.name in str(error)
    except (KeyError, TypeError, AttributeError) as error:
        # What a damaged answer does to the agent is the agent's business.
        assert error.__traceback__ and "agenttape" not in str(_innermost(error)), error


def _innermost(error):
    traceback = error.__traceback__
    while traceback.tb_next:
        traceback = traceback.tb_next
    return traceback.tb_frame.f_globals["__name__"]


@pytest.mark.usefixtures("many_tapes")
@settings(max_examples=300)
@given(st.data())
def test_any_damaged_text_gives_a_cassette_error_and_nothing_else(tmp_path_factory, data):
    suffix, text = data.draw(st.sampled_from([(".yaml", CLEAN), (".json", JSON)]))
    path = tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    path.write_text(data.draw(damaged(text)), "utf-8")
    opens_or_is_refused(path)


@pytest.mark.usefixtures("many_tapes")
@pytest.mark.parametrize(
    "value", [None, 1.5, "x", [], [None], {}, {"$type": []}, {"$type": "tuple", "value": []}]
)
def test_any_wrong_value_gives_a_cassette_error_and_nothing_else(path, value):
    document = yaml.safe_load((SAMPLES / "1" / "agent.yaml").read_text("utf-8"))
    for holder, key in list(places(document)):
        original, holder[key] = holder[key], value
        path.with_suffix(".json").write_text(json.dumps(document))
        opens_or_is_refused(path.with_suffix(".json"))
        holder[key] = original


@pytest.mark.parametrize("name", ["agent.yaml", "agent.json"])
def test_format_1_opens_whole(name):
    cassette = agenttape.load(SAMPLES / "1" / name)
    assert [event.kind for event in cassette.events] == [
        *("llm", "tool", "llm", "llm", "llm", "embedding", "retrieval", "http", "rpc", "tool", "llm"),
    ]
    assert [message["content"] for message in cassette.events[4].request["messages"]] == [
        "Be brief.",
        "Sum up: It has shipped.",
    ]
    assert cassette.events[3].request.messages[-1].content == "{'shipped': (2026, 1)}"
    assert cassette.tool_calls[0].result == {"shipped": (2026, 1)}
    assert (cassette.usage.input_tokens, cassette.events[9].error["type"]) == (52, "TimeoutError")


def test_a_hash_tells_edited_from_recorded(path):
    record(path, lambda: World(calls("lookup", order_id=17), "Done.").agent("Hi"))
    edit(path, "17 shipped", "17 sank")
    assert [payload_hash(stored) == stored["hash"] for stored in agenttape.load(path).stored] == [
        True,
        False,
        True,
    ]


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits and signals")
@pytest.mark.parametrize(
    "mishap",
    [
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN); resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))",
        "os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)",
    ],
    ids=["full disk", "kill"],
)
def test_a_failed_write_leaves_the_old_cassette_whole(path, mishap):
    path.write_text(CLEAN, "utf-8")
    script = f"""
import os, resource, signal, agenttape
with agenttape.use_cassette({str(path)!r}, mode="record"):
    agenttape.tool(lambda: "x " * 5000)()
    {mishap}
"""
    result = run_python("-B", "-c", script, check=False)
    assert result.returncode == -9 or "cassette.yaml: the file cannot be written" in result.stderr
    assert path.read_text("utf-8") == CLEAN
