"""Declared seams, on a small framework of the tests' own."""

import asyncio
import contextlib
import gc
import inspect
import random
import sys
import types
import weakref

import pytest

import agenttape
from agenttape import adapter
from agenttape.adapter import activation
from tests.support.removal import applicable, moved, removed

FRAMEWORK = """
import contextlib

__version__ = "7.1"
ran = []


class Tool:
    def __init__(self):
        self._label = "lookup"

    def run(self, x):
        ran.append("run")
        return x + 1

    async def arun(self, x):
        ran.append("arun")
        return x + 2

    def stream(self, x):
        ran.append("stream")
        yield from (x, x + 1)

    async def astream(self, x):
        ran.append("astream")
        yield x

    @contextlib.contextmanager
    def opened(self, x):
        ran.append("opened")
        if x < 0:
            raise ValueError("negative")
        yield iter((x, x + 5))

    @contextlib.asynccontextmanager
    async def aopened(self, x):
        ran.append("aopened")

        async def chunks():
            yield x
            yield x + 6

        yield chunks()

    @classmethod
    def build(cls, x):
        ran.append("build")
        return x


def dial():
    ran.append("dial")


def swallowing(call):
    try:
        return call()
    except Exception as error:
        return f"Error: {error}"
"""
METHODS = ("run", "arun", "stream", "astream", "opened", "aopened", "build")


def describe(tool, x):
    return adapter.Call("tool", "lookup", {"arguments": {"x": x}})


SEAMS = adapter.Seams(
    [adapter.Seam(f"toy:Tool.{name}", describe, subclasses=True) for name in METHODS],
    adapter.Needs("toy:Tool._label"),
    adapter.Needs("toy:swallowing.call"),
    adapter.Refusal("toy:dial", "a phone call", "Write instead."),
)


@pytest.fixture
def toy(monkeypatch):
    module = types.ModuleType("toy")
    exec(FRAMEWORK, vars(module))
    monkeypatch.setitem(sys.modules, "toy", module)
    monkeypatch.setattr(activation, "_registered", [])
    return module


def record_and_replay(path, toy, program):
    with agenttape.use_cassette(path, mode="record"):
        live = program()
    assert toy.ran
    toy.ran.clear()
    with agenttape.use_cassette(path, mode="replay"):
        assert program() == live
    assert toy.ran == []
    return live


@pytest.mark.parametrize("reach", [{}, {"subclasses": True}, {"instances": True}])
def test_each_kind_of_function_gets_its_driver(path, toy, reach):
    adapter.register("toy", adapter.Seams(adapter.Seam(f"toy:Tool.{n}", describe, **reach) for n in METHODS))
    tool = toy.Tool()

    async def awaited():
        async with tool.aopened(1) as chunks:
            read = [chunk async for chunk in chunks]
        return [await tool.arun(1), [chunk async for chunk in tool.astream(1)], read]

    def program():
        assert inspect.isgeneratorfunction(tool.stream) and inspect.iscoroutinefunction(tool.arun)
        with tool.opened(1) as chunks:
            whole = list(chunks)
        with tool.opened(2) as chunks:
            first = next(chunks)
        with pytest.raises(ValueError, match="negative"), tool.opened(-1):
            pytest.fail("the block was entered")
        return [tool.run(1), list(tool.stream(1)), whole, first, tool.build(9), *asyncio.run(awaited())]

    assert record_and_replay(path, toy, program) == [2, [1, 2], [1, 6], 2, 9, 3, [1], [1, 7]]


@pytest.mark.parametrize("reach", ["subclasses", "instances"])
def test_mixins_and_later_subclasses_are_covered(path, toy, reach):
    adapter.register("toy", adapter.Seams(adapter.Seam("toy:Tool.run", describe, **{reach: True})))
    outside = []

    class Mixin:
        def run(self, x):
            (toy.ran if isinstance(self, toy.Tool) else outside).append("mixin")
            return x * 10

    class Early(Mixin, toy.Tool): ...

    def program():
        class Late(toy.Tool):
            def run(self, x):
                return super().run(x) * 100

        return Early().run(1), Late().run(1), Mixin().run(2)

    assert record_and_replay(path, toy, program) == (10, 200, 20)
    assert len(agenttape.load(path).events) == 2 and len(outside) == 2
    assert not hasattr(Mixin.run, "__wrapped__") and "__getattribute__" not in vars(toy.Tool)


@pytest.mark.parametrize("target", applicable(SEAMS))
def test_a_missing_name_is_an_error_that_names_the_version(path, toy, target):
    adapter.register("toy", SEAMS)
    with removed(target), pytest.raises(agenttape.TapeError, match=rf"toy 7\.1: {target.replace(':', '.')}"):
        with agenttape.use_cassette(path, mode="record"):
            toy.Tool().run(1)
    assert toy.ran == []


def test_a_refusal_whose_module_has_moved_is_an_error(path, toy):
    adapter.register("toy", adapter.Seams(adapter.Refusal("wave:open", "sound", lazy=True)))
    with agenttape.use_cassette(path, mode="record"):
        pass
    with moved("wave"), pytest.raises(agenttape.TapeError, match=r"toy 7\.1: wave\.open is missing"):
        with agenttape.use_cassette(path, mode="record"):
            pass


def test_a_refusal_stops_the_call(path, toy):
    adapter.register("toy", SEAMS)
    with pytest.raises(agenttape.TapeError, match=r"a phone call cannot be recorded.*Write instead"):
        with agenttape.use_cassette(path, mode="record"):
            toy.swallowing(toy.dial)
    assert toy.ran == []


