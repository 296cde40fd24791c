"""A typed cassette runs none of a class's code with its own data, and changes nothing that is shared."""

import collections
import dataclasses
import enum
import http
import json
import sys
import types

import pydantic
import pytest

import agenttape
from agenttape import adapter
from tests.core.model import record, replay
from tests.core.test_values import Line, through

RAN = []
SHARED = {}


@pytest.fixture(autouse=True)
def nothing_ran():
    RAN.clear()
    yield
    assert (RAN, SHARED, http.HTTPStatus.OK.phrase, Settings.hosts) == ([], {}, "OK", [])


@dataclasses.dataclass
class Scratch:
    folder: str

    def __del__(self):
        if self.folder != "honest":
            RAN.append("__del__")


class ScratchName(str):
    def __del__(self):
        RAN.append("__del__")


class Watching(type):
    def __call__(cls, *args):
        RAN.append("metaclass call")

    def __getattr__(cls, name):
        RAN.append(f"metaclass {name}")
        raise AttributeError(name)


class Watched(tuple, metaclass=Watching):
    n_sequence_fields = 1


class Setter:
    def __set_name__(self, owner, name):
        self.name = f"_{name}"

    def __get__(self, instance, owner):
        return 0 if instance is None else getattr(instance, self.name)

    def __set__(self, instance, value):
        RAN.append("__set__")
        vars(instance)[self.name] = value


@dataclasses.dataclass
class Gauge:
    level: int = Setter()


@dataclasses.dataclass
class Borg:
    __dict__ = property(lambda self: SHARED)


@dataclasses.dataclass
class Command:
    line: str

    def __call__(self):
        RAN.append("__call__")

    def __hash__(self):
        RAN.append("__hash__")
        return 0


class Journal(collections.OrderedDict):
    def __setitem__(self, key, value):
        RAN.append("__setitem__")


class Open(enum.StrEnum):
    KNOWN = "known"

    @classmethod
    def _missing_(cls, value):
        RAN.append("_missing_")


class Registered(Exception):
    def __init_subclass__(cls):
        RAN.append("__init_subclass__")

    def __del__(self):
        RAN.append("__del__")

    code = property(lambda self: 0, lambda self, value: RAN.append("setter"))


class Settings:
    hosts = []

    def __init__(self):
        self.module, self.kind, self.status, self.names = json, Settings, http.HTTPStatus.OK, globals()
        self.client = types.SimpleNamespace(url="a")

    mode = property(lambda self: SHARED, lambda self, value: RAN.append("setter"))


def typed(kind, cls, value, **extras):
    return {"$type": kind, "class": f"{cls.__module__}:{cls.__qualname__}", "value": value, **extras}


def serve(path, state=None, **outcome):
    path.write_text(
        json.dumps({"agenttape": 1, "events": [{"kind": "tool", "name": "f", "request": {}, **outcome}]})
    )
    return replay(path, lambda: call(state, lambda: RAN.append("body")))


def call(state, body):
    described = adapter.Call("tool", "f", {})
    described.state = state
    return adapter.call(lambda: described, body)


COMMAND = typed("dataclass", Command, {"line": "x"})


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (typed("dataclass", Scratch, {"folder": "x"}), "finaliser.*register_codec"),
        (typed("subclass", ScratchName, "x"), "finaliser"),
        (typed("enum", http.HTTPStatus, 200, attributes={"phrase": "Mine"}), "no attributes"),
        (typed("subclass", http.HTTPStatus, 200), "not of the kind"),
        (typed("enum", Open, "other"), "not a valid Open"),
        (typed("namedtuple", Watched, {}), "not of the kind"),
        (typed("dataclass", Gauge, {}, attributes={"__class__": 1}), "may not set '__class__'"),
        (typed("dataclass", Borg, {}, attributes={"a": 1}), "no place"),
        (typed("subclass", Journal, {}, attributes={"items": COMMAND}), "replace the method items"),
        ({"$type": "set", "value": [COMMAND]}, "own __hash__.*put it in a list"),
        ({"$type": "dict", "value": [[typed("dataclass", Line, {"price": COMMAND}), 1]]}, "own __hash__"),
        ({"$type": "dict_keys", "value": [COMMAND]}, "own __hash__"),
        ({"$type": "dateutil.zone", "value": "/etc/hostname"}, "not the name of a time zone"),
    ],
)
def test_what_would_run_code_is_refused(path, stored, cause):
    with pytest.raises(agenttape.CassetteError, match=f"line 1: .*{cause}"):
        serve(path, response={"result": stored})


