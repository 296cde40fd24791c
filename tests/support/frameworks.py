"""The frameworks that are too heavy for the suite's environment. `.ci/frameworks` gives each one of its own."""

from importlib.util import find_spec

HEAVY = ("pydantic-ai", "crewai", "google-adk")
"""Each has packages/agenttape-NAME and docs/NAME.md, and a folder of tests that is spelt as its module is."""


def folder(name):
    return name.replace("-", "_")


def is_installed(name):
    return find_spec(f"agenttape_{folder(name)}") is not None
