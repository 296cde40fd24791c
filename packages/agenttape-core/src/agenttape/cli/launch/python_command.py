"""Reading a command line: which interpreter it starts, and what that is to run."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from typing import Literal, NamedTuple

from agenttape.cli.terminal import Failure

GUNICORN = (
    "gunicorn is refused: it serves from worker processes, and a tape covers one process. Run uvicorn itself."
)

_PYTHON = re.compile(r"(python|pypy)[\d.]*[dtw]?(\.exe)?", re.IGNORECASE)
# Installers write this header where the interpreter's path is too long for `#!`, or has a space.
_SHELL_HEADER = re.compile(r"""'''exec' (.+) "\$0" "\$@"$""")
_BESIDE_SCRIPT = """"$(dirname -- "$(realpath -- "$0")")"/"""
_OPTION = re.compile(r"-([^cmWX]*)(?:([cmWX])(.*))?", re.DOTALL)


class PythonCommand(NamedTuple):
    interpreter: list[str]
    """The executable and its options."""
    kind: Literal["script", "module", "code"]
    target: str
    """The script's path, the module's name, or the code."""
    arguments: list[str]

    def is_run_by(self, command: list[str]) -> bool:
        """Whether another command line runs the same program with the same arguments."""
        start = len(command) - len(self.arguments) - 1
        if start < 1 or not _is_python(command[0]) or command[start + 1 :] != self.arguments:
            return False
        return os.path.abspath(command[start]) == os.path.abspath(self.target)


def read_command(program: list[str]) -> PythonCommand:
    """Raises a Failure for a command that cannot run on a tape."""
    if os.path.basename(program[0]) == "gunicorn":
        raise Failure(GUNICORN)
    if not _is_python(program[0]):
        script = shutil.which(program[0])
        if script is None and program[0].endswith(".py") and os.path.isfile(program[0]):
            raise Failure(f"{program[0]} is not an executable. Write `-- python {shlex.quote(program[0])}`.")
        if script is None:
            raise Failure(f"{program[0]} cannot be run: there is no such executable")
        interpreter = _interpreter_of(script)
        if not (interpreter and _is_python(interpreter[0])):
            raise Failure(
                f"{program[0]} is not a Python program, so the tape cannot be put into it. If it starts one, name "
                "that instead, as in `-- python -m uvicorn app:app`; a launcher such as `uv run` or `env` goes "
                "before `agenttape`. For a program in another language, use `agenttape run`."
            )
        program = [*interpreter, script, *program[1:]]
    return _split(program)


def _is_python(executable: str) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(executable)))


def _interpreter_of(script: str) -> list[str]:
    """The command that a script's header names. It is empty if the file has none."""
    with open(script, "rb") as file:
        first, second = (os.fsdecode(file.readline(4096)).strip() for _ in range(2))
    if not first.startswith("#!"):
        return []
    words = first[2:].split()
    if header := _SHELL_HEADER.match(second):
        folder = shlex.quote(os.path.dirname(os.path.realpath(script)) + os.sep)
        return shlex.split(header[1].replace(_BESIDE_SCRIPT, folder))
    if words and os.path.basename(words[0]) == "env":
        return words[2:] if words[1:2] == ["-S"] else words[1:]
    return words


def _split(program: list[str]) -> PythonCommand:
    """Tells the interpreter's own options from the program, as Python does."""
    interpreter, rest = program[:1], program[1:]
    while rest and rest[0].startswith("-") and rest[0] != "-":
        word = rest.pop(0)
        if word == "--":
            break
        if word == "--check-hash-based-pycs" and rest:
            interpreter += [word, rest.pop(0)]
            continue
        option = _OPTION.fullmatch(word)
        assert option
        switches, letter, value = option.groups()
        _check_switches(switches, word)
        if switches:
            interpreter.append(f"-{switches}")
        if letter is None:
            continue
        if not (value or rest):
            raise Failure(f"python -{letter} needs a value")
        value = value or rest.pop(0)
        if letter in "cm":
            return PythonCommand(interpreter, "code" if letter == "c" else "module", value, rest)
        interpreter += [f"-{letter}", value]
    if not rest or rest[0] == "-":
        raise Failure(f"give {program[0]} a script, -m MODULE or -c CODE to run")
    return PythonCommand(interpreter, "script", rest[0], rest[1:])


def _check_switches(switches: str, word: str) -> None:
    for switch in switches:
        if switch in "ISE":
            raise Failure(
                f"python -{switch} asks for an interpreter to which nothing is added, so the tape cannot be put "
                "into it. Leave that option out."
            )
        if switch not in "bBdOPqRsuv":
            raise Failure(f"python {word} cannot be used with `agenttape exec`")