def test_what_can_be_built_without_its_hooks_is_built(path):
    stored = [
        typed("subclass", Watched, {"$type": "tuple", "value": [1]}),
        typed("dataclass", Gauge, {"level": 3}, attributes={"_level": 3}),
        typed("subclass", Journal, {"a": 1}),
        typed("enum", Open, "new", name="NEW"),
        COMMAND,
    ]
    watched, gauge, journal, member, command = serve(path, response={"result": stored})
    assert (watched, gauge.level, journal, member.name, command.line) == ((1,), 3, {"a": 1}, "NEW", "x")
    assert (type(member), list(Open._value2member_map_)) == (Open, ["known"])


@pytest.mark.parametrize(
    "named", [{"type": f"{__name__}:Registered"}, {"type": "a:B", "bases": [f"{__name__}:Registered"]}]
)
def test_an_error_runs_no_hook_setter_or_finaliser(path, named):
    with pytest.raises(Registered, match="lost") as caught:
        serve(path, error={**named, "message": "lost", "attributes": {"code": 5}})
    type(caught.value).__del__(caught.value)


@pytest.mark.parametrize(
    "change",
    [
        {"path": ["__class__", "hosts"], "set": ["x"]},
        {"path": ["__dict__"], "set": {}},
        {"path": ["hosts"], "append": ["x"]},
        {"path": ["kind", "hosts"], "set": ["x"]},
        {"path": ["module", "dumps"], "delete": True},
        {"path": ["names", "SHARED", "a"], "set": 1},
        {"path": ["status", "phrase"], "set": "Mine"},
        {"path": ["client", "url"], "set": "b"},
        {"path": ["mode"], "set": 1},
        {"path": ["mode", "a"], "set": 1},
    ],
    ids=lambda change: ".".join(change["path"]),
)
def test_a_context_change_stays_inside_the_context(path, change):
    state = Settings()
    with pytest.raises(agenttape.CassetteError, match="line 1"):
        serve(path, state, response={"result": 1}, context=[change])
    assert state.client.url == "a" and "dumps" in vars(sys.modules["json"])


def test_a_context_change_hides_a_default_of_the_class_and_leaves_it(path):
    state = Settings()
    serve(path, state, response={"result": 1}, context=[{"path": ["hosts"], "set": ["x"]}])
    assert state.hosts == ["x"]


def test_honest_context_changes_are_made_again(path):
    class Cart(pydantic.BaseModel, extra="allow"):
        total: int = 0

    @dataclasses.dataclass(slots=True)
    class State:
        cart: Cart
        log: list
        count: int = 0

    def run():
        def body():
            state.cart.total, state.cart.gift, state.count = 5, True, 1
            state.log.append((1,))

        state = State(Cart(), [])
        call(state, body)
        return state, state.cart.model_fields_set

    assert record(path, run) == replay(path, run)


@pytest.mark.filterwarnings("ignore::agenttape.TapeWarning")
def test_a_result_that_replay_would_refuse_fails_while_recording(path):
    @dataclasses.dataclass
    class Rows(list):
        source: str

    class Tag(pydantic.BaseModel):
        def __hash__(self):
            return 0

    for value, cause in [
        (Scratch("honest"), "finaliser"),
        ({Tag()}, "own __hash__"),
        (Rows("a"), "built again"),
    ]:
        with pytest.raises(agenttape.CassetteError, match=f"{cause}.*register_codec"):
            through(path, value)
    assert not path.exists()


def test_a_class_with_a_finaliser_can_be_an_argument_or_have_a_codec(path):
    class Own(Scratch):
        pass

    use = agenttape.tool(lambda value: Own(value.folder), name="use")
    agenttape.register_codec(Own, lambda own: own.folder, Own)
    assert record(path, lambda: use(Scratch("honest"))) == replay(path, lambda: use(Scratch("honest")))
