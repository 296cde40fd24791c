"""No way of ending a test hides a miss."""

import pytest

from tests.core.test_plugin import project  # noqa: F401

HIDING = """
import unittest

pytestmark = pytest.mark.agenttape("charge.yaml")

def swallow():
    with contextlib.suppress(Exception):
        charge(AMOUNT)

def test_skip():
    swallow()
    pytest.skip()

def test_importorskip():
    swallow()
    pytest.importorskip("no_such_module")

def test_skip_test():
    swallow()
    raise unittest.SkipTest

def test_xfail():
    swallow()
    pytest.xfail()

@pytest.mark.xfail
def test_marked():
    swallow()
    assert False

@pytest.mark.xfail(raises=Exception)
def test_marked_and_raised():
    charge(AMOUNT)
    assert False

@pytest.mark.xfail
def test_marked_with_its_own_tape():
    charge(40)
    with agenttape.use_cassette("charge.yaml"):
        swallow()
    assert False

class Case(unittest.TestCase):
    def test_skip_test(self):
        swallow()
        self.skipTest("later")

    @unittest.expectedFailure
    def test_expected(self):
        swallow()
        self.fail()

    @unittest.expectedFailure
    def test_expected_with_its_own_tape(self):
        charge(40)
        with agenttape.use_cassette("charge.yaml"):
            swallow()
        self.fail()

class InSetUp(unittest.TestCase):
    def setUp(self):
        swallow()
        self.skipTest("later")

    def test_it(self):
        pass

class Async(unittest.IsolatedAsyncioTestCase):
    async def test_it(self):
        swallow()
        self.skipTest("later")
"""


@pytest.fixture
def shop(project, pytester):  # noqa: F811
    event = "{kind: tool, name: charge, request: {arguments: {amount: 40}}, response: {result: 40}}"
    (pytester.path / "charge.yaml").write_text(f"agenttape: 2\nevents: [{event}]\n")
    return project


def test_a_skip_or_an_expected_failure(shop, monkeypatch):
    shop.write(HIDING)
    shop().assert_outcomes(skipped=6, xfailed=6)
    monkeypatch.setenv("AMOUNT", "41")
    result = shop()
    result.assert_outcomes(failed=12)
    assert result.stdout.str().count("arguments.amount   recorded 40   now 41") >= 12


def test_what_stays_excused_and_what_fixtures_cannot_hide(shop):
    shop.write("""
import unittest

@pytest.mark.agenttape("charge.yaml")
@pytest.mark.xfail(raises=agenttape.MismatchError)
def test_named():
    charge(41)

@pytest.mark.agenttape
class NoCassette(unittest.TestCase):
    def test_it(self):
        self.skipTest("later")

@pytest.mark.agenttape("charge.yaml")
@pytest.mark.xfail
def test_unplayed():
    pass

@pytest.fixture
def late():
    yield
    with contextlib.suppress(Exception):
        charge(41)

@pytest.mark.agenttape("charge.yaml")
@pytest.mark.xfail
def test_teardown(late):
    charge(40)
    assert False
""")
    shop().assert_outcomes(xfailed=2, skipped=1, failed=1, errors=1)


@pytest.mark.parametrize(
    "test",
    [
        "def test_it():\n    swallow()\n    pytest.exit('enough', returncode=0)\ndef test_next():\n    charge(1)",
        "def test_it(subtests):\n    with subtests.test():\n        swallow()\n        pytest.skip()",
        "class Case(unittest.TestCase):\n    def test_it(self):\n        with self.subTest():\n"
        "            swallow()\n            self.skipTest('later')",
    ],
    ids=["exit", "subtests", "subTest"],
)
def test_an_exit_or_a_subtest(shop, monkeypatch, test):
    monkeypatch.setenv("AMOUNT", "41")
    shop.write(HIDING.partition("def test_skip")[0] + test)
    result = shop()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert "recorded 40   now 41" in result.stdout.str() and "test_next" not in result.stdout.str()


@pytest.mark.parametrize("part", ["self.subTest()", "subtests.test()"])
def test_a_failed_subtest_keeps_the_good_cassette(shop, pytester, part):
    base, fixture = ("unittest.TestCase", "") if "self" in part else ("", "subtests")
    shop.write(f"""
import unittest

@pytest.mark.agenttape("charge.yaml")
class TestIt({base}):
    def test_it(self, {fixture}):
        with {part}:
            assert charge(41) == 40
        with {part}:
            charge(42)
""")
    good = (pytester.path / "charge.yaml").read_text()
    assert shop("--tape-mode=record").ret == pytest.ExitCode.TESTS_FAILED
    assert (pytester.path / "charge.yaml").read_text() == good
    assert (pytester.path / "charge.new.yaml").exists()
