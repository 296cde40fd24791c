"""`agenttape exec`, with real programs in real processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

import agenttape
from agenttape.cli.launch.python_command import read_command
from agenttape.cli.terminal import Failure
from tests.support.process import run_python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and scripts")

PYTHON = sys.executable
UVICORN = str(Path(PYTHON).with_name("uvicorn"))
TOOLS = """
import os, sys, time, uuid
import agenttape

@agenttape.tool
def charge(what):
    with open("ran.txt", "a") as ran:
        ran.write("x")
    if what == "slow":
        print("ready", flush=True)
        time.sleep(60)
    return f"charged {what}"
"""
APP = """
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import PlainTextResponse
from starlette.routing import Route

def work(order):
    return charge(f"{order['id']} {uuid.uuid4()}")

async def pay(request):
    return PlainTextResponse(await run_in_threadpool(work, await request.json()))

app = Starlette(routes=[Route("/pay", pay, methods=["POST"])])
"""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def program(body, name="main.py"):
    Path(name).write_text(TOOLS + textwrap.dedent(body))


def bodies_run():
    return len(Path("ran.txt").read_text()) if Path("ran.txt").exists() else 0


def execute(*command, flags=(), env=None):
    return run_python("-m", "agenttape", "exec", "run.yaml", *flags, "--", *command, env=env, check=False)


def record(*command, flags=()):
    done = execute(*command, flags=["--mode", "record", *flags])
    assert done.returncode == 0, done.stderr
    return done


@contextmanager
def started(*command, mode):
    arguments = [PYTHON, "-m", "agenttape", "exec", "run.yaml", "--mode", mode, "--", *command]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def stop(process, number=signal.SIGTERM, send=os.kill):
    send(process.pid, number)
    errors = process.communicate(timeout=60)[1]
    return process.returncode, errors


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def server(mode, *options):
    port = free_port()
    with started(UVICORN, "main:app", "--port", str(port), *options, mode=mode) as process:
        while True:
            assert process.poll() is None, process.stderr.read()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        with httpx.Client(timeout=60) as client:
            yield process, lambda order: client.post(f"http://127.0.0.1:{port}/pay", json={"id": order})


def test_a_script_is_served_with_its_draws_threads_and_exit_handlers():
    program("""
        import atexit, threading
        print(charge(str(uuid.uuid4())))
        atexit.register(lambda: print(charge("at exit")))
        threading.Timer(0.1, lambda: print(charge(str(uuid.uuid4())))).start()
    """)
    recorded = record(PYTHON, "main.py")
    replayed = execute(PYTHON, "main.py", env={"AGENTTAPE_LOCKED": "1"})

    assert (replayed.returncode, replayed.stdout, replayed.stderr) == (0, recorded.stdout, "")
    assert bodies_run() == len(agenttape.load("run.yaml").events) == 3


@pytest.mark.parametrize(
    "command",
    [
        ["sub/main.py"],
        ["-uBm", "sub.main"],
        ["-X", "utf8", "-Wignore", "-c", "import sub.main"],
        ["-P", "sub"],
    ],
    ids=["script", "module", "code", "folder"],
)
def test_the_program_starts_as_it_does_without_a_tape(command):
    source = """import json, os, sys
