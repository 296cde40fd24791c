"""pandas' tables, indexes and scalars. A table is stored row by row, with its dtypes beside it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from agenttape.cassette.stored import USE_A_CODEC, BadValue, Codec
from agenttape.cassette.text import PLACEHOLDER

Extras = dict[str, Any]


def _pandas() -> Any:
    return importlib.import_module("pandas")


def _dump_dtype(dtype: Any) -> Any:
    pandas = _pandas()
    if isinstance(dtype, pandas.CategoricalDtype):
        return {"categories": dtype.categories, "ordered": dtype.ordered}
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return {"unit": dtype.unit, "zone": dtype.tz}
    return str(dtype)


def _load_dtype(stored: Any) -> Any:
    pandas = _pandas()
    if not isinstance(stored, dict):
        return pandas.api.types.pandas_dtype(str(stored))
    if "categories" in stored:
        return pandas.CategoricalDtype(stored["categories"], stored["ordered"])
    return pandas.DatetimeTZDtype(stored["unit"], stored["zone"])


def _dump_cells(column: Any) -> list[Any]:
    """The cells of a series or an index, as plain as their dtype allows. A missing one is None."""
    cells = column.tolist()
    if column.dtype == object:
        return list(cells)
    as_text = column.dtype.kind in "Mm" or isinstance(column.dtype, _pandas().PeriodDtype)
    plain: list[Any] = []
    for cell, missing in zip(cells, column.isna(), strict=True):
        plain.append(None if missing else str(cell) if as_text else cell)
    return plain


def _load_cells(cells: list[Any], stored_dtype: Any) -> Any:
    pandas, dtype = _pandas(), _load_dtype(stored_dtype)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        cells = [None if cell is None else _in_zone(pandas.Timestamp(cell), dtype.tz) for cell in cells]
    redacted = any(isinstance(cell, str) and PLACEHOLDER.search(cell) for cell in cells)
    if redacted and not isinstance(dtype, pandas.StringDtype):
        dtype = object  # A placeholder stands where a number or a category was.
    return pandas.Series(cells, dtype=dtype)


def _in_zone(stamp: Any, zone: Any) -> Any:
    return stamp.tz_localize(zone) if stamp.tzinfo is None else stamp.tz_convert(zone)


def _dump_index(index: Any) -> tuple[Any, Extras]:
    pandas = _pandas()
    if isinstance(index, pandas.MultiIndex):
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        return {"levels": levels}, {}
    if isinstance(index, pandas.RangeIndex):
        return range(index.start, index.stop, index.step), _label(index)
    freq = index.freqstr if index.dtype.kind in "Mm" and hasattr(index, "freqstr") else None
    return _dump_cells(index), {"dtype": _dump_dtype(index.dtype), "freq": freq, **_label(index)}


def _load_index(value: Any, extras: Extras) -> Any:
    pandas = _pandas()
    if isinstance(value, dict):
        return pandas.MultiIndex.from_arrays(value["levels"])
    if isinstance(value, range):
        return pandas.RangeIndex(value.start, value.stop, value.step, name=extras.get("label"))
    cells = _load_cells(value, extras["dtype"])
    index = pandas.Index(cells, dtype=cells.dtype, name=extras.get("label"), tupleize_cols=False)
    return type(index)(index, freq=extras["freq"]) if "freq" in extras else index


def _label(value: Any) -> Extras:
    return {"label": value.name}


def _unless_default(index: Any) -> Any:
    counts = isinstance(index, _pandas().RangeIndex) and (index.start, index.step) == (0, 1)
    return None if counts and index.name is None else index


def _are_names(index: Any) -> bool:
    """Whether an index's labels can be the keys of a mapping."""
    return len(index) > 0 and index.is_unique and all(type(label) is str for label in index)


def _dump_series(series: Any) -> tuple[Any, Extras]:
    cells: Any = _dump_cells(series)
    if _are_names(series.index):
        cells = dict(zip(series.index, cells, strict=True))
    elif type(series.name) is str:
        cells = [{series.name: cells}]  # Under its name, a column of secrets is redacted.
    extras = {"dtype": _dump_dtype(series.dtype), "index": _unless_default(series.index)}
    return cells, {**extras, **_label(series), "attrs": series.attrs}


def _load_series(cells: Any, extras: Extras) -> Any:
    if isinstance(cells, dict):
        cells = list(cells.values())
    elif type(extras.get("label")) is str:
        (cells,) = cells[0].values()
    series = _load_cells(cells, extras["dtype"])
    if "index" in extras:
        series.index = extras["index"]
    series.name, series.attrs = extras.get("label"), extras.get("attrs", {})
    return series


