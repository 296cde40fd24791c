"""`make test`: runs the suite in several pytest processes, and passes its arguments to each.

A tape hooks every framework that its process has imported, so a process for each framework is quicker.
It also fixes which tests share a process, and in what order.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

# The longest come first, after the core's tests, which are those that no group names.
GROUPS = {
    "http, proxy, sdk": "tests/sdk tests/http tests/proxy",
    # Of the core's tests, these files import a framework or a second SDK, which would slow down all the others.
    "several frameworks": """
        tests/core/test_short_failures.py tests/drift/test_framework_results.py tests/freeze/test_concurrency.py
        tests/wire/test_made_up.py tests/compat tests/fields tests/importing tests/portable tests/recorder
        tests/snapshots tests/viewer tests/test_support.py tests/test_walkthroughs.py examples
    """,
    "langchain, gemini": "tests/langchain tests/gemini",
    "openai_agents": "tests/openai_agents",
    "cli": "tests/cli",
    "llamaindex": "tests/llamaindex",
    "docs": "tests/test_docs.py",
}


def selections():
    """The arguments of each process, by its title. One takes whatever no group names, so no test is left out."""
    named = {title: paths.split() for title, paths in GROUPS.items()}
    rest = [f"--ignore={path}" for paths in named.values() for path in paths]
    # pytest does not ignore a folder that is one of its `testpaths`, but it does ignore what is in it.
    return {"core": [*rest, "--ignore-glob=examples/*"], **named}


def run(arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )


def main(arguments):
    began, results = time.monotonic(), {}
    # One more than there are cores, as tests often wait for a server.
    with ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool:
        titles = {pool.submit(run, [*own, *arguments]): title for title, own in selections().items()}
        print(f"Running {len(titles)} groups of tests. Each prints when it ends.", flush=True)
        for future in as_completed(titles):
            results[titles[future]] = done = future.result()
            print(f"\n== {titles[future]}\n{done.stdout}", flush=True)
    # With `-k`, a group may have no test.
    fine = {pytest.ExitCode.OK, *([pytest.ExitCode.NO_TESTS_COLLECTED] if arguments else [])}
    statuses = {done.returncode for done in results.values()}
    for title, done in results.items():
        *lines, last = done.stdout.splitlines() or [""]
        print(f"{title}: {last}" if done.returncode in fine else f"{title} FAILED: {last}")
        for line in lines:
            if done.returncode not in fine and line.startswith(("FAILED ", "ERROR ")):
                print(line[:200])
    print(f"The suite took {time.monotonic() - began:.0f} s.")
    return 0 if statuses <= fine and pytest.ExitCode.OK in statuses else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