@pytest.mark.parametrize(
    "broken",
    [
        adapter.Seam("toy:Tool.run", lambda tool, x: tool._gone),
        adapter.Hook("toy:Tool.run", lambda original: lambda tool, x: original(tool, tool._gone)),
        adapter.Attribute("toy:Tool.run", lambda tool, value, reader: tool._gone),
    ],
    ids=["describe", "hook", "attribute"],
)
def test_an_exception_in_adapter_code_sticks(path, toy, broken):
    adapter.register("toy", adapter.Seams(broken))
    with pytest.raises(agenttape.TapeError, match=r"toy 7\.1: .*_gone"):
        with agenttape.use_cassette(path, mode="record"):
            toy.swallowing(lambda: toy.Tool().run(1))
    assert toy.ran == []


def test_an_exception_while_loading_sticks(path, toy):
    class Broken(adapter.Call):
        def load(self, response):
            return response["gone"]

    adapter.register(
        "toy", adapter.Seams(adapter.Seam("toy:Tool.run", lambda *_: Broken("tool", "t", {"arguments": {}})))
    )
    with agenttape.use_cassette(path, mode="record"):
        toy.Tool().run(1)
    with pytest.raises(agenttape.CassetteError, match=r"line \d+: tool t cannot be replayed: KeyError"):
        with agenttape.use_cassette(path, mode="replay"):
            toy.swallowing(lambda: toy.Tool().run(1))


def test_the_programs_own_mistake_stays_its_own(path, toy):
    adapter.register("toy", SEAMS)
    with agenttape.use_cassette(path, mode="record") as tape:
        with pytest.raises(TypeError, match="missing a required argument"):
            toy.Tool().run()
        with contextlib.suppress(TypeError):
            toy.Tool().run("text")
    assert tape.error is None and tape.events[0].error["type"] == "TypeError"


def test_a_lazy_name_waits_for_the_module_that_is_importing_the_framework(path, toy, tmp_path, monkeypatch):
    (tmp_path / "toy_base.py").write_text("")
    (tmp_path / "toy_extra.py").write_text("import toy_base\ndef dial(): return 'rang'")
    monkeypatch.syspath_prepend(tmp_path)
    adapter.register("toy_base", adapter.Seams(adapter.Refusal("toy_extra:dial", "a phone call", lazy=True)))
    with pytest.raises(agenttape.TapeError, match="a phone call cannot be recorded"):
        with agenttape.use_cassette(path, mode="record"):
            __import__("toy_extra").dial()
    del sys.modules["toy_base"], sys.modules["toy_extra"]


def test_an_attribute_that_only_a_subclass_has_is_replaced(path, toy):
    class Own(toy.Tool):
        call = "own"

    adapter.register(
        "toy", adapter.Seams(adapter.Attribute("toy:swallowing.call", lambda *_: "ours", on=toy.Tool))
    )
    with agenttape.use_cassette(path, mode="record"):
        assert Own().call == "ours"
    assert Own().call == "own"


def test_a_reply_that_the_client_rejects_raises_its_error_and_does_not_fail_the_tape(path):
    class Strict(adapter.Call):
        def load(self, response):
            raise adapter.RejectedReply from ValueError("not a number")

    with agenttape.use_cassette(path, mode="record"):
        adapter.call(lambda: Strict("tool", "count", {"arguments": {}}), lambda: "many")
    with agenttape.use_cassette(path, mode="replay"), pytest.raises(ValueError, match="not a number"):
        adapter.call(lambda: Strict("tool", "count", {"arguments": {}}), lambda: "many")


def _change_between_tapes(chance, toy, classes):
    """Does to the framework what a fixture might do between two tests."""
    cls, step = chance.choice(classes), chance.randrange(100)

    def run(self, x):
        toy.ran.append("run")
        return x + step

    match chance.randrange(4):
        case 0:
            cls.run = run
        case 1 if cls is not toy.Tool and "run" in vars(cls):
            del cls.run
        case 2:
            name = f"Tool{len(classes)}"
            body = {"__module__": "toy", **({"run": run} if step % 2 else {})}
            classes.append(type(name, (cls,), body))
            setattr(toy, name, classes[-1])


@pytest.mark.parametrize("reach", ["subclasses", "instances"])
def test_hooks_that_are_used_again_act_as_new_ones_whatever_changed_between_tapes(path, toy, reach):
    adapter.register("toy", adapter.Seams(adapter.Seam("toy:Tool.run", describe, **{reach: True})))
    chance, classes = random.Random(1), [toy.Tool]
    for _ in range(20):
        _change_between_tapes(chance, toy, classes)
        before = [dict(vars(cls)) for cls in classes]
        bare = [cls().run(n) for n, cls in enumerate(classes)]
        assert record_and_replay(path, toy, lambda: [cls().run(n) for n, cls in enumerate(classes)]) == bare
        assert len(agenttape.load(path).events) == len(classes)
        assert [dict(vars(cls)) for cls in classes] == before


def test_a_hook_is_made_once_and_keeps_no_local_class_alive(path, toy):
    made = []

    def make(original):
        made.append(original.__qualname__)
        return original

    class Local(toy.Tool):
        def run(self, x):
            return super().run(x)

    adapter.register("toy", adapter.Seams(adapter.Hook("toy:Tool.run", make, subclasses=True)))
    for _ in range(3):
        with agenttape.use_cassette(path, mode="record"):
            pass
    assert made.count("Tool.run") == 1
    local = weakref.ref(Local)
    del Local
    gc.collect()
    assert local() is None
