"""Putting the page together from its HTML, CSS and script, and the data."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template

from agenttape.cassette.run import Cassette
from agenttape.cassette.text import map_text
from agenttape.drift import Diff
from agenttape.text import printable
from agenttape.viewer.data import page_data

SIGNATURE = '<meta name="generator" content="AgentTape">'
_SCRIPTS = (
    "text",
    "runs",
    "calls",
    "timeline",
    "conversation",
    "diff",
    "list",
    "place",
    "header",
    "moves",
    "keys",
    "main",
)
"""The files of the page's script. Each may use those before it while it loads."""


def page(cassettes: list[Cassette], diff: Diff | None = None) -> str:
    data = page_data(cassettes, diff)
    style, script = _asset("viewer.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    safe = map_text(data, lambda text: printable(text.replace("\r\n", "\n"), lines=True))
    return Template(_asset("viewer.html")).substitute(
        signature=SIGNATURE,
        title=html.escape(printable(" and ".join(run["name"] for run in data["runs"]))),
        # Nothing is fetched, and only this script runs, whatever the data holds.
        policy=f"default-src 'none'; style-src {_allow(style)}; script-src {_allow(script)}; base-uri 'none'",
        style=style,
        script=script,
        data=json.dumps(safe, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return files("agenttape.viewer").joinpath("static", name).read_text("utf-8")


def _allow(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
