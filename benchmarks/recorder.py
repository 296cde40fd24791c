"""Measures a Recorder: the CPU time that it adds, and a uvicorn with two workers under load.

python -m benchmarks.recorder
"""

import asyncio
import contextlib
import json
import os
import re
import signal
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
from click.testing import CliRunner

import agenttape
from agenttape import adapter
from agenttape.cli import main as command
from agenttape.storage import journal
from benchmarks import report
from tests.support.server import FakeProvider

REPLIES = {
    "awaited": (200, '"About the order of {}"'),
    "threaded": (200, '"About the order of {}"'),
    "streamed": (200, "About the order of {}"),
    "background": (200, '"queued"'),
    "failing": (500, "RuntimeError('About the order of {}') from None"),
}
ROUNDS = 4
CALLS = 10


@contextlib.contextmanager
def serving(folder: Path, loop: str) -> Iterator[str]:
    with FakeProvider() as provider, socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        provider.respond(lambda request: f"About the {request.last_text}")
        arguments = f"--workers 2 --loop {loop} --log-level critical --fd {listener.fileno()}"
        # A busy machine is slow to start workers and to reuse connections.
        arguments += " --timeout-worker-healthcheck 300 --timeout-keep-alive 300"
        server = subprocess.Popen(
            [sys.executable, "-m", "uvicorn", "benchmarks.recorder_app:app", *arguments.split()],
            env=os.environ | provider.env | {"RECORDER_FOLDER": str(folder)},
            cwd=report.ROOT,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


async def send(url: str, numbers: range, at_once: int) -> dict[float, float]:
    """Sends requests of every kind, and checks each reply. Returns each worker's memory afterwards."""
    waiting, memory = iter(numbers), {}
    tls = ssl.create_default_context()  # It is not used, but each client would make its own, which is slow.

    async def user() -> None:
        async with httpx.AsyncClient(base_url=url, timeout=300, trust_env=False, verify=tls) as client:
            for number in waiting:
                kind, mark = list(REPLIES)[number % len(REPLIES)], f"mark-{number}-"
                # The server closes the connection after an error.
                headers = {"connection": "close"} if kind == "failing" else {}
                reply = await client.post(f"/{kind}", json={"mark": mark}, headers=headers)
                status, text = REPLIES[kind]
                assert (reply.status_code, reply.text) == (status, text.format(mark)), reply.text
            if sys.platform == "linux":
                memory.update([(await client.get("/memory")).json()])

    await asyncio.gather(*(user() for _ in range(at_once)))
    return memory


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def checked_files(folder: Path) -> int:
    """Counts the requests' files. Each must hold both calls of its own request, and nothing of another."""
    count = 0
    for file in folder.glob("*-POST-*.yaml"):
        cassette = agenttape.load(file)
        assert set(re.findall(r"mark-\d+-", file.read_text())) == {cassette.inputs["json"]["mark"]}, file
        assert [(event.kind, event.succeeded) for event in cassette.events] == [("tool", True), ("llm", True)]
        count += 1
    return count


def recovered_after_a_kill(url: str, folder: Path) -> int:
    """Kills a worker in the middle of a run. Returns how many of that run's calls are recovered."""
    with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
        worker = 0
        while not worker:
            with client.stream("POST", "/hanging", json={"mark": "mark-killed"}) as reply:
                lines = reply.iter_lines()
                if worker := int(next(lines)):
                    wait_until(lambda: any('"kind": "llm"' in text for text in journal_texts(folder)))
                    os.kill(worker, signal.SIGKILL)

    def recover() -> list[dict]:
        return json.loads(CliRunner().invoke(command, ["recover", str(folder), "--json"]).stdout)["recovered"]

    wait_until(recover)
    (file,) = folder.glob("*.new.yaml")
    cassette = agenttape.load(file)
    assert (cassette.inputs["json"], file.stat().st_mode & 0o777) == ({"mark": "mark-killed"}, 0o600)
    return len(cassette.events)


def journal_texts(folder: Path) -> list[str]:
    try:
        return [file.read_text() for file in journal.journals_below(folder)]
    except FileNotFoundError:  # Its run has just ended.
        return ["ending"]


def under_load(folder: Path, requests: int, at_once: int, loop: str) -> tuple[int, list[float], int]:
    """Returns the number of files, the largest worker's memory after each round, and the calls recovered."""
    step = requests // ROUNDS
    with serving(folder, loop) as url:
        rounds = [asyncio.run(send(url, range(at, at + step), at_once)) for at in range(0, requests, step)]
        for _ in range(3):  # Background tasks and saves outlast their replies.
            time.sleep(0.3)
            wait_until(lambda: not journal_texts(folder))
        files = checked_files(folder)
        return files, [max(each.values(), default=0) for each in rounds], recovered_after_a_kill(url, folder)


def cpu_ms(work: Callable[[], object], times: int) -> float:
    """Of all threads, so with the journal's and the file's."""
    began = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - began) * 1000 / times


def added_costs(folder: Path) -> list[tuple[str, str]]:

    @agenttape.tool
    def look_up(order: int) -> dict:
        return {"order": order, "status": "on its way", "items": ["kettle", "toaster"]}

    def agent() -> None:
        """The model answers in this process, so that no server's time is counted."""
        messages = [{"role": "system", "content": "You help customers with their orders. " * 20}]
        for number in range(CALLS // 2):
            messages.append({"role": "user", "content": f"Where is {look_up(number)}? " * 3})
            call = adapter.Call("llm", "m", {"messages": messages})
            call.dump = lambda text: {"content": text}
            reply = adapter.call(lambda call=call: call, lambda: "It is on its way to you. " * 10)
            messages.append({"role": "assistant", "content": reply})

    def in_run(work: Callable[[], object], times: int = 50, **arguments: object) -> float:
        recorder = agenttape.Recorder(folder, **arguments)

        def run() -> None:
            with recorder.run(inputs={"order": 1}):
                work()

        run()
        cost = statistics.median(cpu_ms(run, times) for _ in range(5)) - cpu_ms(work, times)
        recorder.close()
        return cost

    empty, unsaved, saved = in_run(tuple), in_run(agent), in_run(agent, 10, keep="all")
    return [
        ("a run that is not sampled", f"{in_run(tuple, 5000, sample=1e-9) * 1000:.0f} µs"),
        ("opening and closing a sampled run", f"{empty:.2f} ms"),
        (
            f"a call in a run of {CALLS}, with its share of that and of the journal",
            f"{unsaved / CALLS:.2f} ms",
        ),
        ("writing that run's file, if it is kept", f"{saved - unsaved:.1f} ms"),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        costs = report.table(["what", "CPU time added"], added_costs(Path(place, "costs")))
        print(costs, flush=True)
        files, memory, recovered = under_load(Path(place, "load"), 2000, 50, "auto")
    sizes = ", ".join(f"{each:.0f}" for each in memory)
    rows = [
        ("replies that differed from the expected one", "0 of 2,000"),
        ("files with another request's data, or without one of their own calls", f"0 of {files}"),
        ("the larger worker's memory after each 500 requests", f"{sizes} MB"),
        ("calls recovered from a killed worker's run", f"{recovered} of 2"),
    ]
    report.publish("recorder", f"{costs}\n\n{report.table(['under load', 'result'], rows)}")


if __name__ == "__main__":
    main()
