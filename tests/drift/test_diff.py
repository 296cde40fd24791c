import copy
import difflib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agenttape
from agenttape.matching.sequences import common
from tests.drift.runs import cassette, llm, loop, tool, write

LOOKUP = ("lookup", {"id": 17}, {"status": "shipped", "total": 40})
REFUND = ("refund", {"amount": 40}, "Refunded in full.")
EMAIL = ("email", {"to": "ann"}, "sent")


def changes(old, new, **options):
    return [str(change) for change in agenttape.diff(cassette(old), cassette(new), **options)]


def test_ids_timings_tokens_and_chunks_are_no_change():
    old, new = loop(LOOKUP, REFUND), loop(LOOKUP, REFUND)
    new[-1]["response"] |= {"chunks": [2, 3], "native": {"openai-chat": {"id": "chatcmpl-2"}}}
    new[-1]["response"]["usage"] = {"input_tokens": 70, "output_tokens": 10}
    new[0]["duration_ms"] = 1400
    found = agenttape.diff(cassette(old), cassette(new))
    assert not found and len(found) == 0 and list(found) == found.breaking == []
    assert str(found) == found.summary == "no changes; tokens 180 -> 200; time 1.4 s -> 2.4 s"
    assert (found.new.input_tokens, found.new.output_tokens, found.new.calls) == (170, 30, 5)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"system": "Be very brief."}, "wording: model gpt-4o-mini: system prompt: Be {+very +}brief."),
        ({"user": "Help us."}, "wording: model gpt-4o-mini: user message: Help [-me-]{+us+}."),
        ({"answer": "Finished."}, "wording: model gpt-4o-mini: content: [-Done-]{+Finished+}."),
        ({"model": "gpt-5"}, 'compatible: model gpt-5: model: "gpt-4o-mini" -> "gpt-5"'),
        ({"params": {"top_p": 0.5}}, "compatible: model gpt-4o-mini: params.top_p added: 0.5"),
        ({"tools": [{"name": "refund"}]}, "compatible: model gpt-4o-mini: tool refund added"),
    ],
)
def test_what_every_request_repeats_is_one_change(edit, expected):
    assert changes(loop(LOOKUP, REFUND, EMAIL), loop(LOOKUP, REFUND, EMAIL, **edit)) == [expected]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a": 1, "b": 2}, {"a": 1}, ("breaking", "removed", "result.b")),
        ({"a": 1}, {"a": "1"}, ("breaking", "retyped", "result.a")),
        ({"a": 1}, {"a": True}, ("breaking", "retyped", "result.a")),
        ({"a": 1}, {"a": None}, ("breaking", "retyped", "result.a")),
        ({"a": 1}, "gone", ("breaking", "retyped", "result")),
        (
            [{"a": n, "b": n} for n in range(9)],
            [{"a": n} for n in range(9)],
            ("breaking", "removed", "result[*].b"),
        ),
        ('{"a": 1, "b": 2}', '{"a": 1}', ("breaking", "removed", "result.b")),
        ('{"a": 1}', "Sorry, no.", ("breaking", "retyped", "result")),
        ({"$type": "decimal", "value": "1.5"}, 1.5, ("breaking", "retyped", "result")),
        ({"a": 1}, {"a": 1, "b": 2}, ("compatible", "added", "result.b")),
        ({"a": 1}, {"a": 1.5}, ("compatible", "changed", "result.a")),
        ({"a": None}, {"a": 1}, ("compatible", "changed", "result.a")),
        ({"a": "shipped"}, {"a": "lost"}, ("compatible", "changed", "result.a")),
        ([1, 2, 3], [1, 3], ("compatible", "removed", "result[1]")),
        ("On Monday.", "On Tuesday.", ("wording", "changed", "result")),
        ('{"a": 1}', '{"a":1}', ("wording", "changed", "result")),
    ],
)
def test_a_changed_result_is_classed_and_reported_once(old, new, expected):
    found = agenttape.diff(*(cassette(loop(("lookup", {}, result), REFUND, EMAIL)) for result in (old, new)))
    assert [(change.severity, change.kind, change.path) for change in found] == [expected]
    assert found[0].call == "tool lookup" and bool(found.breaking) == (expected[0] == "breaking")


