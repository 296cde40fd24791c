"""Cuts the suite off from real services, and holds the fixtures that every test may use."""

import gc
import os
import signal
import socket
import sys

import pytest
import yaml  # noqa: F401 (pytester unloads what its tests import, and PyYAML's C parser cannot be loaded twice)
from hypothesis import HealthCheck, settings

from tests.support import frameworks
from tests.support.hooks import hooks_kept_in
from tests.support.process import is_provider_key
from tests.support.server import FakeProvider

pytest_plugins = ["pytester"]

# Bound but never listening: connections are refused, and no other program can take the port.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
_CLOSED_URL = f"http://127.0.0.1:{_closed.getsockname()[1]}"

# This happens on import, because frameworks read their environment when test modules are collected.
for _name in list(os.environ):
    if is_provider_key(_name) or _name in (
        "AGENTTAPE_MODE",
        "AGENTTAPE_LIVE",
        "AGENTTAPE_FORK",
        "AGENTTAPE_LOCKED",
        "ANTHROPIC_API_URL",
        "AZURE_OPENAI_ENDPOINT",
        "LANGCHAIN_HANDLER",
        "LANGCHAIN_TRACING",
        "SSL_CERT_FILE",
    ):
        del os.environ[_name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    OPENAI_BASE_URL=f"{_CLOSED_URL}/v1",
    OPENAI_API_BASE=f"{_CLOSED_URL}/v1",
    ANTHROPIC_BASE_URL=_CLOSED_URL,
    # This folder has no certificates. Each client would take 50 ms to read the system's, and none speaks TLS.
    SSL_CERT_DIR=os.path.dirname(__file__),
)

# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


_LEFT_OUT = [name for name in frameworks.HEAVY if not frameworks.is_installed(name)]
collect_ignore = [frameworks.folder(name) for name in _LEFT_OUT]


def pytest_terminal_summary(terminalreporter, config):
    if config.args_source is config.ArgsSource.TESTPATHS:
        for name in _LEFT_OUT:
            terminalreporter.line(
                f"SKIPPED tests/{frameworks.folder(name)}: `.ci/frameworks {name}` runs it in an environment of its own"
            )


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The frameworks' modules are never freed, so the garbage collector need not walk them again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    """Nor need it walk a framework that a test has imported."""
    modules = len(sys.modules)
    try:
        return (yield)
    finally:
        if len(sys.modules) > modules + 100:
            gc.collect()
            gc.freeze()


def pytest_unconfigure():
    _closed.close()


@pytest.fixture
def provider(monkeypatch):
    """A running FakeProvider, with the SDKs' variables pointing at it."""
    if module := sys.modules.get("agents.models.openai_provider"):
        # The Agents SDK shares one client, which fails as it closes a connection of an earlier test's loop.
        monkeypatch.setattr(module, "_http_client", None)
    with FakeProvider() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def many_tapes():
    with hooks_kept_in():
        yield


@pytest.fixture
def path(tmp_path):
    """Where a test's cassette goes."""
    return tmp_path / "cassette.yaml"
