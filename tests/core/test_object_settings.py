"""Every field of an object is compared, except transport and what would differ for unchanged code."""

import dataclasses
import enum
import functools
import runpy
import threading
import time
import uuid
from pathlib import Path

import httpx
import pytest
from pydantic import BaseModel, SecretStr

import agenttape
from agenttape import adapter


class Mood(enum.Enum):
    CALM = "calm"


@dataclasses.dataclass
class Guard:
    level: int = 1
    version: str = "a"


def shout(text):
    return text


def library(**defaults):
    """Returns a model class as one release of a library would have it."""
    fields = [(name, object, default) for name, default in defaults.items()]
    return dataclasses.make_dataclass("Model", fields)


class Plain:
    def __init__(self, **fields):
        vars(self).update(fields)


def describe(model, params=None):
    request = {"params": params or {}, "messages": [{"role": "user", "content": "Hi"}]}
    call = adapter.Call("llm", "small", request)
    call.dump = lambda result: {"content": result}
    call.load = lambda response: response["content"]
    adapter.add_settings(call, model)
    return call


def settings(model, params=None):
    return describe(model, params).request.get("settings", {})


def ask(model, real=lambda: "Hello"):
    return adapter.call(lambda: describe(model), real)


def replays(path, recorded, now):
    with agenttape.use_cassette(path, mode="record"):
        ask(recorded)
    try:
        with agenttape.use_cassette(path, mode="replay"):
            ask(now)
    except agenttape.MismatchError:
        return False
    return True


def test_values_become_plain_data():
    model = Plain(
        mood=Mood.CALM,
        guard=Guard(level=2),
        format=shout,
        cut=functools.partial(shout, text="a"),
        kind=Guard,
        words={"b", "a"},
        thing=object(),
        _style="terse",
    )
    assert settings(model) == {
        "mood": "calm",
        "guard": {"class": "Guard", "level": 2},
        "format": "shout #bbba8211",
        "cut": ["shout #bbba8211", {"text": "a"}],
        "kind": "Guard",
        "words": ["a", "b"],
        "thing": "object",
        "style": "terse",
    }


def test_a_function_counts_by_its_code_and_not_by_its_layout(tmp_path):
    def described(source):
        file = tmp_path / f"{uuid.uuid4()}.py"
        file.write_text(source)
        return settings(Plain(cut=runpy.run_path(str(file))["cut"]))

    first = described("def cut(text):\n    return text[:5]\n")
    assert first == described('# Cuts.\ndef cut(text: str):\n    "Cuts."\n    return (text[:5])\n')
    assert first != described("def cut(text):\n    return text[:6]\n")
    assert described("cut = lambda n: n > 1") != described("cut = lambda n: n < 1")
    closure = "def make(n):\n    return lambda text: text[:n]\ncut = make({})"
    assert described(closure.format(1)) == described(closure.format(1)) != described(closure.format(2))
    assert settings(Plain(cut=dataclasses.asdict, size=len)) == {"cut": "asdict", "size": "len"}


def test_the_path_of_a_page_and_an_extra_query_count():
    query = {"route": "eu", "page": 2, "api-version": "1"}
    model = Plain(site="https://ann:pw@shop.example:8/docs?sig=1", model_kwargs={"extra_query": query})
    assert settings(model) == {"site": ".../docs", "query": {"page": "2", "route": "eu"}}


def test_nothing_of_this_machine_or_this_run_is_written(tmp_path):
    with httpx.Client() as client:
        model = Plain(
            server="http://127.0.0.1:4711/v1",
            web=client,
            lock=threading.Lock(),
            password="hunter2-hunter2",
            login=SecretStr("hunter2"),
            run=str(uuid.uuid4()),
            born=time.time(),
            request_timeout=3,
            weights=tmp_path / "small.gguf",
            model_path="/opt/models/small",
            home=Path.home(),
        )
        assert settings(model) == {"weights": ".../small.gguf", "model_path": ".../small", "home": "..."}


def test_what_the_name_and_params_say_is_not_said_again():
    model = Plain(model_name="small", temperature=1, model_kwargs={"seed": 1}, system="Be brief")
    assert settings(model, {"temperature": 1, "seed": 1}) == {"system": "Be brief"}


def test_an_azure_deployment_in_an_address_counts():
    assert settings(Plain(base_url="http://127.0.0.1:1/openai/deployments/big/")) == {"deployment": "big"}


