"""Run Python in a fresh process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def is_provider_key(name):
    return name.endswith("_API_KEY") or name in (
        "ANTHROPIC_AUTH_TOKEN",
        "AZURE_OPENAI_AD_TOKEN",
        "OPENAI_ADMIN_KEY",
    )


def run_python(*args, env=None, cwd=None, input=None, timeout=120, check=True):
    """Run `python ARGS`: run_python(script), run_python("-m", "module") or run_python("-c", source).

    The process inherits this environment without its provider keys, plus `env` (None unsets a name);
    pass `env=provider.env` to give it keys. It can import `tests` and `examples`. A timeout, or a
    non-zero exit unless check=False, fails the test and shows the output.
    """
    __tracebackhide__ = True
    variables = {name: value for name, value in os.environ.items() if not is_provider_key(name)}
    variables.pop("PYTEST_CURRENT_TEST", None)
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), variables.get("PYTHONPATH")]))
    variables = {name: str(value) for name, value in (variables | (env or {})).items() if value is not None}
    command = [sys.executable, *map(str, args)]
    try:
        done = subprocess.run(
            command,
            env=variables,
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
