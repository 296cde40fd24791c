"""How time and memory grow with a run's size: `python -m benchmarks.growth`.

Each workload runs at one size and at ten times that. Name some workloads to print only their rows.
"""

import array
import contextlib
import functools
import gc
import hashlib
import io
import json
import os
import random
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import agenttape
from agenttape import adapter, cli
from benchmarks import report
from benchmarks.processes import Figures, forked, side_by_side
from benchmarks.workload import SYSTEM, lookup_order

_LIMITS = agenttape.Limits(calls=None)
_NOISE = 2.0  # Megabytes. A process's peak is not known more closely.

Stages = Iterator[tuple[str, Callable[[], object]]]
"""What a workload times, in order. Each stage runs in a process of its own, and may read the earlier ones' files."""


class _Model(adapter.Call):
    def dump(self, result: Any) -> Any:
        return result

    def load(self, response: Any) -> Any:
        return response


def _call(kind: str, request: dict[str, Any], reply: Callable[[], Any]) -> Any:
    return adapter.call(functools.partial(_Model, kind, "model", request), reply)


def _untaped_call(kind: str, request: dict[str, Any], reply: Callable[[], Any]) -> Any:
    json.dumps(request)  # This is the least that a client does with a request.
    return reply()


def _taped(path: Path, run: Callable[[], object], **arguments: Any) -> Callable[[], None]:
    def stage() -> None:
        with agenttape.use_cassette(path, limits=_LIMITS, **arguments):
            run()

    return stage


def _command(*words: object) -> Callable[[], None]:
    def stage() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            cli.main([str(word) for word in words], standalone_mode=False)

    return stage


_lookup = agenttape.tool(lookup_order)


def scratchpad(path: Path, steps: int) -> Stages:
    def run(system: str = SYSTEM, thought: str = "Thought") -> None:
        prompt = system
        for step in range(steps):
            text = f"{thought}: order {step} is next.\nAction: lookup_order({step})"
            reply = _call("llm", {"messages": [{"role": "user", "content": prompt}]}, {"content": text}.copy)
            prompt += f"\n{reply['content']}\nObservation: {_lookup(step)}"

    other = path.with_stem("other")
    yield "no tape", run
    yield "record", _taped(path, run, mode="record")
    yield "load", lambda: agenttape.load(path)
    yield "replay", _taped(path, run)
    yield "show", _command("show", path)
    yield "view", _command("view", path, "--output", path.with_suffix(".html"))
    yield "record, edited", _taped(other, lambda: run("Be kind. " + SYSTEM), mode="record")
    yield "diff", lambda: str(agenttape.diff(path, other))
    yield "partial replay", _taped(path, lambda: run(thought="Idea"), live="llm")


def _agent(
    steps: int, tool: Callable[[int], str], system: str = SYSTEM, call: Callable[..., Any] = _call
) -> None:
    messages: list[Any] = [{"role": "system", "content": system}]
    for step in range(steps):
        asked = [
            {"id": f"call_{os.urandom(12).hex()}", "name": tool.__name__, "arguments": {"order_id": step}}
        ]
        calls = call("llm", {"messages": messages}, {"tool_calls": asked}.copy)["tool_calls"]
        messages.append({"role": "assistant", "tool_calls": calls})
        messages.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": tool(step)})


def conversation(path: Path, steps: int) -> Stages:
    yield "no tape, sending JSON", lambda: _agent(steps, _lookup, call=_untaped_call)
    yield "record", _taped(path, lambda: _agent(steps, _lookup), mode="record")
    yield "replay", _taped(path, lambda: _agent(steps, _lookup))
    yield "record again", _taped(path, lambda: _agent(steps, _lookup), mode="record")
    yield "partial replay, `llm`", _taped(path, lambda: _agent(steps, _lookup, "Be kind."), live="llm")
    changed = agenttape.tool(lambda order_id: f"Order {order_id} is lost.", name="lookup_order")
    changed.__name__ = "lookup_order"
    yield "partial replay, `tool`", _taped(path, lambda: _agent(steps, changed), live="tool")


def signed_urls(path: Path, steps: int) -> Stages:
    @agenttape.tool
    def invoice(order_id: int) -> str:
        signature = hashlib.sha256(str(order_id).encode()).hexdigest()
        return f"{lookup_order(order_id)} https://files.test/{order_id}.pdf?X-Amz-Signature={signature}"

    yield "no tape, sending JSON", lambda: _agent(steps, invoice, call=_untaped_call)
    yield "record", _taped(path, lambda: _agent(steps, invoice), mode="record")
    yield "replay", _taped(path, lambda: _agent(steps, invoice))


