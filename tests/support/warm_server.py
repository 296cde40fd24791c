"""`warm_server.py LISTENER MODULE...` imports the modules once, and forks a Python for each warm_client.py.

It never opens a tape. Where a fork could not stand for a new interpreter, the fork starts a real one.
"""

import gc
import importlib
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import sysconfig
import threading
import types
from contextlib import suppress
from typing import NamedTuple

# The interpreter and C libraries read these as they start.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "SSL_")


class Command(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]
    folder: str


class Imports:
    """Imports the modules, and notes the variables that they read and set meanwhile."""

    def __init__(self, modules):
        self._environment, self._read = dict(os.environ), set()
        sysconfig.get_config_vars()  # It reads HOME, which pytester changes, for the user's own site-packages.
        environ = type(os.environ)
        get = environ.__getitem__

        def noting(variables, name):
            # A copy of the whole environment tells nothing about what a module depends on.
            if sys._getframe(1).f_code.co_name not in ("__iter__", "copy"):
                self._read.add(name)
            return get(variables, name)

        environ.__getitem__ = noting
        for module in modules:
            with suppress(Exception):  # A program that needs the module will meet the error itself.
                importlib.import_module(module)
        environ.__getitem__ = get
        self.written = dict(os.environ.items() - self._environment.items())
        self._names = {name.partition(".")[0] for name in sys.modules} | {"sitecustomize"}

    def would_differ(self, environment, folders):
        """Whether a variable that was read has another value, or one of the folders hides an imported module."""
        changed = {name for name, _ in environment.items() ^ self._environment.items()} - {"PYTHONPATH"}
        if any(name in self._read or name.startswith(_READ_AT_START) for name in changed):
            return True
        files = [file for folder in folders if os.path.isdir(folder) for file in os.listdir(folder)]
        return any(file.removesuffix(".py") in self._names for file in files)


def serve(listener):
    """Returns a command, in the process that is to run it. The server ends when its input is closed."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        with connection:
            if os.fork() == 0:
                listener.close()
                return start(connection)
        reap(os.WNOHANG)
    reap(0)
    os._exit(0)


def reap(options):
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def start(connection):
    """Forks the program's process. Its parent passes the client's signals to it, and its status back."""
    size, streams, _, _ = socket.recv_fds(connection, 8, 3)
    command = Command(*marshal.loads(connection.recv(int.from_bytes(size), socket.MSG_WAITALL)))
    program = os.fork()
    for number, stream in enumerate(streams):
        if program == 0:
            os.dup2(stream, number)
        os.close(stream)
    if program == 0:
        return command
    threading.Thread(target=pass_signals, args=(connection, program), daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    with suppress(OSError):
        connection.sendall(b"%d\n" % status)
    os._exit(0)


def pass_signals(connection, program):
    with suppress(OSError):
        while number := connection.recv(1):
            os.kill(program, number[0])
        os.kill(program, signal.SIGKILL)  # The client was killed.


def run(command, imports):
    """Does what `python -c SOURCE`, `python -m MODULE` or `python SCRIPT` does."""
    first, *rest = command.arguments
    os.chdir(command.folder)
    home = {"-c": "", "-m": command.folder}.get(first, os.path.dirname(os.path.realpath(first)))
    listed = command.environment.get("PYTHONPATH", "").split(os.pathsep)
    folders = list(dict.fromkeys(os.path.abspath(folder) for folder in listed if folder))
    is_known_form = first in ("-c", "-m") or os.path.isfile(first)
    if not is_known_form or imports.would_differ(command.environment, [home or command.folder, *folders]):
        os.execve(sys.executable, [sys.executable, *command.arguments], command.environment)

    os.environ.clear()
    os.environ.update(command.environment | imports.written)
    sys.path[:0] = [home, *folders]
    sys.orig_argv = [sys.executable, *command.arguments]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    if first == "-m":
        sys.argv = ["-m", *rest[1:]]
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = ["-c", *rest[1:]]
        exec(rest[0], vars(main))
    else:
        sys.argv = command.arguments
        main.__file__ = os.path.abspath(first)
        with open(first, "rb") as script:
            code = compile(script.read(), main.__file__, "exec")
        exec(code, vars(main))


def main():
    del sys.path[0]
    gc.set_threshold(50_000)  # With the usual threshold, collections take a third of a framework's import.
    imports = Imports(sys.argv[2:])
    gc.freeze()
    run(serve(socket.socket(fileno=int(sys.argv[1]))), imports)


if __name__ == "__main__":
    main()
