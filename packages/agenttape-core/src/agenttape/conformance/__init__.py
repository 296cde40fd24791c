"""The tests that every adapter must pass. Subclass `AdapterSuite`; docs/adapters.md shows how. Needs pytest."""

import pytest

pytest.register_assert_rewrite("agenttape.conformance.suite", "agenttape.conformance.stage")

from agenttape.conformance.suite import AdapterSuite  # noqa: E402

__all__ = ["AdapterSuite"]
