"""The types of libraries that tools commonly return come back equal, and print as they did."""

import argparse
import array
import collections
import contextlib
import datetime as dt
import io
import ipaddress
import json
import re
import sqlite3
import subprocess
import sys
import types
import zoneinfo

import pydantic
import pydantic.v1
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agenttape
from agenttape.cassette.values import decode, encode, encode_outcome
from agenttape.storage import json_reader, yaml_reader, yaml_writer
from tests.core.model import edit, record, replay
from tests.core.test_values import Colour, Label, Line, Point, through

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
sqlalchemy = pytest.importorskip("sqlalchemy")
tz = pytest.importorskip("dateutil.tz")

PARIS = zoneinfo.ZoneInfo("Europe/Paris")


class OldAddress(pydantic.v1.BaseModel):
    site: pydantic.v1.AnyUrl


class OldOrder(pydantic.v1.BaseModel, extra="allow"):
    address: OldAddress
    note: str = "none"
    _seen: int = pydantic.v1.PrivateAttr(0)


class Report(pydantic.BaseModel):
    title: str
    _table = pydantic.PrivateAttr(None)


def sqlite_row(query):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute(query).fetchone()


def sqlalchemy_row(query):
    engine = sqlalchemy.create_engine("sqlite://")
    with engine.connect() as connection:
        row = connection.execute(sqlalchemy.text(query)).one()
    engine.dispose()
    return row


def every_dtype():
    return pd.DataFrame(
        {
            "int": [1, 2],
            "small": np.array([0.1, np.nan], "float32"),
            "text": ["a", None],
            "string": pd.array(["a", None], "string"),
            "nullable": pd.array([2**60 + 1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "mixed": [{"a": (1,)}, np.nan],
            "size": pd.Categorical(["s", None], ["s", "m"], ordered=True),
            "band": pd.cut([1, 5], 2),
            "day": pd.to_datetime(["2026-01-01 00:00:00.000000001", None]),
            "zoned": pd.date_range("2026-10-25 00:30", periods=2, freq="h", tz="UTC").tz_convert(PARIS),
            "span": pd.to_timedelta(["-1 days 2s", None]),
            "month": pd.period_range("2026-01", periods=2, freq="M"),
        }
    )


def assert_same(after, before):
    assert type(after) is type(before)
    if isinstance(before, pd.DataFrame):
        pd.testing.assert_frame_equal(after, before, check_exact=True)
    elif isinstance(before, pd.Series):
        pd.testing.assert_series_equal(after, before, check_exact=True)
    elif isinstance(before, pd.Index | pd.api.extensions.ExtensionArray):
        assert after.equals(before)
    elif isinstance(before, np.ndarray):
        assert (after.dtype, after.tolist()) == (before.dtype, before.tolist())
    elif isinstance(before, subprocess.CompletedProcess):
        assert vars(after) == vars(before)
    elif not isinstance(before, type({}.values())):
        assert after is before or after == before
    if not isinstance(before, sqlite3.Row):  # Its text is its address.
        assert (str(after), repr(after)) == (str(before), repr(before))


SALES = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "year": [1, 1, 2], "sold": [1.5, 2.0, 3.0]})
VALUES = [
    OldOrder(address={"site": "https://example.com/a"}, gift=True),
    *(every_dtype(), every_dtype().iloc[:0], every_dtype().dtypes, every_dtype().iloc[0], pd.DataFrame()),
    *(
        SALES.describe(),
        SALES.groupby(["city", "year"]).sum(),
        SALES.city.value_counts(),
        SALES.T,
        SALES.sold,
    ),
    *(SALES.pivot_table(index="city", columns="year"), SALES[SALES.year > 1], SALES[["city", "city"]]),
    *(SALES.city.unique(), SALES.columns, SALES.index, SALES.to_numpy(), pd.Categorical(["a"])),
    *(pd.Series([1], name=0), pd.Series([], dtype=object), pd.Series(1, pd.date_range("2026", periods=2))),
    *(pd.Timestamp("2026-01-02"), pd.Timestamp(1), pd.Timestamp("2026-07-01 12:00", tz=PARIS)),
    *(
        pd.Timestamp("2026-01-02T03:00+02:00"),
        pd.Timestamp(0, tz="UTC"),
        pd.Timedelta("1h"),
        pd.Timedelta(-1),
    ),
    *(
        pd.NaT,
        pd.NA,
        pd.Period("2026Q1"),
        pd.Interval(0, 1),
        pd.Int64Dtype(),
        pd.Index([(1, 2), "a"], dtype=object),
    ),
    *(np.str_(""), np.str_("é"), np.bytes_(b""), np.array(["a", "bc"]), np.array([], "U1"), np.array("a")),
    *(np.array([(1, "a")], [("n", "i4"), ("s", "U2")]), np.zeros((0, 2)), np.dtype("int8"), np.True_),
    np.ma.array([1, 2], mask=[0, 1]),
    *(sqlite_row('SELECT 1 AS id, x\'00\' AS "a ""b"'), sqlite_row("SELECT 1 AS a, 2 AS a")),
    *(sqlalchemy_row("SELECT 1 AS id, 'a' AS name"), sqlalchemy_row("SELECT 1 AS id")._mapping),
    subprocess.CompletedProcess(["ls"], 1, "a\nb\n", b""),
    *(
        {"a": 1}.keys(),
        {"a": 1}.values(),
        {"a": [1]}.items(),
        types.MappingProxyType({"a": 1}),
        slice(1, None),
    ),
    *(
        collections.UserDict(a=1),
        collections.UserList([1]),
        collections.UserString("a"),
        array.array("i", [1]),
    ),
    *(collections.ChainMap({"a": 1}, {}), argparse.Namespace(a=1), re.compile("a+", re.I), dt.UTC, PARIS),
    *(ipaddress.ip_network("10.0.0.0/8"), ipaddress.ip_interface("10.0.0.1/8")),
    *(
        dt.time(1, tzinfo=PARIS),
        dt.datetime(2026, 3, 29, 2, 30, tzinfo=PARIS),
        dt.datetime(2026, 1, 1, fold=1),
    ),
    dt.datetime(2026, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=-5), "EST")),
    *(
        dt.datetime(2026, 1, 1, tzinfo=zone)
        for zone in (tz.tzutc(), tz.tzoffset(None, 60), tz.gettz("Asia/Tokyo"))
    ),
    pydantic.TypeAdapter(dt.datetime).validate_python("2026-01-01T00:00:00+01:00"),
]


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_results_come_back_the_same(path, suffix):
    for before, after in zip(VALUES, through(path.with_suffix(suffix), VALUES), strict=True):
        assert_same(after, before)


