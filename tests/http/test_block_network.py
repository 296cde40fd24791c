"""`--tape-block-network`, in a throwaway project that reaches for this test's own server."""

import pytest

from tests.support.process import run_pytest

TESTS = """
import contextlib, socket, pytest, agenttape

def connect():
    socket.create_connection({address}).close()

@pytest.fixture(scope="module")
def wide():
    with contextlib.suppress(Exception):
        connect()

def test_wide(wide): pass

def test_unmarked(): connect()

def test_swallowed():
    with contextlib.suppress(Exception):
        connect()

def test_innocent(): pass

@pytest.mark.agenttape(mode="record")
def test_recording(): agenttape.tool(connect)()

def test_own_hosts():
    with agenttape.use_script(["Hi"], match=agenttape.Match(unplayed="allow"), allow_hosts=["localhost"]):
        connect()

@pytest.mark.agenttape_live
def test_live(): connect()
"""


@pytest.fixture
def run(pytester, monkeypatch, site):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(test_shop=TESTS.format(address=site.server_address))
    flags = ("-p", "agenttape.pytest_plugin", "--tape-block-network", "--tape-real")
    return lambda *args: run_pytest(pytester, *flags, *args, timeout=90)


@pytest.mark.parametrize("workers", [(), ("-p", "xdist", "-n", "1")])
def test_the_whole_run_is_guarded(run, site, workers):
    result = run(*workers)
    result.assert_outcomes(passed=4, failed=2, errors=1)
    assert f'allow_hosts=["{site.host}"] in [tool.agenttape]' in result.stdout.str()
    assert len(site.connections) == 3


def test_collection_is_guarded_and_the_settings_free_a_host(run, pytester, site):
    pytester.makepyfile(
        test_import="import contextlib, test_shop\nwith contextlib.suppress(Exception): test_shop.connect()"
    )
    run().assert_outcomes(errors=1)
    assert not site.connections
    pytester.makepyprojecttoml(f'[tool.agenttape]\nallow_hosts = ["{site.host}"]')
    run().assert_outcomes(passed=7)
