"""Finds the private names of other packages that an adapter's source uses without declaring them."""

import ast
import re
from pathlib import Path

PRIVATE = re.compile(r"_+[A-Za-z]\w*(?<!__)")
NAMED_TUPLE = {"_replace", "_asdict", "_fields", "_make"}


def undeclared(source, seams, allowed=()):
    """Lists "file:line name" for each private name that is not among the declared targets, nor `allowed`.

    `source` is a package, a folder or a file. A use is an attribute, an import, or a string that is just the name.
    An attribute that one of the source's classes defines is its own. Names are compared without their owners.
    """
    root = Path(source.__path__[0] if hasattr(source, "__path__") else source)
    files = [root] if root.is_file() else sorted(root.rglob("*.py"))
    assert files, f"{root} has no source"
    trees = {file: ast.parse(file.read_text()) for file in files}
    declared = {part for each in seams.declared for part in re.split("[.:]", each.target)}
    own = {name for tree in trees.values() for name in _defined(tree)}
    known = declared | NAMED_TUPLE | set(allowed)
    return sorted(
        {
            f"{file.relative_to(root.parent)}:{node.lineno} {name}"
            for file, tree in trees.items()
            for node in ast.walk(tree)
            for name in _used(node, own)
            if PRIVATE.fullmatch(name) and name not in known
        }
    )


def _defined(tree):
    """The names that class bodies define, and the attributes that are set on `self`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            if isinstance(node.value, ast.Name) and node.value.id == "self":
                yield node.attr
        elif isinstance(node, ast.ClassDef):
            for statement in node.body:
                if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
                    yield statement.name
                elif isinstance(statement, ast.Assign | ast.AnnAssign):
                    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                    yield from (target.id for target in targets if isinstance(target, ast.Name))


def _used(node, own):
    if isinstance(node, ast.Attribute):
        return [] if node.attr in own else [node.attr]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if isinstance(node, ast.Import | ast.ImportFrom):
        module = getattr(node, "module", None) or ""
        if not module.startswith("agenttape"):
            return [part for alias in node.names for part in f"{module}.{alias.name}".split(".")]
    return []
