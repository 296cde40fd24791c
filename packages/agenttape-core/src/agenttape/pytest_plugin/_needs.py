"""Stops a pytest that is too old for the plugin. Standing down instead would let marked tests run for real."""

import inspect

import pytest

if not hasattr(pytest, "StashKey") or "wrapper" not in inspect.signature(pytest.hookimpl).parameters:
    raise pytest.UsageError(
        "AgentTape's plugin needs pytest 8 or later, or 7.4 with a current pluggy. "
        "Upgrade, or leave the plugin out with -p no:agenttape."
    )
