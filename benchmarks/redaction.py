"""Measures redaction: secrets that leak, values that are changed needlessly, and speed.

    python -m benchmarks.redaction TRAFFIC_FOLDER... [--against PYTHON]

Each folder holds JSON files of real exchanges, one level down. `--against` names an interpreter with another
version of AgentTape, which is measured too. If detect-secrets is installed, it gives a second opinion.
"""

import argparse
import base64
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agenttape.redaction import Redactor
from benchmarks import planted, report

SAMPLES = 30
"""For each template."""
ROUNDS = 5
_HOSTILE_SIZES = (50_000, 200_000)


def traffic(folders: list[Path]) -> list[Any]:
    """Returns each request and each reply, as a cassette holds them."""
    values = []
    for file in sorted(file for folder in folders for file in folder.glob("*/*.json")):
        for exchange in json.loads(file.read_bytes()):
            values.append(exchange["request"])
            body = exchange.get("body") or base64.b64decode(exchange.get("body_base64", "")).decode("latin-1")
            if "event-stream" in exchange["content_type"]:
                lines = [line[5:].strip() for line in body.splitlines() if line.startswith("data:")]
                values.append({"events": [{"data": line} for line in lines]})
            else:
                values.append(json.loads(body) if "json" in exchange["content_type"] else body)
    return values


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for item in value.values():
            yield from leaves(item)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def seconds(values: list[Any], rounds: int) -> float:
    """Returns the least CPU time of some rounds. Each value gets a new redactor, so nothing is remembered."""
    times = []
    for _ in range(rounds):
        redactors = [Redactor() for _ in values]
        began = time.process_time()
        for redactor, value in zip(redactors, values, strict=True):
            redactor.value(value)
        times.append(time.process_time() - began)
    return min(times)


def measure(folders: list[Path], seed: int) -> dict[str, Any]:
    """Measures the AgentTape of this interpreter."""
    os.environ.clear()
    values = traffic(folders)
    pairs = [
        pair for value in values for pair in zip(leaves(value), leaves(Redactor().value(value)), strict=True)
    ]
    library = Path(os.__file__).parent
    ordinary = {
        "real traffic": values,
        "prose": [(library / "pydoc_data" / "topics.py").read_text("utf-8").split("\n\n")],
        "source code": [file.read_text("utf-8") for file in sorted(library.glob("[a-f]*.py"))],
    }
    return {
        "clean": [Redactor().value(sample.text) for sample in planted.planted(seed, SAMPLES)],
        "values": len(pairs),
        "changed": [[old, new] for old, new in pairs if old != new],
        "seconds": {name: seconds(each, ROUNDS) for name, each in ordinary.items()},
    }


def hostile() -> str:
    """Reports how the time grows on text that is made to start a search again and again."""
    times = {
        piece: [seconds([piece * (size // len(piece))], 2) for size in _HOSTILE_SIZES]
        for piece in planted.HOSTILE
    }
    growth = max(large / small for small, large in times.values() if small > 0.005)
    slowest = max(large for _, large in times.values())
    return (
        f"{len(times)} hostile texts: from {_HOSTILE_SIZES[0]:,} to {_HOSTILE_SIZES[1]:,} characters, the time "
        f"grows at most {growth:.1f} times; the slowest takes {slowest:.1f} s."
    )


def flagged(texts: list[str]) -> list[bool]:
    """Whether detect-secrets reports something in each text that is no placeholder. It verifies nothing."""
    from detect_secrets.core import scan
    from detect_secrets.settings import default_settings

    verdicts = []
    with default_settings() as settings, tempfile.TemporaryDirectory() as folder:
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        file = Path(folder, "output.txt")
        for text in texts:
            file.write_text(text, "utf-8")
            found = [secret.secret_value or "" for secret in scan.scan_file(str(file))]
            verdicts.append(any("<redacted:" not in value for value in found))
    return verdicts


def leak_table(samples: list[planted.Planted], runs: dict[str, dict[str, Any]]) -> str:
    columns = {"planted": [True] * len(samples)}
    for name, run in runs.items():
        columns[f"leaks, {name}"] = list(map(planted.leaks, samples, run["clean"]))
    if importlib.util.find_spec("detect_secrets"):
        columns["detect-secrets flags, before"] = flagged([sample.text for sample in samples])
        columns["after"] = flagged(runs["this version"]["clean"])
    counts = [
        Counter(s.form for s, hit in zip(samples, hits, strict=True) if hit) for hits in columns.values()
    ]
    rows = [[form, *(count[form] for count in counts)] for form in planted.FORMS]
    return report.table(["form", *columns], [*rows, ["all", *(count.total() for count in counts)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--seed", type=int, default=77)
    parser.add_argument("--json", action="store_true", help="print this interpreter's measurements alone")
    arguments = parser.parse_args()
    runs = {"this version": measure(arguments.folders, arguments.seed)}
    if arguments.json:
        json.dump(runs["this version"], sys.stdout)
        return
    if arguments.against:
        command = [arguments.against, "-m", "benchmarks.redaction", "--json", f"--seed={arguments.seed}"]
        done = subprocess.run([*command, *arguments.folders], capture_output=True, check=True)
        runs["the other"] = json.loads(done.stdout)
    samples = list(planted.planted(arguments.seed, SAMPLES))
    print(leak_table(samples, runs))
    for sample, clean in zip(samples, runs["this version"]["clean"], strict=True):
        if planted.leaks(sample, clean):
            print(f"  leaks: {clean!r}")
    for name, run in runs.items():
        print(f"{name}: {len(run['changed'])} of {run['values']:,} values in the traffic are changed")
        for _, new in run["changed"]:
            print(f"  {str(new)[:200]!r}")
    for kind, taken in runs["this version"]["seconds"].items():
        ratio = (
            f", {taken / runs['the other']['seconds'][kind]:.2f} of the other's" if arguments.against else ""
        )
        print(f"{kind}: {taken * 1000:.0f} ms{ratio}")
    print(hostile())
    print(report.machine())


if __name__ == "__main__":
    main()
