"""No modules import each other in a circle, even inside a function or for type checking alone."""

import grimp

PACKAGES = ("agenttape", "agenttape_langchain", "agenttape_llamaindex", "agenttape_openai_agents")


def circles(graph):
    """Returns a shortest circle through each import that lies on one."""
    found = {}
    for module in sorted(graph.modules):
        for imported in sorted(graph.find_modules_directly_imported_by(module)):
            if chain := graph.find_shortest_chain(imported, module):
                found.setdefault(frozenset(chain), " -> ".join([module, *chain]))
    return list(found.values())


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=False, cache_dir=None)
    assert circles(graph) == []


def test_a_circle_is_reported():
    graph = grimp.ImportGraph()
    for importer, imported in ("ab", "bc", "ca", "cd"):
        graph.add_import(importer=importer, imported=imported)
    assert circles(graph) == ["a -> b -> c -> a"]
