import collections
import dataclasses
import datetime as dt
import decimal
import enum
import fractions
import ipaddress
import json
import math
import pathlib
import subprocess
import sys
import threading
import time
import types
import typing
import urllib.error
import urllib.request
import uuid
import zoneinfo

import pydantic
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import agenttape
from agenttape.cassette.values import decode, encode
from agenttape.storage import json_reader, yaml_reader, yaml_writer
from tests.core.model import edit, record, replay


class Colour(enum.Enum):
    RED = "red"


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Label(str):
    pass


class Point(typing.NamedTuple):
    x: int
    y: int


@dataclasses.dataclass(frozen=True, slots=True)
class Line:
    price: decimal.Decimal
    colour: Colour = Colour.RED


class Order(pydantic.BaseModel):
    lines: list[Line]
    note: str = "none"
    site: pydantic.HttpUrl | None = None
    _seen: int = 0


class Declined(Exception):
    def __init__(self, code, *, card):
        super().__init__(f"declined with {code}")
        self.code, self.card, self.lock = code, card, threading.Lock()


def through(path, value):
    @agenttape.tool
    def give():
        if isinstance(value, BaseException):
            raise value
        return value

    def run():
        try:
            return give()
        except agenttape.TapeError:
            raise
        except BaseException as error:
            return error

    with agenttape.use_cassette(path, mode="record"):
        run()
    return replay(path, run)


VALUES = [
    *("no", "12:30", "0123", "1e3", "null", "~", "", " x", "x ", "a: b", "a #b", "- a", "<<", "2024-01-01"),
    *("\ttab\n", "\nleading", "a\r\nb", "nul\0", "a\n\n\n", "\x85\u2028", "\ud800", "😀\n😀", "---\n...\n"),
    *(10**80, 10**5000, 1e-05, 1e22, -0.0, math.inf, True, None, 1j, range(1, 9, 2)),
    *((1, [2, (3,)]), {1, 2}, frozenset("ab"), b"\0\xff", bytearray(b"x"), collections.deque([1])),
    *({"b": 1, "a": 2}, {1: "a", (2, 3): "b", None: 0}, {"$type": "tuple", "value": [1]}, {"k" * 2000: [1]}),
    *(dt.date(2026, 1, 2), dt.time(1, 2), dt.timedelta(-1, 2, 3), dt.timedelta(0), dt.timedelta(seconds=100)),
    dt.datetime(2026, 10, 25, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Paris"), fold=1),
    *(decimal.Decimal("1.10"), fractions.Fraction(1, 3), uuid.UUID(int=5), pathlib.Path("a/b")),
    *(Colour.RED, Access.READ | Access.WRITE, Label("x"), Point(1, 2), ipaddress.ip_address("127.0.0.1")),
    *(collections.OrderedDict(b=1, a=2), collections.Counter("aab"), collections.defaultdict(list, a=[1])),
    *(types.SimpleNamespace(a=1), time.gmtime(0), collections.deque([1], maxlen=3)),
    Order(lines=[Line(decimal.Decimal("2.50"))], site="https://example.com/a"),
    pydantic.RootModel[list[int]]([1]),
]


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_values_keep_their_type_and_order(path, suffix):
    back = through(path.with_suffix(suffix), VALUES)
    for before, after in zip(VALUES, back, strict=True):
        assert (type(after), after) == (type(before), before)
        assert isinstance(before, int | frozenset) or repr(after) == repr(before)
    assert back[-2].model_fields_set == {"lines", "site"}


def test_numpy_values(path):
    numpy = pytest.importorskip("numpy")
    array, number = through(path, [numpy.arange(6.0).reshape(2, 3), numpy.float64(1.5)])
    assert (array.tolist(), type(number), number) == ([[0, 1, 2], [3, 4, 5]], numpy.float64, 1.5)


def test_slots_and_a_named_tuples_own_attributes_come_back(path):
    class Quantity(float):
        __slots__ = ("lock", "same", "unit")

    class Place(Point):
        pass

    quantity, place = Quantity(2), Place(1, 2)
    quantity.unit, quantity.lock, quantity.same, place.name = "kg", threading.Lock(), quantity, "home"
    quantity, place = through(path, [quantity, place])
    assert (quantity, quantity.unit, place, place.name) == (2, "kg", (1, 2), "home")


def test_a_class_defined_in_a_function(path):
    @dataclasses.dataclass
    class Local:
        a: int

    assert through(path, Local(1)) == Local(1)


texts = st.text(st.characters() | st.sampled_from("\n\n \t:#-'\"\\{}[],"))
leaves = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts | st.binary() | st.dates()
)
values = st.recursive(
    leaves | st.decimals(allow_nan=False) | st.timedeltas() | st.uuids() | st.frozensets(st.integers()),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(texts | st.integers(), inner),
    max_leaves=12,
)


@settings(max_examples=300)
@given(values)
def test_any_value_survives_write_and_read(value):
    document = {"value": encode(value)}
    text = yaml_writer.dumps(document)
    assert yaml.safe_load(text) == document, "a YAML 1.1 reader sees something else"
    for read in (yaml_reader.parse(text).data, json_reader.parse(json.dumps(document)).data):
        assert json.dumps(read) == json.dumps(document)
        assert decode(read["value"]) == value


