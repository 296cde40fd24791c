"""The tests that every adapter must pass. Subclass `AdapterSuite`; docs/adapters.md shows how. Needs pytest."""

import pytest

pytest.register_assert_rewrite(
    *(f"agenttape.conformance.{module}" for module in ("suite", "failing_closed", "methods", "stage"))
)

from agenttape.conformance.suite import AdapterSuite  # noqa: E402

__all__ = ["AdapterSuite"]
