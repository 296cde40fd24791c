"""Run Python in another process."""

import atexit
import functools
import itertools
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# What the core imports for any tape or command.
_CORE_LIBRARIES = (
    *("asyncio", "concurrent.futures.thread", "difflib", "glob", "gzip", "html", "http.client"),
    *("importlib.metadata", "json", "shlex", "tomllib", "uuid"),
    *("click", "filelock", "pydantic.fields", "pydantic.main", "pydantic.type_adapter", "wrapt", "yaml"),
)
# The SDK imports its resources when a client is first used.
OPENAI = ("openai", "openai.resources")
# For a test of what a command or the plugin does, as against how it starts.
AGENTTAPE_CORE = (
    "agenttape.api.cassette",
    "agenttape.api.tools",
    "agenttape.cassette.schema",
    "agenttape.engine.unchanged",
)
_turns = defaultdict(lambda: itertools.cycle((0, 1)))


def is_provider_key(name):
    return name.endswith("_API_KEY") or name in (
        "ANTHROPIC_AUTH_TOKEN",
        "AZURE_OPENAI_AD_TOKEN",
        "OPENAI_ADMIN_KEY",
    )


def warm_python(*libraries):
    """The path of a `python` that starts at once, with the core's third-party libraries and these imported.

    Its processes are forks of a server. Two servers take turns, so that a recording and the replay after it do not
    share a hash seed. A test of what gets imported, of process ids or groups, or of SIGKILL needs `sys.executable`.
    """
    if sys.platform != "linux":  # Elsewhere a fork is missing or unsafe.
        return sys.executable
    return _start_server(libraries, next(_turns[libraries]))


@functools.cache
def _start_server(libraries, turn):
    here, folder = Path(__file__).parent, Path(tempfile.mkdtemp(prefix="warm-"))
    address, python = str(folder / "socket"), folder / "python"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, here / "warm_server.py", str(listener.fileno()), *_CORE_LIBRARIES, *libraries],
            env=_environment({"PYTHONPATH": None}),
            cwd=folder,
            pass_fds=[listener.fileno()],
            start_new_session=True,
            # The forks keep these streams' Python objects, which must not think that they can seek.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(_stop_server, server)
    client = shlex.join([sys.executable, "-IS", str(here / "warm_client.py"), address])
    python.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    python.chmod(0o755)
    return str(python)


def _stop_server(server):
    try:
        server.communicate(timeout=5)
    except subprocess.TimeoutExpired:  # A test has left a program running, which ends with its client.
        server.kill()


def _environment(changes):
    variables = {name: value for name, value in os.environ.items() if not is_provider_key(name)}
    variables.pop("PYTEST_CURRENT_TEST", None)
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), variables.get("PYTHONPATH")]))
    return {name: str(value) for name, value in (variables | changes).items() if value is not None}


def warm_pytest():
    return warm_python("pytest", "pdb", *AGENTTAPE_CORE)


def run_pytest(pytester, *args, timeout=120):
    """As `pytester.runpytest_subprocess`, in a warm Python."""
    base = tempfile.mkdtemp(prefix="runpytest-", dir=pytester.path)
    return pytester.run(warm_pytest(), "-m", "pytest", f"--basetemp={base}", *args, timeout=timeout)


def run_python(*args, python=None, env=None, cwd=None, input=None, timeout=120, check=True):
    """Run `python ARGS`: run_python(script), run_python("-m", "module") or run_python("-c", source).

    The process inherits this environment without its provider keys, plus `env` (None unsets a name);
    pass `env=provider.env` to give it keys. It can import `tests` and `examples`. A timeout, or a
    non-zero exit unless check=False, fails the test and shows the output. `python` is `warm_python()` unless given.
    """
    __tracebackhide__ = True
    command = [python or warm_python(), *map(str, args)]
    try:
        done = subprocess.run(
            command,
            env=_environment(env or {}),
            cwd=cwd,
            input=input or "",
            timeout=timeout,
            capture_output=True,
            encoding="utf-8",
        )
    except subprocess.TimeoutExpired as expired:
        problem = f"did not end within {timeout} s"
        out, err = ((data or b"").decode(errors="replace") for data in (expired.stdout, expired.stderr))
    else:
        if not check or done.returncode == 0:
            return done
        problem, out, err = f"exited with {done.returncode}", done.stdout, done.stderr
    pytest.fail(f"{command} {problem}\n--- stdout\n{out}\n--- stderr\n{err}")
