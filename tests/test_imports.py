"""No modules import each other in a circle, even inside a function or for type checking alone."""

from pathlib import Path

import grimp
import pytest

SOURCES = sorted(Path(__file__).parent.parent.glob("packages/*/src/agenttape*"))


@pytest.fixture(scope="module")
def graph():
    """The imports of every package, installed or not."""
    with pytest.MonkeyPatch.context() as patch:
        for source in SOURCES:
            patch.syspath_prepend(source.parent)
        names = [source.name for source in SOURCES]
        return grimp.build_graph(*names, exclude_type_checking_imports=False, cache_dir=None)


def circles(graph):
    """Returns a shortest circle through each import that lies on one."""
    found = {}
    for module in sorted(graph.modules):
        for imported in sorted(graph.find_modules_directly_imported_by(module)):
            if chain := graph.find_shortest_chain(imported, module):
                found.setdefault(frozenset(chain), " -> ".join([module, *chain]))
    return list(found.values())


def test_no_modules_import_each_other_in_a_circle(graph):
    assert circles(graph) == []


def test_the_core_imports_no_adapter_and_no_adapter_imports_another(graph):
    """import-linter holds this too, but only for the packages that are installed."""
    for module in graph.modules:
        packages = {
            imported.partition(".")[0] for imported in graph.find_modules_directly_imported_by(module)
        }
        assert packages <= {"agenttape", module.partition(".")[0]}, module


def test_a_circle_is_reported():
    graph = grimp.ImportGraph()
    for importer, imported in ("ab", "bc", "ca", "cd"):
        graph.add_import(importer=importer, imported=imported)
    assert circles(graph) == ["a -> b -> c -> a"]
