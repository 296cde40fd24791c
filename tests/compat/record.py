"""Freezes a set of cassettes with the AgentTape that this interpreter has installed.

    python -m tests.compat.record tests/compat/format2 [MODULE | MODULE/PROGRAM]...

It records each program that has no cassette in the folder yet, and writes beside it the objects of its replay.
"""

import importlib
import pkgutil
import re
import sys
from pathlib import Path

import yaml

import agenttape
import tests.conftest  # noqa: F401 (It cuts the process off from real services.)
from tests.compat import programs
from tests.compat.world import World


def program_names(modules):
    for module in modules or [found.name for found in pkgutil.iter_modules(programs.__path__)]:
        if "/" in module:
            yield module
            continue
        for name in vars(importlib.import_module(f"{programs.__name__}.{module}")):
            if name.startswith("run_"):
                yield f"{module}/{name.removeprefix('run_')}"


def freeze(name, path):
    with World() as world:
        live = world.play(name, path, "record")
    note = f"Recorded by AgentTape {agenttape.__version__} from scripted replies. No real model was called."
    if world.typed:
        _type_in(path, world.typed)
        note += " The outcomes were then replaced by typed ones."
    first, _, rest = path.read_text("utf-8").partition("\nevents:")
    first = re.sub(r"\nnote:.*(\n .*)*", "", first)  # A Recorder writes a note of its own.
    path.write_text(f"{first}\nnote: {note}\nevents:{rest}", "utf-8")

    with World() as again:
        replayed = again.play(name, path, "replay")
        assert again.play(name, path, "replay") == replayed, f"two replays of {name} differ"
        assert again.real_calls == [], f"the replay of {name} made real calls"
    path.with_suffix(".objects.json").write_text(replayed, "utf-8")
    print(name, "" if world.typed or replayed == live else "(its replay differs from the live run)")


def _type_in(path, outcomes):
    document = yaml.safe_load(path.read_text("utf-8"))
    for event, outcome in zip(document["events"], outcomes, strict=True):
        for key in ("response", "error", "hash", "duration_ms"):
            event.pop(key, None)
        event.update(outcome)
    path.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=110), "utf-8")


def main(folder, *modules):
    for name in program_names(modules):
        path = Path(folder, f"{name}.yaml")
        if path.exists():
            continue
        try:
            freeze(name, path)
        except BaseException:
            path.unlink(missing_ok=True)
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