main = sys.modules["__main__"]
print(json.dumps([sys.argv, sys.path, __name__, getattr(main, "__file__", 0), list(sys.flags), sys.warnoptions]))
print(os.environ["PYTHONPATH"], sys.customized, [name for name in os.environ if "AGENTTAPE" in name])
"""
    Path("sub").mkdir()
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import sys; sys.customized = getattr(sys, 'customized', 0) + 1")
    for name in ("main.py", "__main__.py"):
        Path("sub", name).write_text(source)
    command, env = [*command, "-I", "--", "a b"], {"PYTHONPATH": str(Path("site").resolve())}

    taped = execute(PYTHON, *command, flags=["--mode", "record"], env=env)

    assert (taped.returncode, taped.stdout) == (0, run_python(*command, env=env).stdout)


@pytest.mark.parametrize("ending", ["", "sys.exit(0)", "os._exit(0)", "sys.exit(7)"])
def test_a_swallowed_miss_gives_status_1(ending):
    Path("run.yaml").write_text("agenttape: 1\nevents: []\n")
    program(f"try:\n    charge(1)\nexcept Exception:\n    pass\n{ending}")

    done = execute(PYTHON, "main.py")

    assert (done.returncode, bodies_run()) == (1, 0)
    assert "agenttape: MismatchError" in done.stderr
    assert "--mode record" in done.stderr


def test_a_failed_program_keeps_its_status_and_the_good_cassette():
    program("charge(1)\nexec(sys.argv[1])")
    record(PYTHON, "main.py", "pass")
    good = Path("run.yaml").read_bytes()

    exited = execute(PYTHON, "main.py", "raise SystemExit(7)", flags=["--mode", "record"])
    raised = execute(PYTHON, "main.py", "1 / 0", flags=["--mode", "record"])

    assert (exited.returncode, raised.returncode) == (7, 1)
    assert "agenttape accept run.yaml" in exited.stderr
    assert "main.py" in raised.stderr.splitlines()[1]
    assert Path("run.yaml").read_bytes() == good


def test_rerun_and_gaps_work_and_children_have_no_tape():
    program("""
        import subprocess
        charge(1)
        child = "import sys; print(any(name.startswith('agenttape') for name in sys.modules))"
        subprocess.run([sys.executable, "-c", child])
    """)
    assert record(PYTHON, "main.py", flags=["--rerun", "tool:charge"]).stdout == "False\n"

    warned = execute(PYTHON, "main.py", flags=["--rerun", "tool:charge"])
    failed = execute(PYTHON, "main.py", flags=["--rerun", "tool:charge", "--gaps", "error"])

    assert (warned.returncode, failed.returncode, failed.stdout, bodies_run()) == (0, 1, "", 3)
    assert warned.stderr.count("--allow-gap process:python") == 1


def test_a_forked_child_neither_saves_nor_judges():
    program("""
        for leave in (sys.exit, os._exit):
            if not (child := os.fork()):
                leave(0)
            print(os.waitpid(child, 0)[1], os.path.exists("run.yaml"), flush=True)
        charge(1)
    """)
    assert record(PYTHON, "main.py").stdout == "0 False\n" * 2
    assert execute(PYTHON, "main.py").stdout == "0 True\n" * 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_signal_is_success_unless_it_cuts_a_call_short(number):
    program("charge(1)\ncharge(sys.argv[1])\nprint('ready', flush=True)\ntime.sleep(60)")
    outcomes = []
    for what in ("quick", "slow"):
        with started(PYTHON, "main.py", what, mode="record") as process:
            process.stdout.readline()
            outcomes.append(stop(process, number)[0])

    assert outcomes == [0, 128 + number]
    assert agenttape.load("run.yaml").events[1].response["result"] == "charged quick"
    assert Path("run.new.yaml").exists()


def test_a_program_that_ends_by_the_signals_default_action_is_saved():
    program("""
        import signal
        charge(1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    """)
    record(PYTHON, "main.py")
    assert len(agenttape.load("run.yaml").events) == 1


def test_a_live_call_is_followed_by_the_drift_and_the_new_runs_file():
    program("charge(sys.argv[1])")
    record(PYTHON, "main.py", "1")
    errors = execute(PYTHON, "main.py", "2", flags=["--live", "tool:charge"]).stderr
    assert "run.yaml: drift: " in errors and "the new run is in run.new.yaml" in errors


def test_a_server_saves_on_a_signal_and_serves_requests_in_any_order():
    program(APP)
    orders = list(range(6))
    with server("record") as (process, pay), ThreadPoolExecutor(6) as pool:
        recorded = [reply.text for reply in pool.map(pay, orders)]
        assert stop(process)[0] == 0
    with server("replay") as (process, pay):
        assert [pay(order).text for order in reversed(orders)] == recorded[::-1]
        assert stop(process, signal.SIGINT, os.killpg)[0] == 0
    with server("replay", "--reset-contextvars") as (process, pay), ThreadPoolExecutor(6) as pool:
        assert [reply.text for reply in pool.map(pay, orders)] == recorded
        assert stop(process, signal.SIGTERM, os.killpg)[0] == 0

    assert bodies_run() == 6


def test_a_server_reports_unplayed_events_and_a_miss_behind_a_500():
    program(APP)
    with server("record") as (process, pay):
        pay(1)
        assert stop(process, signal.SIGINT)[0] == 0
    with server("replay") as (process, pay):
        status, errors = stop(process)
        assert status == 1
        assert "agenttape: UnplayedError" in errors
    with server("replay") as (process, pay):
        assert pay(2).status_code == 500
        status, errors = stop(process)
        assert status == 1
        assert "agenttape: MismatchError" in errors

    assert bodies_run() == 1


@pytest.mark.parametrize(
    ("command", "env", "named"),
    [
        ([UVICORN, "main:app", "--port", "0", "--workers", "2"], {}, "--workers 2"),
        ([UVICORN, "main:app", "--port", "0"], {"WEB_CONCURRENCY": "3"}, "WEB_CONCURRENCY=3"),
        ([PYTHON, "-m", "uvicorn", "main:app", "--port", "0", "--reload"], {}, "--reload"),
        ([PYTHON, "-c", "import uvicorn; uvicorn.run('main:app', port=0, workers=2)"], {}, "workers=2"),
        (["gunicorn", "main:app"], {}, "gunicorn is refused"),
        (
            [PYTHON, "-c", "import os, sys; os.execl(sys.executable, 'python', 'main.py')"],
            {},
            "replaces itself",
        ),
        ([PYTHON, "-c", "import subprocess, sys; subprocess.call(sys.orig_argv)"], {}, "starts itself again"),
        (["main.py"], {}, "-- python main.py"),
        ([PYTHON, "-I", "main.py"], {}, "python -I"),
        (["sh", "-c", "echo x > ran.txt"], {}, "agenttape run"),
        ([PYTHON, "missing.py"], {}, "missing.py"),
    ],
)
def test_what_no_tape_can_cover_is_refused(command, env, named):
    program("charge(1)\n" + APP)

    done = execute(*command, flags=["--mode", "record"], env=env)

    assert (done.returncode, bodies_run()) == (2, 0)
    assert named in done.stderr
    assert not Path("run.yaml").exists()


def test_a_missing_cassette_stops_the_program_from_running():
    done = execute(PYTHON, "-c", "print('ran')")

    assert (done.returncode, done.stdout) == (2, "")
    assert "--mode record" in done.stderr


def test_a_console_script_runs_in_its_own_environment_if_that_has_agenttape(tmp_path):
    venv.create("other env", symlinks=True)
    python = tmp_path / "other env/bin/python"
    script = tmp_path / "pay"
    script.write_text(
        f"#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''\n{TOOLS}\nprint(charge(sys.prefix))"
    )
    script.chmod(0o755)

    refused = execute(script, flags=["--mode", "record"], env={"PYTHONPATH": None})
    assert (refused.returncode, bodies_run()) == (2, 0)
    assert "Install this version of AgentTape" in refused.stderr

    packages = next(tmp_path.glob("other env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(sys.path))
    assert record(script).stdout == execute(script).stdout == f"charged {tmp_path / 'other env'}\n"
    assert bodies_run() == 1


@pytest.mark.parametrize(
    ("header", "interpreter"),
    [
        ("#!/opt/bin/python3.12 -u", ["/opt/bin/python3.12", "-u"]),
        ("#!/usr/bin/env python3", ["python3"]),
        ("#!/usr/bin/env -S python3 -B", ["python3", "-B"]),
        ("#!/usr/bin/python3 -sE", None),
        ("#!/usr/bin/env node", None),
        ("\x7fELF", None),
    ],
)
def test_a_scripts_header_names_its_interpreter(header, interpreter):
    Path("tool").write_text(f"{header}\n")
    Path("tool").chmod(0o755)

    if interpreter:
        assert read_command(["./tool", "-m"]) == (interpreter, "script", "./tool", ["-m"])
    else:
        with pytest.raises(Failure, match="the tape cannot be put into it"):
            read_command(["./tool"])


@pytest.mark.parametrize("arguments", ["-S a.py", "-uE a.py", "-Im a", "-i a.py", "--version", "-m", "-", ""])
def test_an_interpreter_that_would_not_run_the_program_on_the_tape_is_refused(arguments):
    with pytest.raises(Failure):
        read_command(["python", *arguments.split()])


def test_it_needs_no_aiohttp():
    done = record(PYTHON, "-c", "import json, sys; print(json.dumps(list(sys.modules)))")

    assert "aiohttp" not in json.loads(done.stdout)
