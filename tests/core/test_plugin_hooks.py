"""Hooks stay in from one taped test to the next, and no test can tell."""

import gc
import weakref

import pytest

from agenttape.adapter import subclasses
from agenttape.runtime.patches import Patches
from tests.core.test_plugin import project  # noqa: F401

# A framework whose adapter hooks `run` on every subclass, and a log of what each test met.
FRAMEWORK = """
import sys, threading, types
from agenttape import adapter

def note(word):
    with open("charges", "a") as file:
        file.write(word + " ")

class Tool:
    def run(self):
        raise NotImplementedError

class Mail(Tool):
    def run(self):
        note("mail")

def other_body(self):
    note("other")

def describe(tool):
    return adapter.Call("tool", "run", {"arguments": {}})

adapter.register("test_shop", lambda patches: note("install"))
adapter.register("test_shop", adapter.Seams(adapter.Seam("test_shop:Tool.run", describe, subclasses=True)))
START, TIME = threading.Thread.start, __import__("time").ctime

def is_hooked():
    return threading.Thread.start is not START

def taped(name):
    def test():
        Mail().run()
    globals()[name] = pytest.mark.agenttape(test)
"""


def replayed(project, tests, *flags):  # noqa: F811
    """Records the tests, and returns the result and the log of their replay."""
    project.write(FRAMEWORK + tests)
    project("--tape-mode=record")
    recorded = len(project.charges())
    return project(*flags), project.charges()[recorded:]


def test_hooks_go_in_once_for_tests_in_a_row_and_are_out_for_any_other_code(project):  # noqa: F811
    tests = """
taped("test_1"), taped("test_2")

@pytest.mark.agenttape
def test_3(monkeypatch):
    monkeypatch.setattr(Mail, "run", lambda self: note("mock"))
    Mail().run()

taped("test_4")

@pytest.mark.skip
def test_skipped(tape):
    pass

def test_untaped():
    assert not is_hooked()

taped("test_5")

@pytest.fixture(scope="class")
def shared():
    assert not is_hooked()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Mail, "run", other_body)
        yield
        assert not is_hooked()

@pytest.mark.agenttape
class TestShared:
    def test_6(self, shared):
        Mail().run()

    def test_7(self, shared):
        Mail().run()

taped("test_8")

@pytest.mark.agenttape(mode="record")
def test_that_freezes_the_clock():
    assert __import__("time").ctime is not TIME

@pytest.mark.agenttape(freeze=False)
def test_that_does_not():
    assert __import__("time").ctime is TIME
"""
    result, log = replayed(project, tests)
    result.assert_outcomes(passed=11, skipped=1)
    assert log == ["install", "mock", "install", "install", "install"]


def test_what_a_test_leaves_behind_is_hooked_for_the_next(project):  # noqa: F811
    tests = """
@pytest.mark.agenttape
def test_that_replaces_a_hook():
    Mail.run = other_body

taped("test_1")

@pytest.mark.agenttape
def test_that_defines_a_class():
    global Mail
    class Mail(Mail):
        pass

@pytest.mark.agenttape
def test_that_adds_a_method():
    Mail.run = lambda self: note("added")

taped("test_2")
"""
    result, log = replayed(project, tests)
    result.assert_outcomes(passed=5)
    assert log == ["install"] * 4


def test_a_plugin_that_patches_around_a_test_puts_no_hook_back_for_good(project):  # noqa: F811
    tests = """
RUN = Mail.run

class Plugin:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        with pytest.MonkeyPatch.context() as patch:
            if "patched" in item.name:
                patch.setattr(Mail, "run", other_body)
            return (yield)

def test_that_adds_the_plugin(request):
    request.config.pluginmanager.register(Plugin())

taped("test_1"), taped("test_patched_2")

def test_that_finds_one_hook(tape):
    assert Mail.run.__wrapped__ is RUN

taped("test_patched_3")

def test_untaped():
    assert Mail.run is RUN
"""
    result, log = replayed(project, tests)
    result.assert_outcomes(passed=6)
    assert set(log) == {"install"}


def test_hooks_that_stay_keep_no_new_class_alive():
    class Tool:
        pass

    patches = Patches("shop", lambda module, action: None)
    subclasses.each_class(patches, Tool, patches.watch)
    mail = weakref.ref(type("Mail", (Tool,), {}))
    gc.collect()
    assert mail() is None


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (
            'adapter.register("wave", adapter.Seams(adapter.Needs("wave:gone")))\nsys.modules.pop("wave", None)',
            "*cannot hook wave*",
        ),
        ('adapter.activation._FRAMEWORKS["wave"] = "agenttape-wave"', "*agenttape-wave is not installed*"),
    ],
)
def test_each_test_is_told_of_a_framework_that_is_not_hooked(project, setting, message):  # noqa: F811
    project.write(f"""{FRAMEWORK}
{setting}

@pytest.mark.parametrize("number", range(3))
def test_framework(tape, number):
    import wave
""")
    result = project("--tape-mode=record", "-W", "error::agenttape.TapeWarning")
    assert "passed" not in result.parseoutcomes()
    result.stdout.fnmatch_lines([message])


def test_an_adapter_with_a_clean_up_of_its_own_gets_it_after_each_test(project):  # noqa: F811
    tests = """
adapter.register("test_shop", lambda patches: patches.on_undo(lambda: note("undo")))
taped("test_1"), taped("test_2")
"""
    result, log = replayed(project, tests)
    result.assert_outcomes(passed=2)
    assert log == ["install", "undo", "install", "undo"]
