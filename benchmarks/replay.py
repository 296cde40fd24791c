"""Replay, recording, size and memory, beside the floor and the peers: `python -m benchmarks.replay`."""

import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any

from benchmarks import report
from benchmarks.cells import PEERS
from benchmarks.workload import respond
from tests.support.server import FakeProvider

FRAMEWORKS = {
    "langchain": "LangChain",
    "llamaindex": "LlamaIndex",
    "openai_agents": "Agents SDK",
    "sdk": "OpenAI SDK",
}
STEPS = tuple(os.environ.get("BENCH_STEPS", "10 50 200 2000").split())
_PACKAGES = ("langchain", "llama-index-core", "openai-agents", "openai", "vcrpy", "cassetter")
_RAW = report.ROOT / "build" / "replay.jsonl"
# The targets, by the number of steps.
_OVER_FLOOR = {50: 1.25, 200: 1.25}
_FASTER = {50: 2.5, 200: 5.0}
_SMALLER = {200: 50.0}
_RECORDING_MS = {50: 1.0}

Row = dict[str, Any]


def measure(framework: str) -> None:
    with FakeProvider() as provider:
        provider.respond(respond)
        env = os.environ | provider.env | {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
        command = [sys.executable, "-m", "benchmarks.cells", framework, *STEPS]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                print(_label(row := json.loads(line)), row["steps"], "steps", file=sys.stderr)
                with _RAW.open("a") as raw:
                    raw.write(line)
                provider.requests.clear()
        if process.returncode:
            sys.exit(f"measuring {framework} failed")


def _label(row: Row) -> str:
    return FRAMEWORKS[row["framework"]] + ", streamed" * row["streamed"]


def _figure(row: Row, name: str, key: str, scale: float = 1, digits: int = 0) -> str:
    cell = row.get(name, {"failed": "not run"})
    return f"{cell[key] * scale:,.{digits}f}" if key in cell else cell["failed"]


def _ratio(row: Row, above: str, below: str, key: str, digits: int) -> str:
    values = [row.get(name, {}).get(key) for name in (above, below)]
    return f"{values[0] / values[1]:.{digits}f}" if all(values) else ""


def _overhead(row: Row) -> str:
    if "seconds" not in row.get("recording", {}) or "seconds" not in row["floor"]:
        return ""
    return f"{(row['recording']['seconds'] - row['floor']['seconds']) * 1000 / (2 * row['steps'] + 1):.2f}"


def _judged(figure: str, least: float = -math.inf, most: float = math.inf) -> str:
    """In bold, if it misses its target."""
    return f"**{figure}**" if figure and not least <= float(figure) <= most else figure


def publish(rows: list[Row]) -> None:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in _PACKAGES)
    report.publish("machine", f"Measured on {report.machine()}, with {versions}.")
    times = [
        [
            *(_label(row), row["steps"]),
            *(_figure(row, name, "seconds", 1000) for name in ("floor", "AgentTape", *PEERS)),
            _judged(
                _ratio(row, "AgentTape", "floor", "seconds", 2), most=_OVER_FLOOR.get(row["steps"], math.inf)
            ),
            _judged(_ratio(row, "vcrpy", "AgentTape", "seconds", 1), least=_FASTER.get(row["steps"], 0)),
        ]
        for row in rows
    ]
    header = ["agent", "steps", "floor", "AgentTape", *PEERS, "AgentTape ÷ floor", "vcrpy ÷ AgentTape"]
    text = report.table(header, times)
    if len({row["steps"] for row in rows}) > 1:
        plot(rows)
        text += "\n\n![Replay time against steps, for each framework](images/benchmark.png)"
    report.publish("time", text)
    kept = ("AgentTape", "vcrpy", "cassetter")
    sizes = [
        [
            *(_label(row), row["steps"]),
            *(_figure(row, name, "bytes", 1e-3) for name in kept),
            _judged(_ratio(row, "vcrpy", "AgentTape", "bytes", 0), least=_SMALLER.get(row["steps"], 0)),
            *(_figure(row, name, "megabytes") for name in ("floor", *kept)),
            _judged(_overhead(row), most=_RECORDING_MS.get(row["steps"], math.inf)),
        ]
        for row in rows
    ]
    header = ["agent", "steps", *(f"{name} kB" for name in kept), "vcrpy ÷ AgentTape"]
    header += [*(f"{name} MB" for name in ("floor", *kept)), "recording, ms a call"]
    report.publish("size", report.table(header, sizes))


def plot(rows: list[Row]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(FRAMEWORKS), sharey=True)
    colours = {"floor": "0.6", "AgentTape": "C0", "vcrpy": "C1", "cassetter": "C2"}
    for axes, (framework, title) in zip(panels, FRAMEWORKS.items(), strict=True):
        own = [row for row in rows if row["framework"] == framework and not row["streamed"]]
        for name in ("floor", "AgentTape", *PEERS):
            points = [(row["steps"], row[name]["seconds"]) for row in own if "seconds" in row.get(name, {})]
            style = "o--" if "," in name else "o-"
            axes.loglog(
                *zip(*points, strict=True), style, color=colours[name.partition(",")[0]], label=name, ms=3
            )
        axes.set(title=title, xlabel="steps")
        axes.set_xticks(list(map(int, STEPS)), STEPS)
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("replay, CPU seconds")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(report.ROOT / "docs" / "images" / "benchmark.png", dpi=110)


def main(frameworks: list[str]) -> None:
    """Given some frameworks, the others keep their figures from the last run."""
    _RAW.parent.mkdir(exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(measure, frameworks or FRAMEWORKS))
    rows = {(row["framework"], row["streamed"], row["steps"]): row for row in map(json.loads, _RAW.open())}
    publish([rows[key] for key in sorted(rows)])


if __name__ == "__main__":
    main(sys.argv[1:])