def test_a_long_list_is_known_by_its_digest():
    texts = [f"text {number}" for number in range(1000)]
    assert len(settings(Plain(texts=texts))["texts"]) < 40
    assert settings(Plain(texts=texts)) != settings(Plain(texts=[*texts[:-1], "another"]))


def test_objects_that_hold_each_other_are_read_once():
    class Node(BaseModel):
        other: object = None

    first, second = Node(), Node()
    first.other, second.other = second, first
    assert settings(first) == {"other": {"class": "Node", "other": "Node"}}


@pytest.mark.parametrize(
    ("recorded", "now", "matches"),
    [
        (library(a=1)(), library(a=1)(), True),
        (library(a=1)(), library(a=1)(a=2), False),
        (library(a=1)(a=2), library(a=1)(), False),
        (library(a=1)(a=None), library(a=1)(), False),
        (library(a=None)(), library(a=None)(a=False), False),
        # The library has changed a default.
        (library(a=1)(), library(a=2)(), False),
        (library(a=None)(), library(a=2)(), False),
        (library(a=False)(), library(a=True)(), False),
        (library(a=2)(), library(a=None)(), False),
        (library(a="one")(), library(a="two")(), False),
        (library(a=1)(), library(a=2)(a=1), True),
        (library(a=1)(a=2), library(a=2)(), True),
        # The library has gained a field.
        (library(a=1)(), library(a=1, b=2, c=None)(), True),
        (library(a=1)(), library(a=1, b=2)(b=3), False),
    ],
)
def test_defaults(tmp_path, recorded, now, matches):
    assert replays(tmp_path / "a.yaml", recorded, now) is matches


def test_what_a_real_call_changes_is_no_setting_but_what_the_program_changes_is(tmp_path):
    def run(second_style):
        model = Plain(calls=0, seen=[], style="terse")

        def real():
            model.calls += 1
            model.seen.append("Hi")
            model.lazy = Guard()
            return "Hello"

        ask(model, real)
        ask(model, real)
        model.style = second_style
        ask(model, real)
        ask(Plain(inner=model))
        return model.calls

    with agenttape.use_cassette(tmp_path / "a.yaml", mode="record"):
        assert run("wordy") == 3
    with agenttape.use_cassette(tmp_path / "a.yaml", mode="replay"):
        assert run("wordy") == 0
    with pytest.raises(agenttape.MismatchError, match=r"settings\.style +recorded .wordy. +now .loud."):
        with agenttape.use_cassette(tmp_path / "a.yaml", mode="replay"):
            run("loud")


def test_headers_are_gathered_and_the_last_one_wins():
    model = Plain(
        default_headers={"X-Tenant": "a", "X-Plan": "b"}, client_kwargs={"headers": {"X-Zone": "c"}}
    )
    found = adapter.headers_of(model, None, {"extra_headers": {"x-tenant": "d"}})
    assert found == {"x-tenant": "d", "x-plan": "b", "x-zone": "c"}


def queue_run(later, replace=False):
    """A fake takes its replies from a queue and logs its inputs, and the program changes both between calls."""
    model, history = Plain(replies=["x" * 3000], inputs=[]), ["Hi"]

    def real():
        model.inputs.append(history)
        return model.replies.pop(0)

    ask(model, real)
    history.append("Again")
    if replace:
        model.replies = [later]
    else:
        model.replies.append(later)
    return ask(model, real)


@pytest.mark.parametrize("replace", [False, True])
def test_a_queue_that_calls_empty_and_the_program_fills_replays(tmp_path, replace):
    for mode in ("record", "replay"):
        with agenttape.use_cassette(tmp_path / "run.yaml", mode=mode):
            assert queue_run("Two", replace) == "Two"
    with pytest.raises(agenttape.MismatchError, match=r"settings\.replies"):
        with agenttape.use_cassette(tmp_path / "run.yaml"):
            queue_run("Three", replace)


def test_a_secret_that_a_real_call_sets_does_not_change_the_next_request(path):
    def run(model):
        return [
            ask(model, lambda: setattr(model, "licence", SecretStr("fetched")) or "Hello") for _ in range(2)
        ]

    Model = library(licence="free")
    with agenttape.use_cassette(path, mode="record"):
        run(Model(licence=None))
    with agenttape.use_cassette(path):
        assert run(Model(licence=None)) == ["Hello", "Hello"]
