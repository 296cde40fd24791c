"""The parts of a request that format 2 added show in a diff, and in a transcript."""

import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main

_CALLS = {
    "llm": ("small", "messages: [{role: user, content: Hi}]", "{content: Hello}"),
    "embedding": ("small", "texts: [Hi]", "{vectors: [[0.5]]}"),
    "retrieval": ("docs", "query: Hi", "{documents: []}"),
    "tool": ("charge", "arguments: {cents: 5}", "{result: 1}"),
    "http": ("GET example.com", "method: GET, url: 'https://example.com/'", "{status: 200}"),
}
_CASES = [
    ("llm", "settings: {deployment: %s}", "settings.deployment"),
    ("llm", "headers: {x-tenant: %s}", "headers"),
    ("llm", "shape: {arguments: %s}", "shape.arguments"),
    ("embedding", "settings: {deployment: %s}", "settings.deployment"),
    ("retrieval", "settings: {index: %s}", "settings.index"),
    ("tool", "class: %s", "class"),
    ("http", "headers: {x-tenant: %s}", "headers"),
]


def typed(path, kind, *extras, format=2):
    name, request, response = _CALLS[kind]
    lines = [f"agenttape: {format}", "events:"]
    for extra in extras:
        fields = ", ".join(filter(None, [extra, request]))
        lines.append(f"  - {{kind: {kind}, name: {name}, request: {{{fields}}}, response: {response}}}")
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(("kind", "extra", "where"), _CASES)
def test_a_change_is_reported_once_and_breaks_nothing(tmp_path, kind, extra, where):
    old, new = (
        typed(tmp_path / "a.yaml", kind, extra % "big"),
        typed(tmp_path / "b.yaml", kind, extra % "tiny"),
    )
    [change] = agenttape.diff(old, new)
    assert (change.severity, change.old, change.new) == ("compatible", "big", "tiny")
    assert change.path.startswith(where)


@pytest.mark.parametrize(("kind", "extra"), [case[:2] for case in _CASES])
def test_what_format_1_never_stored_is_no_change(tmp_path, kind, extra):
    old, new = typed(tmp_path / "a.yaml", kind, "", format=1), typed(tmp_path / "b.yaml", kind, extra % "big")
    assert list(agenttape.diff(old, new)) == list(agenttape.diff(new, old)) == []


def test_show_gives_a_models_settings_where_they_change(path):
    typed(path, "llm", *(f"settings: {{deployment: {name}}}" for name in ("big", "big", "tiny")))
    lines = CliRunner().invoke(main, ["show", str(path)]).output.splitlines()
    shown = [line.split(None, 1)[1] for line in lines if line.startswith("  settings")]
    assert shown == ['{"deployment": "big"}', '{"deployment": "tiny"}']
