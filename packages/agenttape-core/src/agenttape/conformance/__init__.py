"""The tests that every adapter must pass. docs/adapters.md shows how to subclass them. Needs pytest."""

import pytest

_WITH_ASSERTIONS = ("agent_runs", "failing_closed", "methods", "stage", "suite", "tool_suite")
pytest.register_assert_rewrite(*(f"agenttape.conformance.{module}" for module in _WITH_ASSERTIONS))

from agenttape.conformance.suite import AdapterSuite  # noqa: E402
from agenttape.conformance.tool_suite import ToolAdapterSuite  # noqa: E402

__all__ = ["AdapterSuite", "ToolAdapterSuite"]
