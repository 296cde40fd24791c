"""Points ADK's Gemini client at the test's server, and keeps it from looking for a cloud project."""

import os

import pytest

from tests.google_adk import bodies

os.environ.update(
    GOOGLE_GEMINI_BASE_URL=os.environ["ANTHROPIC_BASE_URL"],  # A closed port.
    GOOGLE_GENAI_USE_ENTERPRISE="false",
    GOOGLE_API_USE_CLIENT_CERTIFICATE="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
)


@pytest.fixture
def provider(provider, monkeypatch):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", provider.root)
    monkeypatch.setenv("GEMINI_API_KEY", "made-up-gemini-key")
    bodies.clear()
    return provider


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.filterwarnings("ignore:.EXPERIMENTAL", "ignore::DeprecationWarning:google"))
