"""Loading, importing, trials and a large suite: `python -m benchmarks.costs`."""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.workload import SYSTEM, lookup_order

_LOAD = """
import json, pathlib, re, sys, time, agenttape
agenttape.load(sys.argv[1])
began = time.process_time()
agenttape.load(sys.argv[2])
seconds = time.process_time() - began
# Not ru_maxrss, which a process inherits from the one that started it.
peak = re.search("VmHWM:(.*)kB", pathlib.Path("/proc/self/status").read_text())[1]
print(json.dumps([seconds, int(peak) / 1024]))
"""
_IMPORT = "import time; began = time.perf_counter(); import agenttape; print(time.perf_counter() - began)"
_IDLE = """
import sys, time, pytest
began = time.process_time()
pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]])
print(time.process_time() - began)
"""
_SUITE = """
import pytest, agenttape

@agenttape.tool
def lookup(order_id):
    return f"Order {order_id} has shipped. " * 20

@pytest.mark.parametrize("n", range(2000))
def test_order(tape, n):
    assert [lookup(n + step)[:5] for step in range(3)] == ["Order"] * 3
"""
_SHUFFLE = """
import os, random, resource
done = 0

def pytest_collection_modifyitems(items):
    random.Random(1).shuffle(items)

def pytest_runtest_teardown():
    global done
    done += 1
    if done in (100, 900):
        with open(f"memory-{done}-{os.getpid()}", "w") as file:
            file.write(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
"""
# Steps, and the bytes of a result.
_RUNS = ((200, 500), (2000, 500), (10_000, 500), (2000, 5000), (19_000, 0))
_PLUGIN = ("-p", "agenttape.pytest_plugin")


def _python(*args: object, cwd: Path | None = None) -> str:
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, args)]
    return subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout


def _best(*commands: tuple[object, ...], rounds: int, cwd: Path | None = None) -> list[Any]:
    """The least that each prints on its last line. They take turns, as a shared machine's speed drifts."""
    runs = [
        [json.loads(_python("-c", *command, cwd=cwd).splitlines()[-1]) for command in commands]
        for _ in range(rounds)
    ]
    return [min(figures) for figures in zip(*runs, strict=True)]


def _record(path: Path, steps: int, size: int = 500) -> None:
    import agenttape
    from agenttape import adapter

    class Model(adapter.Call):
        def dump(self, result: Any) -> Any:
            return result

    @agenttape.tool(name="lookup_order")
    def lookup(order_id: int) -> str:
        return lookup_order(order_id) * (size // 500)

    messages: list[Any] = [{"role": "system", "content": SYSTEM}]
    with agenttape.use_cassette(path, mode="record", limits=agenttape.Limits(calls=None)):
        for step in range(steps):
            if step % 2000 == 0:  # A new conversation, since making one of 10,000 steps takes minutes.
                del messages[1:]
            calls = [{"id": f"call_{step:024}", "name": "lookup_order", "arguments": {"order_id": step}}]
            reply = {"tool_calls": calls, "usage": {"input_tokens": 150 * step, "output_tokens": 18}}
            adapter.call(functools.partial(Model, "llm", "gpt-4o-mini", {"messages": messages}), reply.copy)
            result = lookup(step)
            messages += [{"role": "assistant", "tool_calls": calls}]
            messages += [{"role": "tool", "tool_call_id": calls[0]["id"], "content": result}]


def loading(folder: Path) -> None:
    runs = {folder / f"{n}.yaml": run for n, run in enumerate(_RUNS)}
    _record(folder / "warm.yaml", 1)
    for path, (steps, size) in runs.items():
        _record(path, steps, size)
    loads = _best(*((_LOAD, folder / "warm.yaml", path) for path in runs), rounds=9)
    rows = []
    for (path, (steps, size)), (seconds, megabytes) in zip(runs.items(), loads, strict=True):
        file = f"{path.stat().st_size / 1e6:.2f}"
        rows.append([f"{steps:,}", f"{size:,}", file, f"{seconds * 1000:.0f}", f"{megabytes:.0f}"])
    header = ["steps", "bytes a result", "file, MB", "load, ms", "whole process, MB"]
    report.publish("loading", report.table(header, rows))


def _trials() -> float:
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    import agenttape

    agent = create_agent(ChatOpenAI(model="gpt-4o-mini", api_key=lambda: "unused"), [lookup_order])
    script = [*(agenttape.ToolCall("lookup_order", {"order_id": n}) for n in (1, 2)), "Both have shipped."]

    def scenario() -> None:
        with agenttape.use_script(
            script, {"lookup_order": "Shipped."}, faults=[agenttape.Fault("llm", "timeout", rate=0.05)]
        ):
            agent.invoke({"messages": [("user", "Where are orders 1 and 2?")]})

    began = time.perf_counter()
    assert 0.8 < agenttape.trials(scenario, 1000).pass_rate < 0.9
    return time.perf_counter() - began


def _suite(folder: Path) -> str:
    (folder / "test_many.py").write_text(_SUITE)
    (folder / "conftest.py").write_text(_SHUFFLE)
    command = ("-m", "pytest", "-q", *_PLUGIN, "-p", "xdist.plugin", "-n", "2")
    assert "0 calls replayed, 6000 recorded" in _python(*command, "--tape-mode=record", cwd=folder)
    for file in folder.glob("memory-*"):
        file.unlink()
    output = _python(*command, cwd=folder)
    passed = re.search(r"2000 passed in ([\d.]+)s", output)
    assert passed and "6000 calls replayed, 0 recorded" in output, output
    early, late = (max(float(file.read_text()) for file in folder.glob(f"memory-{n}-*")) for n in (100, 900))
    memory = f"a worker has {early:.0f} MB after 100 tests and {late:.0f} MB after 900"
    return f"{float(passed[1]):.1f} s, totals right; {memory}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        loading(folder)
        (folder / "idle").mkdir()
        (folder / "idle" / "test_idle.py").write_text("def test_nothing(): pass")
        idle = _best((_IDLE,), (_IDLE, *_PLUGIN), rounds=40, cwd=folder / "idle")
        [imported] = _best((_IMPORT,), rounds=15)
        (folder / "many").mkdir()
        rows = [
            ["`import agenttape`", f"{imported * 1000:.1f} ms"],
            ["the plugin, in a pytest run that does not use it", f"{(idle[1] - idle[0]) * 1000:.0f} ms"],
            ["1,000 trials of a LangChain agent of three model calls", f"{_trials():.1f} s"],
            ["2,000 taped tests, shuffled, with `-n 2`", _suite(folder / "many")],
        ]
    report.publish("costs", report.table(["what", "cost"], rows, left=2))


if __name__ == "__main__":
    main()