def test_a_conversations_id_is_no_change_but_a_field_of_that_name_is():
    def run(id, **properties):
        second = llm("And then?")
        second["request"]["params"] = {
            "previous_response_id": id,
            "response_format": {"schema": {"properties": properties}},
        }
        return [llm("Hello."), second]

    assert changes(run("resp_1"), run("resp_2")) == []
    assert len(changes(run("resp_1"), run("resp_1", conversation={}))) == 1


def test_changed_arguments_are_reported_on_the_tool_alone():
    new = loop(LOOKUP, ("refund", {"amount": 4000}, REFUND[2]), EMAIL)
    assert changes(loop(LOOKUP, REFUND, EMAIL), new) == [
        "compatible: tool refund: arguments.amount: 40 -> 4000"
    ]


def test_one_inserted_call_is_one_change():
    old, new = loop([LOOKUP], EMAIL), loop([LOOKUP, REFUND], EMAIL)
    assert changes(old, new) == ['compatible: tool refund: call added: {"amount": 40}']
    assert changes(new, old) == ['breaking: tool refund: call removed: {"amount": 40}']


@pytest.mark.parametrize("at", range(3))
def test_an_inserted_round_leaves_the_other_steps_alone(at):
    rounds = [LOOKUP, EMAIL]
    rounds.insert(at, REFUND)
    found = agenttape.diff(cassette(loop(LOOKUP, EMAIL)), cassette(loop(*rounds)))
    assert [(c.kind, c.new_event.seq) for c in found] == [("added", 2 * at + 1), ("added", 2 * at + 2)]


def test_one_tool_in_every_round_is_aligned_by_its_arguments():
    old, new = (loop(*(("search", {"q": word}, word * 2) for word in words)) for words in ("abc", "xab"))
    found = agenttape.diff(cassette(old), cassette(new))
    assert [change.kind for change in found] == ["added", "added", "removed", "removed"]


def test_two_rounds_that_swapped_are_one_breaking_change():
    assert changes(loop(LOOKUP, REFUND, EMAIL), loop(LOOKUP, EMAIL, REFUND)) == [
        "breaking: tool refund: reordered: now after tool email"
    ]


def test_the_call_that_moved_is_named_and_not_those_it_passed():
    old = [tool(name) for name in "abcde"]
    assert changes(old, [old[4], *old[:4]]) == ["breaking: tool e: reordered: now before tool d"]


def test_parallel_calls_in_another_order_are_no_change():
    assert changes(loop([LOOKUP, REFUND], EMAIL), loop([REFUND, LOOKUP], EMAIL)) == []
    jobs = [
        llm("one", "1", after=[]),
        llm("two", "2", after=[]),
        llm("two", "II", after=[]),
        tool("t", after=[]),
    ]
    assert changes(jobs, jobs[::-1]) == []


def test_parallel_conversations_are_told_apart_after_the_prompt_changed():
    old = [llm(f"Task {n}", f"Answer {n}", system="Be brief.", after=[]) for n in range(4)]
    new = [llm(f"Task {n}", f"Answer {n}", system="Be kind.", after=[]) for n in (2, 0, 3, 1)]
    assert changes(old, new) == ["wording: model gpt-4o-mini: system prompt: Be [-brief-]{+kind+}."]


def test_equal_requests_pair_by_position_or_else_by_outcome():
    old, new = ([tool("get", n), tool("bump"), tool("get", n + 1)] for n in (1, 2))
    assert changes(old, new) == [
        "compatible: tool get: result: 1 -> 2",
        "compatible: tool get: result: 2 -> 3",
    ]
    old = [tool("poll", "waiting"), tool("poll", "done")]
    assert changes(old, old[1:]) == ["breaking: tool poll: call removed: {}"]


def test_a_template_and_a_quoted_result_are_one_change_each():
    def run(verb, day):
        jobs = [llm(f"{verb} text {n}.\nIt shipped on {day}, they say.", str(n)) for n in range(3)]
        return [tool("lookup", f"shipped on {day}"), *jobs]

    assert changes(run("Summarise", "Monday"), run("Shorten", "Monday")) == [
        "wording: model gpt-4o-mini: user message: [-Summarise-]{+Shorten+} text 0.\\nIt shipped on Monday, they say."
    ]
    assert changes(run("Shorten", "Monday"), run("Shorten", "Friday")) == [
        "wording: tool lookup: result: shipped on [-Monday-]{+Friday+}"
    ]