def test_a_stream_in_memory_keeps_its_place(path):
    stream = io.BytesIO(b"abc")
    stream.read(1)
    assert through(path, stream).read() == b"bc"


def test_arguments_are_compared(path):
    use = agenttape.tool(lambda value: "ok", name="use")
    row = sqlite_row("SELECT 1 AS a, 2 AS b")
    record(path, lambda: use([VALUES, SALES, row]))
    assert replay(path, lambda: use([VALUES, SALES.copy(), row])) == "ok"
    for table, other in [
        (SALES.replace(1.5, 1.6), row),
        (SALES.astype({"year": "int8"}), row),
        (SALES[["year", "city", "sold"]], row),
        (SALES, sqlite_row("SELECT 2 AS b, 1 AS a")),
    ]:
        with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path):
            use([VALUES, table, other])


def test_an_argument_keeps_the_form_that_format_1_gave_it():
    report = Report(title="a")
    report._table = SALES
    assert encode([report, np.str_("a"), dt.datetime(2026, 1, 1, tzinfo=tz.tzutc())]) == [
        {"$type": "pydantic", "class": f"{__name__}:Report", "value": {"title": "a"}},
        {"$type": "numpy", "class": "numpy:str_", "value": "YQAAAA==", "dtype": "<U1"},
        {"$type": "datetime", "value": "2026-01-01T00:00:00+00:00"},
    ]
    assert_same(decode(encode_outcome(report))._table, SALES)
    assert_same(decode(encode(np.str_(""))), np.str_(""))


