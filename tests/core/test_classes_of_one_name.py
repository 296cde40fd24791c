"""Replay picks the class that was recorded, where several have its name."""

import dataclasses
import enum
import types

import pytest

import agenttape
from tests.core.model import record, replay
from tests.core.test_values import through


def error_class(base=Exception):
    class Failed(base):
        pass

    return Failed


def value_classes():
    @dataclasses.dataclass
    class Item:
        n: int

    class State(enum.Enum):
        OPEN = 1

    return types.SimpleNamespace(Item=Item, State=State)


@pytest.mark.parametrize("which", [0, 1, 2])
def test_the_same_except_clause_catches_the_error(path, which):
    def run():
        first, second, third = error_class(), error_class(), error_class()

        @agenttape.tool
        def fail():
            raise (first, second, third)[which]("no")

        try:
            fail()
        except first:
            return 0
        except second:
            return 1
        except third:
            return 2

    assert record(path, run) == replay(path, run) == which


def test_errors_that_nothing_tells_apart_are_caught_as_any_with_the_same_bases(path):
    hidden = [[error_class(OSError), error_class(OSError), error_class(KeyError)]]

    @agenttape.tool
    def fail():
        raise hidden[0][0]("no")

    def run():
        with pytest.raises(hidden[0][0], match="no") as caught:
            fail()
        return type(caught.value).__name__, isinstance(caught.value, KeyError)

    assert record(path, run) == replay(path, run) == ("Failed", False)


def test_values_come_back_with_their_own_class(path):
    old, new = value_classes(), value_classes()
    values = [old.Item(1), new.Item(1), old.State.OPEN, new.State.OPEN]
    assert through(path, values) == values


def test_a_class_that_only_the_tool_makes_is_an_error_with_the_fix(path):
    path.write_text(
        "agenttape: 1\nevents:\n- {kind: tool, name: f, request: {}, response: {result: "
        f"{{$type: dataclass, class: '{__name__}:f.<locals>.Item', value: {{}}}}}}}}"
    )
    with pytest.raises(agenttape.CassetteError, match="outside the tool's body"):
        replay(path, agenttape.tool(lambda: None, name="f"))
