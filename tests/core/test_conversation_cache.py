"""The engine's cache of conversations changes nothing but the time that a call takes."""

import copy
import enum
import random

import pytest

import agenttape
from agenttape import adapter
from agenttape.cassette.event import Turn
from agenttape.engine import encoder
from agenttape.redaction import Redactor


class Text(str):
    pass


class Unit(str, enum.Enum):  # noqa: UP042
    KM = "km"


class Level(enum.IntEnum):
    ONE = 1


# The values of a row are equal to Python, or look alike once they are stored.
LOOKALIKES = [
    [5, 5.0],
    [1, 1.0, True, Level.ONE],
    [0, 0.0, -0.0, False],
    ["km", Text("km"), Unit.KM],
    [[1, 2], (1, 2), [1.0, 2], {"$type": "tuple", "value": [1, 2]}],
    [{"a": 1, "b": 2}, {"b": 2, "a": 1}, {Text("a"): 1, "b": 2}],
    [b"ab", bytearray(b"ab")],
]
CHANGES = [(row[0], other) for row in LOOKALIKES for other in row[1:]]


def asking(value):
    return {"role": "assistant", "tool_calls": [{"id": "c1", "name": "go", "arguments": {"n": value}}]}


def model_call(messages, setting=None):
    request = {"messages": messages, "params": {"stop": setting}}
    return adapter.Call("llm", "m", request)


def stored(event):
    return repr((event.head, [turn.message for turn in Turn.unseen(event.turn, set())]))


def random_calls(rng):
    """Yields the calls of some conversations that grow, shrink and are edited in place."""
    conversations = [[], [], []]
    for _ in range(60):
        messages = rng.choice(conversations)
        move = rng.random()
        if move < 0.5 or not messages:
            row = rng.choice(LOOKALIKES)
            messages.append((row, asking(rng.choice([row[0], row[0], *row]))))
        elif move < 0.9:
            row, message = rng.choice(messages)
            message["tool_calls"][0]["arguments"]["n"] = rng.choice(row)
        else:
            del messages[rng.randrange(len(messages)) :]
        yield model_call([message for _, message in messages], rng.choice(rng.choice(LOOKALIKES)))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("replaying", [False, True])
def test_a_request_is_the_same_with_and_without_the_cache(seed, replaying):
    def new_encoder(recorded=()):
        return encoder.RequestEncoder(Redactor((), 1), list(recorded))

    recorder = new_encoder()
    recorded = [recorder.event(1, call) for call in random_calls(random.Random(seed // 2))]
    cached = new_encoder(recorded if replaying else ())
    for call in random_calls(random.Random(seed)):
        assert stored(cached.event(1, call)) == stored(new_encoder().event(1, call))


@pytest.mark.parametrize("seed", range(20))
def test_constant_messages_are_the_same_with_and_without_the_cache(seed):
    rng, conversations = random.Random(seed), [[], []]
    cached = encoder.RequestEncoder(Redactor((), 1), [])
    for _ in range(60):
        messages, move = rng.choice(conversations), rng.random()
        message = asking(rng.choice(rng.choice(LOOKALIKES)))
        if move < 0.6 or not messages:
            messages.append(message)
        elif move < 0.9:
            messages[rng.randrange(len(messages))] = message
        else:
            del messages[rng.randrange(len(messages)) :]
        call = model_call(messages)
        expected = stored(encoder.RequestEncoder(Redactor((), 1), []).event(1, call))
        call.constant_messages = rng.random() < 0.9
        assert stored(cached.event(1, call)) == expected


@pytest.mark.parametrize(("before", "after"), [*CHANGES, *((b, a) for a, b in CHANGES)], ids=repr)
def test_a_request_that_looks_like_the_recorded_one_keeps_its_own_form(before, after):
    def events(value, recorded=()):
        calls = [adapter.Call("tool", "go", {"arguments": {"n": value}}), model_call([], value)]
        made = encoder.RequestEncoder(Redactor((), 1), list(recorded))
        return [made.event(seq, call) for seq, call in enumerate(calls, 1)]

    assert list(map(stored, events(after, events(before)))) == list(map(stored, events(after)))


def test_each_message_of_a_growing_conversation_is_encoded_once(monkeypatch):
    encoded, encode = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda value: encoded.append(value) or encode(value))
    cached, messages = encoder.RequestEncoder(Redactor((), 1), []), []
    for step in range(20):
        messages = [*copy.deepcopy(messages), asking(step)]
        cached.event(step, model_call(messages))
    assert [value for value in encoded if "role" in value] == messages


class Answered(adapter.Call):
    def dump(self, result):
        return {"content": result}


def two_calls(first, second):
    for messages in ([asking(first)], [asking(second), {"role": "user", "content": "go on"}]):
        request = {"messages": messages}
        adapter.call(lambda request=request: Answered("llm", "m", request), lambda: "ok")


def test_a_number_that_changes_its_type_in_the_history_is_stored_as_it_was_sent(tmp_path):
    path = tmp_path / "c.yaml"
    with agenttape.use_cassette(path, mode="record"):
        two_calls(5, 5.0)
    sent = [event.request["messages"][0] for event in agenttape.load(path).events]
    assert [repr(message["tool_calls"][0]["arguments"]["n"]) for message in sent] == ["5", "5.0"]


@pytest.mark.parametrize(("before", "after"), CHANGES, ids=repr)
def test_a_change_between_calls_matches_as_it_would_from_the_start(tmp_path, before, after):
    def matches(name, first):
        path = tmp_path / f"{name}.yaml"
        with agenttape.use_cassette(path, mode="record"):
            two_calls(first, before)
        try:
            with agenttape.use_cassette(path, mode="replay"):
                two_calls(first, after)
        except agenttape.MismatchError:
            return False
        return True

    assert matches("continued", before) == matches("unrelated", "something else")