def test_a_table_reads_as_rows_and_can_be_edited(path):
    through(path, SALES)
    edit(path, "- {city: Rome, year: 1, sold: 2.0}", "- {city: Bern, year: 7, sold: null}")
    give = agenttape.tool(lambda: None, name="give")
    assert replay(path, give).to_csv(index=False).splitlines()[2] == "Bern,7,"
    edit(path, "city: Bern", "town: Bern")
    with pytest.raises(agenttape.CassetteError, match=r"line \d+: .*row 2 .* does not have the columns"):
        replay(path, give)


def test_a_column_of_secrets_is_redacted(path):
    users = pd.DataFrame({"user": ["ann"], "password": ["hunter2-hunter2"]})
    row = sqlite_row("SELECT 'swordfish-77' AS password")
    column = pd.Series(["open-sesame-9"], name="password")
    back = through(path, [users, row, column, np.array(["sk-proj-" + "aB3" * 16])])
    assert not re.search("hunter2|swordfish|sesame|aB3", path.read_text())
    assert back[0].user[0] == "ann"
    for hidden in (back[0].password[0], back[1]["password"], back[2][0], back[3][0]):
        assert hidden.startswith("<redacted:")


def test_rows_whose_class_each_call_makes_anew(path):
    path.write_text(
        "agenttape: 1\nevents:\n- {kind: tool, name: f, request: {}, response: {result: "
        "{$type: namedtuple, class: 'pandas.core.frame:Pandas', value: {Index: 0, town: Oslo}}}}"
    )
    assert repr(replay(path, agenttape.tool(lambda: None, name="f"))) == "Pandas(Index=0, town='Oslo')"


def test_a_library_is_imported_only_to_build_its_value(path):
    through(path, SALES)
    program = f"""
import sys, agenttape
with agenttape.use_cassette({str(path)!r}):
    assert not {{"pandas", "numpy", "sqlalchemy", "sqlite3", "pydantic.v1", "dateutil"}} & set(sys.modules)
    print(agenttape.tool(lambda: None, name="give")())
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout == f"{SALES}\n", ran.stderr


zones = st.sampled_from([None, dt.UTC, PARIS, tz.tzutc(), tz.tzoffset("X", -3600)])
moments = st.datetimes(dt.datetime(1980, 1, 1), dt.datetime(2030, 1, 1), timezones=zones)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)


def column(size):
    def of(cells, dtype):
        return st.lists(cells, min_size=size, max_size=size).map(lambda items: pd.Series(items, dtype=dtype))

    return st.one_of(
        of(st.integers(-(2**63), 2**63 - 1), "int64"),
        of(st.floats(), "float64"),
        of(st.none() | st.integers(0, 255), "UInt8"),
        of(st.none() | st.text(max_size=4), "string"),
        of(st.none() | st.sampled_from(["a", "no", "$type"]), "category"),
        of(st.none() | st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2200, 1, 1)), "datetime64[ns]"),
        of(st.none() | st.timedeltas(dt.timedelta(-999), dt.timedelta(999)), "timedelta64[us]"),
        of(scalars, object),
    )


labels = st.text(max_size=3) | st.integers(0, 3) | st.just("$type")
frames = st.integers(0, 3).flatmap(lambda size: st.dictionaries(labels, column(size), max_size=3))
leaves = st.one_of(
    scalars,
    moments,
    st.times(timezones=zones),
    st.text(max_size=3).map(np.str_),
    st.text(max_size=3).map(Label),
    st.sampled_from(Colour),
    frames.map(pd.DataFrame),
    column(2),
    column(2).map(pd.Index),
)
nested = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.lists(inner, max_size=2),
        st.builds(Point, inner, inner),
        st.builds(Line, inner),
        st.dictionaries(labels, inner, max_size=2).map(collections.OrderedDict),
    ),
    max_leaves=3,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(leaves, nested)
def test_whatever_is_kept_survives_yaml_and_json(leaf, tree):
    document = {"value": encode_outcome([leaf, tree])}
    for read in (yaml_reader.parse(yaml_writer.dumps(document)), json_reader.parse(json.dumps(document))):
        leaf_again, tree_again = decode(read.data["value"])
        assert_same(leaf_again, leaf)
        assert (repr(tree_again), encode(tree_again)) == (repr(tree), encode(tree))
