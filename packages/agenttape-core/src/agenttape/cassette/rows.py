"""Rows from a database, stored as mappings so that each value stands beside its column's name."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.stored import Codec


def _dump(names: Iterable[str], cells: Iterable[Any]) -> tuple[Any, dict[str, Any]]:
    columns = [str.__str__(name) for name in names]
    if len(set(columns)) == len(columns):
        return dict(zip(columns, cells, strict=True)), {"order": columns}
    return [{name: cell} for name, cell in zip(columns, cells, strict=True)], {}


def _split(row: Any) -> tuple[list[str], tuple[Any, ...]]:
    pairs = [pair for part in (row if isinstance(row, list) else [row]) for pair in part.items()]
    return [name for name, _ in pairs], tuple(cell for _, cell in pairs)


def _load_sqlite(row: Any, _: dict[str, Any]) -> Any:
    """A Row takes its names from a cursor, so an empty database in memory is asked for such columns."""
    sqlite3 = importlib.import_module("sqlite3")
    names, cells = _split(row)
    quoted = [name.replace('"', '""') for name in names]
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        cursor = database.execute("SELECT " + ", ".join(f'NULL AS "{name}"' for name in quoted))
        return sqlite3.Row(cursor, cells)


def _load_sqlalchemy(row: Any, _: dict[str, Any]) -> Any:
    names, cells = _split(row)
    return importlib.import_module("sqlalchemy").result_tuple(names)(cells)


CODECS = {
    ("sqlite3", "Row"): Codec("sqlite3.Row", lambda row: _dump(row.keys(), row), _load_sqlite),
    ("sqlalchemy", "Row"): Codec("sqlalchemy.Row", lambda row: _dump(row._fields, row), _load_sqlalchemy),
    ("sqlalchemy", "RowMapping"): Codec(
        "sqlalchemy.RowMapping",
        lambda row: _dump(row.keys(), row.values()),
        lambda row, extras: _load_sqlalchemy(row, extras)._mapping,
    ),
}
