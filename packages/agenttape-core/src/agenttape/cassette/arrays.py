"""NumPy's arrays and scalars: numbers packed exactly, and text, objects and records as lists."""

from __future__ import annotations

import importlib
from typing import Any

from agenttape.cassette import scalars
from agenttape.cassette.stored import BadValue, Codec, Parts


def is_packable(value: Any) -> bool:
    return type(value).__module__ == "numpy" and hasattr(value, "tobytes") and value.dtype.kind in "biufcSUMm"


def is_text(value: Any) -> bool:
    """Whether a value is NumPy's text, which a reader and the redactor must be able to see."""
    return is_packable(value) and value.dtype.kind in "SU" and type(value).__name__ != "matrix"


def pack(value: Any) -> Parts:
    extras = {"dtype": value.dtype.str, "shape": [*value.shape]}
    return Parts("numpy", scalars.to_base64(value.tobytes()), extras)


def unpack(cls: type, text: str, extras: dict[str, Any]) -> Any:
    numpy = _numpy()
    dtype = numpy.dtype(extras["dtype"])
    if not dtype.itemsize:  # Empty text, which no buffer can hold.
        return dtype.type()
    array = numpy.frombuffer(scalars.from_base64(text), dtype).reshape(extras.get("shape", ())).copy()
    if cls is numpy.matrix:
        return array.view(cls)
    return array if cls is numpy.ndarray else array[()]


def _dump_array(array: Any) -> tuple[Any, dict[str, Any]]:
    if array.dtype.names:
        cells = [dict(zip(array.dtype.names, record, strict=True)) for record in array.ravel().tolist()]
    else:
        cells = array.ravel().tolist()
    shape = None if array.ndim == 1 else list(array.shape) or "scalar"
    return cells, {"dtype": _dump_dtype(array.dtype), "shape": shape}


def _load_array(cells: list[Any], extras: dict[str, Any]) -> Any:
    numpy = _numpy()
    dtype = _load_dtype(extras["dtype"])
    if dtype.kind in "SU":  # A placeholder or an edit may be longer than the text that was recorded.
        dtype = numpy.promote_types(dtype, numpy.array(cells, dtype.kind).dtype)
    array = numpy.empty(len(cells), dtype)
    for index, cell in enumerate(cells):
        array[index] = tuple(cell[name] for name in dtype.names) if dtype.names else cell
    shape = extras.get("shape", -1)
    return array.reshape(() if shape == "scalar" else shape)


def _dump_masked(array: Any) -> tuple[Any, dict[str, Any]]:
    return array.data, {"mask": [array.mask], "fill": [array.fill_value]}


def _load_masked(data: Any, extras: dict[str, Any]) -> Any:
    return importlib.import_module("numpy.ma").array(
        data, mask=extras["mask"][0], fill_value=extras["fill"][0]
    )


def _dump_dtype(dtype: Any) -> Any:
    if dtype.kind == "T":
        return "T"
    if dtype.names:
        return [[name, _dump_dtype(dtype[name])] for name in dtype.names]
    if dtype.kind == "V":
        raise BadValue(f"an array of the dtype {dtype} cannot be kept")
    return dtype.str


def _load_dtype(stored: Any) -> Any:
    if isinstance(stored, list):
        return _numpy().dtype([(name, _load_dtype(inner)) for name, inner in stored])
    return _numpy().dtype(str(stored))


def _numpy() -> Any:
    return importlib.import_module("numpy")


CODECS = {
    ("numpy", "ndarray"): Codec("numpy.array", _dump_array, _load_array),
    ("numpy", "MaskedArray"): Codec("numpy.masked", _dump_masked, _load_masked),
    ("numpy", "str_"): Codec("numpy.str", lambda v: (str.__str__(v), {}), lambda v, _: _numpy().str_(str(v))),
    ("numpy", "bytes_"): Codec(
        "numpy.bytes", lambda v: (bytes(v), {}), lambda v, _: _numpy().bytes_(b"" + v)
    ),
    ("numpy", "dtype"): Codec("numpy.dtype", lambda v: (_dump_dtype(v), {}), lambda v, _: _load_dtype(v)),
}
