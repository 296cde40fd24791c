"""Which tests have a cassette, and where it lives."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Any

import pytest

_LONGEST = 100


def has_tape(item: pytest.Item) -> bool:
    """Whether a test has the marker or the fixture. One that can take no fixtures has no tape."""
    names = getattr(item, "fixturenames", None)
    return names is not None and ("_agenttape" in names or item.get_closest_marker("agenttape") is not None)


def marker_arguments(item: pytest.Item) -> dict[str, Any]:
    """The arguments of the test's markers. The nearest wins."""
    arguments: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("agenttape"))):
        if len(marker.args) > 1:
            raise TypeError("@pytest.mark.agenttape takes one positional argument, the path")
        arguments |= dict(zip(["path"], marker.args, strict=False)) | dict(marker.kwargs)
    return arguments


def as_argument(item: pytest.Item) -> str:
    """The test, as one would name it to pytest in the folder where this run was started."""
    folder = item.config.invocation_params.dir
    file = item.path.relative_to(folder) if item.path.is_relative_to(folder) else item.path
    return "::".join([file.as_posix(), *item.nodeid.split("::", 1)[1:]])


def module_folder(module: Path) -> Path:
    return module.parent / "cassettes" / module.stem


def cassette_for(item: pytest.Item) -> Path:
    if (given := marker_arguments(item).get("path")) is not None:
        return Path(item.path.parent / given)
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return module_folder(item.path) / f"{file_name('.'.join([*classes, item.name]))}.yaml"


def file_name(test: str) -> str:
    """Valid on every file system, and distinct for distinct tests, also where case is not told apart."""
    _, bracket, parameters = test.partition("[")
    safe = re.sub(r"[^A-Za-z0-9_.\[\]=+,-]", "_", test)[:_LONGEST]
    if safe == test and parameters == parameters.lower() and (bracket or not test.endswith(".new")):
        return test
    return f"{safe}-{hashlib.sha256(test.encode('utf-8', 'surrogatepass')).hexdigest()[:8]}"