def _dump_frame(frame: Any) -> tuple[Any, Extras]:
    columns = [_dump_cells(column) for _, column in frame.items()]
    rows: list[Any] = [[cells[number] for cells in columns] for number in range(len(frame))]
    if _are_names(frame.columns):
        names = list(frame.columns)
        rows = [dict(zip(names, row, strict=True)) for row in rows]
    return rows, {
        "columns": frame.columns,
        "dtypes": [_dump_dtype(dtype) for dtype in frame.dtypes],
        "index": _unless_default(frame.index),
        "attrs": frame.attrs,
    }


def _load_frame(rows: list[Any], extras: Extras) -> Any:
    pandas, names = _pandas(), list(extras["columns"])
    for number, row in enumerate(rows):
        if len(row) != len(names) or (isinstance(row, dict) and set(row) != set(names)):
            raise BadValue(f"row {number + 1} of this DataFrame does not have the columns {names}")
    rows = [[row[name] for name in names] if isinstance(row, dict) else row for row in rows]
    columns = {
        number: _load_cells([row[number] for row in rows], dtype)
        for number, dtype in enumerate(extras.get("dtypes", ()))
    }
    frame = pandas.DataFrame(columns, index=pandas.RangeIndex(len(rows)))
    frame.columns, frame.attrs = extras["columns"], extras.get("attrs", {})
    if "index" in extras:
        frame.index = extras["index"]
    return frame


def _dump_array(array: Any) -> tuple[Any, Extras]:
    series = _pandas().Series(array, dtype=object if str(array.dtype) == "object" else None)
    return _dump_cells(series), {"dtype": _dump_dtype(series.dtype)}


def _load_timestamp(text: str, extras: Extras) -> Any:
    stamp = _pandas().Timestamp(text)
    if "zone" in extras:
        stamp = _in_zone(stamp, extras["zone"])
    return stamp.as_unit(extras["unit"]) if "unit" in extras else stamp


def _load_timedelta(text: str, extras: Extras) -> Any:
    span = _pandas().Timedelta(text)
    return span.as_unit(extras["unit"]) if "unit" in extras else span


def _checked(
    tag: str, dump: Callable[[Any], tuple[Any, Extras]], load: Callable[[Any, Extras], Any]
) -> Codec:
    """A codec that refuses what would come back changed, as a column of another library's dtype may."""

    def checked_dump(value: Any) -> tuple[Any, Extras]:
        data, extras = dump(value)
        again = load(data, {key: item for key, item in extras.items() if item is not None})
        if type(again) is not type(value) or not value.equals(again):
            raise BadValue(f"this {type(value).__name__} would not come back the same: {USE_A_CODEC}")
        return data, extras

    return Codec(tag, checked_dump, load)


def _constant(name: str) -> Codec:
    return Codec(f"pandas.{name}", lambda _: (None, {}), lambda *_: getattr(_pandas(), name))


CODECS = {
    ("pandas", "DataFrame"): _checked("pandas.DataFrame", _dump_frame, _load_frame),
    ("pandas", "Series"): _checked("pandas.Series", _dump_series, _load_series),
    ("pandas", "Index"): _checked("pandas.Index", _dump_index, _load_index),
    ("pandas", "ExtensionArray"): _checked(
        "pandas.array", _dump_array, lambda cells, extras: _load_cells(cells, extras["dtype"]).array
    ),
    ("pandas", "ExtensionDtype"): Codec(
        "pandas.dtype", lambda dtype: (_dump_dtype(dtype), {}), lambda stored, _: _load_dtype(stored)
    ),
    ("pandas", "Timestamp"): Codec(
        "pandas.Timestamp", lambda v: (v.isoformat(), {"unit": v.unit, "zone": v.tz}), _load_timestamp
    ),
    ("pandas", "Timedelta"): Codec("pandas.Timedelta", lambda v: (str(v), {"unit": v.unit}), _load_timedelta),
    ("pandas", "Period"): Codec(
        "pandas.Period",
        lambda v: (str(v), {"freq": v.freqstr}),
        lambda text, extras: _pandas().Period(text, extras["freq"]),
    ),
    ("pandas", "Interval"): Codec(
        "pandas.Interval",
        lambda v: ([v.left, v.right], {"closed": v.closed}),
        lambda ends, extras: _pandas().Interval(*ends, closed=extras["closed"]),
    ),
    ("pandas", "NaTType"): _constant("NaT"),
    ("pandas", "NAType"): _constant("NA"),
}