def test_history_that_is_no_longer_sent_is_a_change():
    old = loop(LOOKUP)
    new = copy.deepcopy(old)
    new[2]["request"]["messages"] = []
    assert [text.split(": ")[2] for text in changes(old, new)] == ["tool message removed"]


def test_the_result_of_an_unrecorded_tool_is_classed_from_the_prompt():
    def run(result):
        first, _, last = loop(LOOKUP)
        id = first["response"]["tool_calls"][0]["id"]
        last["request"]["messages"] = [{"role": "tool", "tool_call_id": id, "content": json.dumps(result)}]
        return [first, last]

    assert changes(run({"a": 1, "b": 2}), run({"a": 1})) == [
        "breaking: model gpt-4o-mini: tool message b removed: 2"
    ]


def test_a_tool_call_that_never_ran_is_still_compared():
    assert changes(loop(LOOKUP)[:1], loop(REFUND)[:1]) == [
        'breaking: model gpt-4o-mini: tool call lookup removed: {"id": 17}',
        'compatible: model gpt-4o-mini: tool call refund added: {"amount": 40}',
    ]


def http(**response):
    return {
        "kind": "http",
        "name": "GET x",
        "request": {"method": "GET", "url": "http://x/"},
        "response": response,
    }


def rpc(**response):
    return {"kind": "rpc", "name": "tools/call", "request": {"params": {}}, "response": response}


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (tool("t"), tool("t", error={"type": "KeyError", "message": "no"})),
        (http(json={"a": 1}), http(status=503, body="down")),
        (rpc(result={}), rpc(error={"code": -1})),
        (rpc(result={}), rpc(result={"isError": True})),
    ],
)
def test_success_turned_to_error_is_breaking_and_the_reverse_is_not(good, bad):
    for old, new, expected in ((good, bad, ("breaking", "failed")), (bad, good, ("compatible", "recovered"))):
        assert [(c.severity, c.kind) for c in agenttape.diff(cassette([old]), cassette([new]))] == [expected]


def test_reply_headers_and_the_numbers_of_placeholders_are_no_change():
    old, new = (http(headers={"date": f"day {n}"}, json={"key": f"<redacted:{n}>"}) for n in (1, 2))
    assert changes([old], [new]) == []


def test_nested_calls_come_and_go_with_their_parent():
    old = [tool("outer", seq=1), llm("inner", parent=1), tool("last")]
    assert changes(old, old[2:]) == ["breaking: tool outer: call removed: {}"]
    assert changes(old, [old[0], old[2]]) == ['breaking: model gpt-4o-mini: call removed: "ok"']
    assert changes([old[0], old[2]], old) == ['compatible: model gpt-4o-mini: call added: "ok"']


def test_embeddings_are_compared_by_text_in_any_batch():
    def embed(*texts, size=2):
        response = {"vectors": [[float(ord(text))] * size for text in texts]}
        return {"kind": "embedding", "name": "e", "request": {"texts": list(texts)}, "response": response}

    assert changes([embed("a", "b"), embed("c")], [embed("c", "b", "a")]) == []
    assert changes([embed("a")], [embed("a", "b")]) == ['compatible: embedding e: texts[0] added: "b"']
    assert changes([embed("a", "b")], [embed("a", "b", size=3)]) == [
        "breaking: embedding e: vectors changed in length: 2 -> 3"
    ]


def test_drawn_values_are_no_change_but_other_uuids_are(tmp_path):
    import datetime
    import time
    import uuid

    @agenttape.tool
    def ticket(text, at):
        return "opened"

    def record(name, **options):
        with agenttape.use_cassette(tmp_path / name, mode="record", **options) as tape:
            ticket(f"{uuid.uuid4()} {uuid.uuid4().hex} {datetime.datetime.now()}", time.time())
        return tape

    assert not agenttape.diff(record("a").path, record("b").path)
    assert not agenttape.diff(tmp_path / "a", record("c"))
    assert len(agenttape.diff(record("a", freeze=False), record("b", freeze=False))) == 2


def test_what_a_match_allows_is_no_change():
    old, new = ([tool("t", arguments={"trace": n}), llm(f"At 2026-01-0{n}T10:00:00Z")] for n in (1, 2))
    match = agenttape.Match(ignore=["arguments.trace"], fuzzy={"messages[*].content": "timestamp"})
    assert len(changes(old, new)) == 2 and changes(old, new, match=match) == []


