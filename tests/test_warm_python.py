"""A warm Python does what a real one does."""

import signal
import subprocess
import sys

import pytest

from tests.support.process import run_python, warm_python

SHOW = """
import atexit, os, sys, threading, time
print(sys.argv, sys.path, __name__, globals().get("__file__"), os.getcwd(), os.environ["SHOP"], time.tzname)
print(sys.stdin.read(), [name for name in sys.modules if name.startswith("agenttape")])
atexit.register(print, "at exit", file=sys.stderr)
threading.Timer(0.01, print, ["late"]).start()
sys.exit(7)
"""


@pytest.mark.parametrize("env", [{}, {"TZ": "PST8"}], ids=["forked", "read at start"])
@pytest.mark.parametrize(
    "start", [["-c", SHOW], ["-m", "show"], ["show.py"]], ids=["code", "module", "script"]
)
def test_a_program_sees_the_same(start, env, tmp_path):
    (tmp_path / "show.py").write_text(SHOW)
    options = {"env": {"SHOP": "open", **env}, "cwd": tmp_path, "input": "typed", "check": False}
    warm, real = (run_python(*start, "a b", python=python, **options) for python in (None, sys.executable))
    assert (warm.returncode, warm.stdout, warm.stderr) == (7, real.stdout, "at exit\n")


def test_a_module_of_the_programs_own_is_not_hidden_by_a_loaded_one(tmp_path):
    (tmp_path / "yaml.py").write_text("print('own')")
    assert run_python("-c", "import yaml", cwd=tmp_path).stdout == "own\n"


def test_a_variable_that_a_library_reads_on_import_counts():
    pytest.importorskip("aiohttp")
    source = "import aiohttp.helpers; print(aiohttp.helpers.NO_EXTENSIONS)"
    done = run_python("-c", source, python=warm_python("aiohttp"), env={"AIOHTTP_NO_EXTENSIONS": "1"})
    assert done.stdout == "True\n"


def test_two_runs_in_a_row_have_different_hash_seeds(monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert len({run_python("-c", "print(hash('a'))").stdout for _ in range(2)}) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_ends_the_program(name):
    command = [warm_python(), "-c", "import time; print(flush=True); time.sleep(600)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[name])
        process.communicate(timeout=60)  # It returns once the fork has closed its output too.
    assert process.returncode == -signal.Signals[name]
