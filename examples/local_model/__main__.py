"""Serve the local model while a command runs, or until interrupted, then print what was spent."""

import argparse
import os
import shutil
import subprocess
import sys
import threading

from examples.local_model import CHAT_MODEL, LocalModel


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m examples.local_model", description=__doc__)
    parser.add_argument("--lazy", action="store_true", help="load a model only when a request needs it")
    parser.add_argument(
        "command", nargs="*", help="after --, the command to run with OpenAI clients pointed here"
    )
    arguments = parser.parse_args()
    command = arguments.command
    if command and not shutil.which(command[0]):  # Say so before the slow load.
        parser.error(f"command not found: {command[0]}")
    try:
        with LocalModel(lazy=arguments.lazy) as model:
            status = _run(command, model)
    except ModuleNotFoundError as error:
        parser.error(f"{error.name} is not installed: it comes with the `model` group of pyproject.toml")
    print(
        f"Counted at the server: {model.requests} requests, {model.tokens} tokens "
        f"({model.prompt_tokens} prompt, {model.completion_tokens} completion)"
    )
    return status


def _run(command: list[str], model: LocalModel) -> int:
    try:
        if command:
            return subprocess.run(command, env=os.environ | model.env).returncode
        print(f"Serving {CHAT_MODEL} until interrupted. Point clients at it with:")
        print(*(f"export {name}={value}" for name, value in model.env.items()), sep="\n", flush=True)
        threading.Event().wait()
    except KeyboardInterrupt:
        pass
    return 130 if command else 0


if __name__ == "__main__":
    sys.exit(main())
