"""Replay, recording, size and memory, beside the floor and the peers: `python -m benchmarks.replay`."""

import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any

from benchmarks import report
from benchmarks.cells import FLOOR_WITH_CLASS, PEERS
from benchmarks.workload import respond
from tests.support.server import FakeProvider

FRAMEWORKS = {
    "langchain": "LangChain",
    "llamaindex": "LlamaIndex",
    "openai_agents": "Agents SDK",
    "sdk": "OpenAI SDK",
}
STEPS = tuple(os.environ.get("BENCH_STEPS", "50 200").split())
_PACKAGES = ("langchain", "llama-index-core", "openai-agents", "openai", "vcrpy", "cassetter")
_RAW = report.ROOT / "build" / "replay.jsonl"
# The targets, by the number of steps.
_OVER_FLOOR = {50: 1.25, 200: 1.25}
_SMALLER = {200: 50.0}
_RECORDING_MS = {50: 1.0}

Row = dict[str, Any]


def rows_from(module: str, *arguments: str) -> Iterator[Row]:
    """Runs a module beside a scripted provider, and yields the lines of JSON that it prints."""
    with FakeProvider() as provider:
        provider.respond(respond)
        env = os.environ | provider.env | {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
        env["BENCH_CORE"] = str(list(FRAMEWORKS).index(arguments[0]))
        command = [sys.executable, "-m", module, *arguments]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                yield json.loads(line)
                provider.requests.clear()
        if process.returncode:
            sys.exit(f"{module} failed for {arguments[0]}")


def measure(framework: str) -> None:
    for row in rows_from("benchmarks.cells", framework, *STEPS):
        print(label(row), row["steps"], "steps", file=sys.stderr)
        with _RAW.open("a") as raw:
            print(json.dumps(row), file=raw)


def label(row: Row) -> str:
    return FRAMEWORKS[row["framework"]] + ", streamed" * row["streamed"]


def figure(row: Row, name: str, key: str, scale: float = 1, digits: int = 0) -> str:
    cell = row.get(name, {"failed": "not run"})
    return f"{cell[key] * scale:,.{digits}f}" if key in cell else cell["failed"]


def ratio(row: Row, above: str, below: str, key: str, digits: int) -> str:
    values = [row.get(name, {}).get(key) for name in (above, below)]
    return f"{values[0] / values[1]:.{digits}f}" if all(values) else ""


def _overhead(row: Row) -> str:
    if "seconds" not in row.get("recording", {}) or "seconds" not in row["floor"]:
        return ""
    return f"{(row['recording']['seconds'] - row['floor']['seconds']) * 1000 / (2 * row['steps'] + 1):.2f}"


def _judged(text: str, least: float = -math.inf, most: float = math.inf) -> str:
    """In bold, if it misses its target."""
    return f"**{text}**" if text and not least <= float(text) <= most else text


def publish(rows: list[Row]) -> None:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in _PACKAGES)
    report.publish("machine", f"Measured on {report.machine()}, with {versions}.")
    times = [
        [
            *(label(row), row["steps"]),
            *(figure(row, name, "seconds", 1000) for name in ("floor", "AgentTape", *PEERS)),
            _judged(
                ratio(row, "AgentTape", "floor", "seconds", 2), most=_OVER_FLOOR.get(row["steps"], math.inf)
            ),
            _judged(ratio(row, "vcrpy", "AgentTape", "seconds", 1), least=1),
        ]
        for row in rows
    ]
    header = ["agent", "steps", "floor", "AgentTape", *PEERS, "AgentTape ÷ floor", "vcrpy ÷ AgentTape"]
    text = report.table(header, times)
    report.publish("time", text)
    with_class = [
        [
            *(label(row), row["steps"], figure(row, FLOOR_WITH_CLASS, "seconds", 1000)),
            _judged(ratio(row, "AgentTape", FLOOR_WITH_CLASS, "seconds", 2), most=1.25),
        ]
        for row in rows
        if FLOOR_WITH_CLASS in row
    ]
    report.publish(
        "class", report.table(["agent", "steps", FLOOR_WITH_CLASS, "AgentTape ÷ that"], with_class)
    )
    kept = ("AgentTape", "vcrpy", "cassetter")
    sizes = [
        [
            *(label(row), row["steps"]),
            *(figure(row, name, "bytes", 1e-3) for name in kept),
            _judged(ratio(row, "vcrpy", "AgentTape", "bytes", 0), least=_SMALLER.get(row["steps"], 0)),
            *(figure(row, name, "megabytes") for name in ("floor", *kept)),
            _judged(_overhead(row), most=_RECORDING_MS.get(row["steps"], math.inf)),
        ]
        for row in rows
    ]
    header = ["agent", "steps", *(f"{name} kB" for name in kept), "vcrpy ÷ AgentTape"]
    header += [*(f"{name} MB" for name in ("floor", *kept)), "recording, ms a call"]
    report.publish("size", report.table(header, sizes))


def main(frameworks: list[str]) -> None:
    """Given some frameworks, the others keep their figures from the last run."""
    _RAW.parent.mkdir(exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(measure, frameworks or FRAMEWORKS))
    rows = {(row["framework"], row["streamed"], row["steps"]): row for row in map(json.loads, _RAW.open())}
    publish([rows[key] for key in sorted(rows)])


if __name__ == "__main__":
    main(sys.argv[1:])