def test_a_long_run_with_edits_far_apart():
    rounds = [("step", {"n": n % 7}, {"value": n}) for n in range(1000)]
    edited = [*rounds[:100], *rounds[101:900], ("step", {"n": 900 % 7}, {}), *rounds[901:]]
    found = agenttape.diff(cassette(loop(*rounds)), cassette(loop(*edited, system="Be kind.")))
    assert [(c.path, c.old_event.seq) for c in found] == [
        ("system prompt", 1),
        ("", 201),
        ("", 202),
        ("result.value", 1802),
    ]


def test_paths_cassettes_and_the_new_file(tmp_path):
    old, new = write(tmp_path / "a.yaml", [tool("t", 1)]), write(tmp_path / "a.new.yaml", [tool("t", 2)])
    for sides in [(old,), (new,), (str(tmp_path / "a"),), (agenttape.load(old),), (old, agenttape.load(new))]:
        assert [(change.old, change.new) for change in agenttape.diff(*sides)] == [(1, 2)]
    new.unlink()
    with pytest.raises(agenttape.CassetteError, match=r"a\.new\.yaml: the file does not exist"):
        agenttape.diff(old)
    with pytest.raises(agenttape.UsageError, match="not int"):
        agenttape.diff(old, 3)


def test_folders(tmp_path):
    for name, events in {"same": 1, "sub/edited": 1, "gone": 1}.items():
        write(tmp_path / "old" / f"{name}.yaml", [tool("t", events)])
    for name, events in {"same": 1, "sub/edited": 2, "fresh": 1}.items():
        write(tmp_path / "new" / f"{name}.yaml", [tool("t", events)])
    (tmp_path / "new" / "settings.yaml").write_text("debug: true\n")
    found = agenttape.diff(tmp_path / "old", tmp_path / "new")
    assert list(map(str, found)) == [
        "compatible: fresh.yaml: cassette added",
        "breaking: gone.yaml: cassette removed",
        "compatible: sub/edited.yaml: tool t: result: 1 -> 2",
    ]
    assert found.summary == "3 changes (1 breaking, 2 compatible) in 3 of 4 cassettes"


CALLS = st.tuples(st.sampled_from("ab"), st.fixed_dictionaries({"n": st.integers(0, 1)}), st.integers(0, 1))
ROUNDS = st.lists(st.lists(CALLS, min_size=1, max_size=3), max_size=4)


@given(ROUNDS, ROUNDS)
def test_runs_differ_exactly_when_their_rounds_do(old, new):
    def plain(rounds):
        return [sorted(map(repr, calls)) for calls in rounds]

    assert changes(loop(*old), loop(*(calls[::-1] for calls in old))) == []
    assert bool(changes(loop(*old), loop(*new))) == (plain(old) != plain(new))


@given(st.text("abc", max_size=30), st.text("abc", max_size=30))
def test_the_common_subsequence_is_one_and_no_shorter_than_difflibs(old, new):
    pairs = common(old, new)
    assert all(old[i] == new[j] for i, j in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
    assert len(pairs) >= sum(
        block.size for block in difflib.SequenceMatcher(None, old, new).get_matching_blocks()
    )


def test_json_in_a_code_fence_is_compared_by_field():
    old, new = ([llm("Rate it.", f"```json\n{text}\n```")] for text in ('{"a": 1, "b": 2}', '{"a": 1}'))
    assert changes(old, new) == ["breaking: model gpt-4o-mini: content.b removed: 2"]


def test_a_long_value_shows_where_it_differs():
    old, new = ([tool("t", {"url": "x" * 300 + page + "y" * 300})] for page in "12")
    (found,) = changes(old, new)
    assert found.startswith("compatible") and "x[-1y" in found and "{+2y" in found


@pytest.mark.parametrize("digits", ["", "123", "123456", "123456000"])
def test_a_drawn_time_is_no_change_in_any_unix_unit(digits):
    def run(second):
        now = f"179818256{second}{digits}"
        draws = {"time": {"app:main": [f"2026-12-25T07:09:2{second}.123456+00:00"]}}
        return cassette([tool("t", arguments={"at": int(now), "text": f"It is {now}."})], draws=draws)

    assert not agenttape.diff(run(0), run(1))


def test_a_match_of_the_wrong_type_is_refused():
    with pytest.raises(agenttape.UsageError, match="must be a Match"):
        changes([], [], match={"ignore": []})
