"""A digest of a function's code that is the same under any version of Python, and however the file is laid out."""

from __future__ import annotations

import ast
import functools
import linecache
import site
import sysconfig
from collections.abc import Iterator
from types import CodeType
from typing import Any

from agenttape._own_io import own_io
from agenttape.cassette.text import digest

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_NOT_BEHAVIOUR = frozenset({"annotation", "returns", "type_comment", "type_params", "decorator_list", "kind"})


def code_digest(code: CodeType) -> str | None:
    """Returns None for a library's function, which may change with each release, and where there is no source."""
    return _digest_in(code.co_filename, code)


@functools.lru_cache(maxsize=512)
@own_io()
def _digest_in(file: str, code: CodeType) -> str | None:
    """The file is a part of the cache's key, since code objects of two files may be equal."""
    if file.startswith(("<", *_library_folders())):
        return None
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return None
    # Several lambdas may begin on one line, and they then count together.
    found = [node for node in ast.walk(tree) if isinstance(node, _Function) and _defines(node, code)]
    return digest(" ".join(_words(found)), 4).hex() if found else None


@functools.cache
def _library_folders() -> tuple[str, ...]:
    return (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def _defines(node: _Function, code: CodeType) -> bool:
    first = [*getattr(node, "decorator_list", ()), node][0]
    return getattr(node, "name", "<lambda>") == code.co_name and first.lineno == code.co_firstlineno


def _words(value: Any) -> Iterator[str]:
    """A syntax tree without its docstrings, its types, and the empty fields that new versions of Python add."""
    if isinstance(value, list):
        for item in value:
            if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)):
                yield from _words(item)
    elif isinstance(value, ast.AST):
        yield f"{type(value).__name__}("
        for name, field in ast.iter_fields(value):
            if name not in _NOT_BEHAVIOUR and field not in (None, []):
                yield f"{name}="
                yield from _words(field)
        yield ")"
    else:
        yield ascii(value)
