"""Whatever edit of a request replay would miss on, a diff reports."""

import copy

import pytest

import agenttape
from agenttape.cassette.event import Event, Fields, Turn
from agenttape.cassette.run import Cassette
from agenttape.matching.keys import Reducer

UNIT = {"type": ["string", "null"], "enum": ["km", "mi"], "default": 0.0}
SCHEMA = {
    "type": "object",
    "properties": {"unit": UNIT, "to": {"anyOf": [{"const": 1}, {"$ref": "#/$defs/A"}]}},
    "required": ["unit", "to"],
    "$defs": {"A": {"allOf": [{"maximum": 5}]}, "Unused": {"type": "string"}},
}
EXAMPLE = [
    {"role": "user", "content": "For example.", "name": "ann", "native": {"cache": False}},
    {
        "role": "assistant",
        "content": "Both.",
        "native": {"phase": "final"},
        "echoed": ["thinking 0a1b2c3d"],
        "tool_calls": [
            {"id": "a", "name": "go", "arguments": {"to": 1}, "native": {"kind": "custom"}},
            {"id": "b", "name": "go", "arguments": {"to": 2}},
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": "One."},
    {"role": "tool", "tool_call_id": "b", "content": "Two."},
    {"role": "assistant", "tool_calls": [{"name": "stop"}, {"name": "wait"}]},
    {"role": "tool", "content": "Stopped."},
    {"role": "tool", "content": "Waited."},
]
REQUEST = {
    "params": {"stop": ["a", "b"], "conversation": "conv_1", "logit_bias": {"7": 0.5}},
    "tools": [{"name": "go", "strict": False, "parameters": SCHEMA}, {"name": "stop", "parameters": {}}],
    "settings": {"retries": 0},
    "native": {"store": True},
    "messages": EXAMPLE,
}
NAMESAKES = {"tools": [{"name": "go", "description": "One."}, {"name": "go", "description": "Two."}]}


def edits(value):
    """Yields a copy of a value for each small edit."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: each for name, each in value.items() if name != key}
            yield from ({**value, key: edited} for edited in edits(item))
    elif isinstance(value, list):
        yield value[::-1]
        for at, item in enumerate(value):
            yield [*value[:at], *value[at + 1 :]]
            yield [*value[:at], *value[at : at + 2][::-1], *value[at + 2 :]]
            yield from ([*value[:at], edited, *value[at + 1 :]] for edited in edits(item))
    elif isinstance(value, str):
        yield value + "x"
    else:
        yield from (-float(value), float(value), int(value), not value)


def model_call(seq, request, **response):
    head = {key: value for key, value in request.items() if key != "messages"}
    turn = Turn.extend(None, copy.deepcopy(request.get("messages", [])))
    return Event(seq, "llm", "m", head, turn, Fields(response or {"content": "Done."}))


def changes(old, new):
    return [change.description for change in agenttape.diff(Cassette(old), Cassette(new))]


def key(event):
    return Reducer(agenttape.Match()).reduce(event).key


@pytest.mark.parametrize("sent", [REQUEST, NAMESAKES], ids=["every part", "two tools of one name"])
def test_every_edit_that_replay_misses_on_is_a_change(sent):
    old = model_call(1, sent)
    missed = [new for new in (model_call(1, edited) for edited in edits(sent)) if key(new) != key(old)]
    assert len(missed) > 10
    assert [new.request for new in missed if not changes([old], [new])] == []
    assert changes([old], [model_call(1, copy.deepcopy(sent))]) == []


def test_the_order_of_an_enum_is_named_beside_another_change_but_that_of_required_is_none():
    def run(description, **schema):
        tool = {"name": "go", "description": description, "parameters": SCHEMA | schema}
        return [model_call(1, {"tools": [tool]})]

    properties = SCHEMA["properties"] | {"unit": UNIT | {"enum": ["mi", "km"]}}
    assert changes(run("Go."), run("Run.", properties=properties, required=["to", "unit"])) == [
        "tool go: description: [-Go-]{+Run+}.",
        'tool go: parameters.properties.unit.enum: ["km", "mi"] -> ["mi", "km"]',
    ]


def sending_back(number, order=1, **edited):
    """A run whose second request repeats the first reply, with ids and signatures that are this run's own."""
    asked = [
        {"id": f"c{number}{name}", "name": name, "native": {"signature": f"Zm9vYmFyYmF6{number}"}}
        for name in ("go", "stop")[::order]
    ]
    question = {"role": "user", "content": "Go."}
    reply = {"role": "assistant", "tool_calls": asked, "echoed": [f"reasoning 0a1b2c3{number}"]}
    reply |= {"native": {"id": f"m{number}", "name": "planner"}}
    reply |= {name: edit(reply[name]) for name, edit in edited.items()}
    return [
        model_call(1, {"messages": [question]}, tool_calls=asked, native={"api": {"id": f"m{number}"}}),
        model_call(2, {"messages": [question, reply]}),
    ]


def test_what_an_import_could_not_hold_is_no_change():
    imported = sending_back(1, echoed=lambda blocks: [], native=lambda native: None)
    imported[1].lacks = ("message_extras",)
    assert changes(imported, sending_back(1)) == []


def test_what_a_provider_makes_up_for_a_reply_is_no_change():
    assert changes(sending_back(1), sending_back(2, order=-1)) == []


@pytest.mark.parametrize(
    ("part", "edit"),
    [
        ("echoed", lambda blocks: []),
        ("native", lambda native: native | {"name": "critic"}),
        ("native", lambda native: {"name": "planner"}),
        ("tool_calls", lambda calls: calls[::-1]),
        ("tool_calls", lambda calls: [call | {"native": None} for call in calls]),
    ],
)
def test_a_reply_that_is_sent_back_in_another_form_is_a_change(part, edit):
    old, new = sending_back(1), sending_back(1, **{part: edit})
    assert key(old[1]) != key(new[1])
    found = changes(old, new)
    assert found and all(each.startswith(f"assistant message {part}") for each in found)