def miss(path: Path, events: int) -> Stages:
    def missing() -> None:
        with contextlib.suppress(agenttape.MismatchError):
            _taped(path, lambda: _lookup(-1))()
            raise AssertionError("the call was served")

    yield "record", _taped(path, lambda: [_lookup(n) for n in range(events)], mode="record")
    yield "miss", missing


def handler(path: Path, runs: int) -> Stages:
    from langchain_core.language_models import FakeListChatModel

    from agenttape_langchain import AgentTapeCallbackHandler

    def run() -> None:
        model = FakeListChatModel(responses=[lookup_order(1)])
        recorder = AgentTapeCallbackHandler(path, mode="record")
        for number in range(runs):
            model.invoke(f"Where is order {number}?", {"callbacks": [recorder]})
        recorder.close()

    yield "record", run


def embeddings(path: Path, count: int) -> Stages:
    chance = random.Random(1)
    numbers = array.array("f", (chance.random() for _ in range(1536 + count))).tolist()

    def run() -> None:
        for first in range(0, count, 100):
            batch = range(first, min(first + 100, count))
            reply = {"vectors": [numbers[at : at + 1536] for at in batch]}
            _call("embedding", {"texts": [f"Document {at}" for at in batch]}, reply.copy)

    yield "record", _taped(path, run, mode="record")
    yield "load", lambda: agenttape.load(path)
    yield "replay", _taped(path, run)


_WORKLOADS: dict[Callable[[Path, int], Stages], tuple[str, int]] = {
    scratchpad: ("a ReAct scratchpad of {} steps", 200),
    conversation: ("a conversation of {} steps", 40),
    signed_urls: ("a new signed URL in each of {} results", 40),
    miss: ("{} unplayed tool events", 200),
    handler: ("a callback handler's {} runs", 20),
    embeddings: ("{} embeddings of 1,536 floats", 1000),
}


def _megabytes(field: str) -> float:
    found = re.search(f"{field}:(.*)kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) / 1024


def _measure(stage: Callable[[], object]) -> Figures:
    """The CPU seconds of a stage, and the megabytes by which this process's peak memory rose."""
    before, began = _megabytes("VmRSS"), time.process_time()
    stage()
    return {"seconds": time.process_time() - began, "megabytes": _megabytes("VmHWM") - before}


def _runs(stage: Callable[[], object], folder: Path) -> Iterator[Figures]:
    """Runs a stage again and again, each time in a fork, and on the files as the stage before left them."""
    with tempfile.TemporaryDirectory() as before:
        shutil.copytree(folder, before, dirs_exist_ok=True)
        while True:
            shutil.rmtree(folder)
            shutil.copytree(before, folder)
            yield forked(functools.partial(_measure, stage))


def _rows(workload: Callable[[Path, int], Stages]) -> Iterator[list[str]]:
    title, size = _WORKLOADS[workload]
    with tempfile.TemporaryDirectory() as folder:
        for _, stage in workload(Path(folder, "run.yaml"), 3):  # This imports what the stages need.
            stage()
    gc.freeze()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        smaller, larger = (
            workload(Path(first, "run.yaml"), size),
            workload(Path(second, "run.yaml"), size * 10),
        )
        for (name, short), (_, long) in zip(smaller, larger, strict=True):
            small, large = side_by_side(
                {
                    "small": functools.partial(_runs, short, Path(first)),
                    "large": functools.partial(_runs, long, Path(second)),
                }
            ).values()
            yield [
                title.format(f"{size:,} and {size * 10:,}"),
                name,
                f"{small['seconds']:.2f}, {large['seconds']:.2f}",
                f"{large['seconds'] / small['seconds']:.1f}",
                f"{small['megabytes']:.0f}, {large['megabytes']:.0f}",
                f"{max(large['megabytes'], _NOISE) / max(small['megabytes'], _NOISE):.1f}",
            ]


def main(names: list[str]) -> None:
    chosen = [workload for workload in _WORKLOADS if not names or workload.__name__ in names]
    rows = []
    for workload in chosen:
        for row in _rows(workload):
            print(*row, sep=" | ", flush=True)
            rows.append(row)
    if not names:
        header = ["workload", "stage", "CPU seconds", "times", "added MB", "times"]
        report.publish("growth", report.table(header, rows, left=2))


if __name__ == "__main__":
    main(sys.argv[1:])
