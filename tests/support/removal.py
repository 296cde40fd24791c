"""Takes a declared name out of an installed framework for the length of a block, as a new release might."""

import contextlib
import importlib
import inspect
import sys
import types
from unittest import mock

from agenttape.adapter.targets import Target
from agenttape.conformance.agent_runs import _take_hooks_down

TABLES = ("__dataclass_fields__", "__pydantic_fields__", "__private_attributes__")


def applicable(seams):
    """The targets that these seams declare for this installation."""
    return sorted({each.target for each in seams.declared if each.when is None or each.when()})


@contextlib.contextmanager
def removed(text):
    _take_hooks_down()  # Names are checked as the hooks go in, and a job of an earlier test may be keeping them in.
    target = Target.parse(text)
    owner, name = importlib.import_module(target.module), target.name
    for part in target.path[:-1]:
        owner = getattr(owner, part)
    with contextlib.ExitStack() as stack:
        for holder in owner.__mro__[:-1] if isinstance(owner, type) else [owner]:
            _remove(stack, holder, name)
        yield


@contextlib.contextmanager
def moved(module):
    """The module can no longer be imported."""
    _take_hooks_down()
    with mock.patch.dict(sys.modules, {module: None}):
        yield


def _remove(stack, holder, name):
    is_class = isinstance(holder, type)
    put, delete = (type.__setattr__, type.__delattr__) if is_class else (setattr, delattr)
    if name in vars(holder):
        stack.callback(put, holder, name, vars(holder)[name])
        delete(holder, name)
    if isinstance(holder, types.ModuleType):
        if "__getattr__" in vars(holder):
            _remove(stack, holder, "__getattr__")
        return
    for table in TABLES:
        if name in (fields := vars(holder).get(table) or {}):
            stack.callback(put, holder, table, fields)
            put(holder, table, {key: value for key, value in fields.items() if key != name})
    for function in vars(holder).values() if is_class else [holder]:
        if inspect.isfunction(function):
            function = inspect.unwrap(function)
            if isinstance(function, types.FunctionType):
                stack.callback(setattr, function, "__code__", function.__code__)
                function.__code__ = _renamed(function.__code__, name)


def _renamed(value, name):
    if isinstance(value, types.CodeType):
        parts = ("co_names", "co_varnames", "co_freevars", "co_cellvars", "co_consts")
        return value.replace(**{part: _renamed(getattr(value, part), name) for part in parts})
    if type(value) is tuple:
        return tuple(_renamed(item, name) for item in value)
    return f"{name}_renamed" if type(value) is str and value == name else value