def invalid_order():
    with pytest.raises(pydantic.ValidationError) as caught:
        Order(lines="x")
    return caught.value


@pytest.mark.parametrize(
    "error",
    [
        KeyError("k"),
        ValueError(),
        FileNotFoundError(2, "No such file", "a.txt"),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"),
        json.JSONDecodeError("bad", "{", 1),
        subprocess.CalledProcessError(3, ["ls"], "out"),
        ExceptionGroup("several", [ValueError("a"), KeyError("b")]),
        SystemExit(3),
        StopIteration("none found"),
        Declined(51, card="visa"),
        invalid_order(),
    ],
    ids=lambda error: type(error).__name__,
)
def test_errors_are_raised_again_with_their_own_type(path, error):
    again = through(path, error)
    assert (type(again), str(again)) == (type(error), str(error))
    for name in ("errno", "filename", "code", "card", "pos", "returncode"):
        assert getattr(again, name, None) == getattr(error, name, None)
    assert "cassette.yaml, event 1 (line 4)" in again.__notes__[0]


def test_an_error_whose_class_is_not_imported_keeps_its_name_and_bases(path):
    path.write_text(
        "agenttape: 1\nevents:\n- {kind: tool, name: f, request: {}, "
        "error: {type: 'this:Gone', message: lost, bases: [OSError]}}"
    )
    with agenttape.use_cassette(path), pytest.raises(OSError, match="lost") as caught:
        agenttape.tool(lambda: None, name="f")()
    assert type(caught.value).__name__ == "Gone" and "this" not in sys.modules


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ("{$type: dataclass, class: 'this:Thing', value: {}}", "not imported"),
        ("{$type: dataclass, class: 'subprocess:Popen', value: {args: x}}", "not of the kind dataclass"),
        ("{$type: subclass, class: 'subprocess:Popen', value: x}", "not of the kind subclass"),
        ("{$type: enum, class: 'os:system', value: x}", "not imported"),
        ("{$type: codec, class: Nobody, value: 1}", "register_codec"),
        (f"{{$type: dataclass, class: '{__name__}:Line', value: {{prise: 1}}}}", "no field 'prise'"),
    ],
)
def test_only_imported_kinds_of_data_are_built(path, stored, cause):
    path.write_text(
        f"agenttape: 1\nevents:\n- {{kind: tool, name: f, request: {{}}, response: {{result: {stored}}}}}"
    )
    with pytest.raises(agenttape.CassetteError, match=f"cassette.yaml, line 3: .*{cause}"):
        replay(path, agenttape.tool(lambda: None, name="f"))
    assert "this" not in sys.modules


@pytest.mark.filterwarnings("ignore::agenttape.TapeWarning")
def test_a_value_that_cannot_be_kept_fails_while_recording(path):
    cycle = []
    cycle.append(cycle)
    with pytest.raises(agenttape.CassetteError, match=r"result\.db of tool give .*lock.*register_codec"):
        through(path, {"db": threading.Lock()})
    with pytest.raises(agenttape.CassetteError, match="contains itself"):
        through(path, cycle)
    assert not path.exists()


def test_a_codec(path):
    class Money:
        def __init__(self, cents):
            self.cents = cents

    agenttape.register_codec(Money, lambda money: money.cents, Money, name="Money")
    assert through(path, [Money(5)])[0].cents == 5


def test_large_binary_content_is_stored_once_beside_the_cassette(path, world):
    image = "data:image/png;base64," + "QUJD" * 1_500_000

    def run():
        messages = []
        for turn in range(20):
            messages.append(
                {
                    "role": "user",
                    "content": f"And {turn}?" if turn % 10 else [{"type": "image", "url": image}],
                }
            )
            world.replies.append("A cat.")
            messages.append({"role": "assistant", "content": world.ask(messages)})

    record(path, run)
    (blob,) = path.with_suffix(".blobs").iterdir()
    assert (blob.stat().st_size, path.stat().st_size < 10_000) == (4_500_000, True)
    replay(path, run)
    blob.write_bytes(b"x")
    with pytest.raises(agenttape.CassetteError, match=r"line \d+: the blob .* is damaged"):
        agenttape.load(path)
    edit(path, blob.name, "../../secret")
    with pytest.raises(agenttape.CassetteError, match="SHA-256"):
        agenttape.load(path)
    assert through(path, b"small") == b"small"
    assert not blob.parent.exists()


def test_urllibs_error_keeps_its_reply(path, provider):
    @agenttape.tool
    def fetch():
        return urllib.request.urlopen(f"{provider.root}/nowhere", b"{}")

    def run():
        with pytest.raises(urllib.error.HTTPError) as caught:
            fetch()
        return str(caught.value), caught.value.code, caught.value.read()

    assert record(path, run) == replay(path, run)
    assert provider.hits == 1


def test_an_edited_message_reaches_the_program(path):
    error = through(path, OSError(5, "Broken"))
    edit(path, '"[Errno 5] Broken"', "Edited")
    with agenttape.use_cassette(path), pytest.raises(type(error), match=r"^Edited"):
        agenttape.tool(lambda: None, name="give")()
