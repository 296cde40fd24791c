"""Measuring in forks of this process, which start with everything imported and nothing hooked."""

import functools
import multiprocessing
import os
import resource
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.connection import wait
from typing import Any

Figures = dict[str, Any]
# Each contender is measured for so many CPU seconds, or so many runs, at least.
_SECONDS, _RUNS = 2.0, 20


def _start(work: Callable[[], Iterator[Figures]]) -> tuple[Any, Any]:
    """Returns a fork, and the pipe through which it sends what `work` yields."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            for figures in work():
                sender.send(figures)
        except Exception as error:
            print(f"{type(error).__name__}: {str(error)[:100]}", file=sys.stderr)
            sender.send({"failed": "error"})

    process = context.Process(target=child)
    process.start()
    sender.close()
    return process, receiver


def _receive(receiver: Any) -> Figures:
    try:
        return dict(receiver.recv())
    except EOFError:
        return {"failed": "over the cap"}


def forked(work: Callable[[], Figures]) -> Figures:
    process, receiver = _start(lambda: iter([work()]))
    try:
        return _receive(receiver)
    finally:
        process.join()


def _is_enough(runs: list[Figures]) -> bool:
    return len(runs) >= _RUNS or sum(run["seconds"] for run in runs) >= _SECONDS


def side_by_side(contenders: Mapping[str, Callable[[], Iterator[Figures]]]) -> dict[str, Figures]:
    """Runs the contenders at once on one core, each again and again. Returns their mean `seconds`.

    A shared machine's speed drifts by a factor of two from one second to the next. On one core the processes take
    turns every few milliseconds, so they all meet the same drift. Any other figure is that of the first run.
    """
    stop = multiprocessing.get_context("fork").Event()
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    core = cores[int(os.environ.get("BENCH_CORE", 0)) % len(cores)] if cores else None

    def repeated(name: str) -> Iterator[Figures]:
        if core is not None and sys.platform == "linux":
            os.sched_setaffinity(0, [core])
        for figures in contenders[name]():
            if stop.is_set():
                return
            yield figures

    started = {name: _start(functools.partial(repeated, name)) for name in contenders}
    running = {receiver: name for name, (_, receiver) in started.items()}
    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    while not all(_is_enough(runs[name]) for name in running.values()):
        for receiver in wait(list(running)):
            figures = _receive(receiver)
            if "failed" in figures:
                runs[running.pop(receiver)] = [figures]
            else:
                runs[running[receiver]].append(figures)
    stop.set()
    for process, _ in started.values():
        process.join()
    return {
        name: own[0]
        if "failed" in own[0]
        else own[0] | {"seconds": statistics.mean(run["seconds"] for run in own)}
        for name, own in runs.items()
    }
