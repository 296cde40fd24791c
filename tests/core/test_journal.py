"""A run that is killed loses only the calls that were in flight."""

import json
import os
import random
import signal
import stat
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

import agenttape
from agenttape import adapter
from agenttape.cli import main
from agenttape.storage import cassettes, journal
from tests.core.model import World, record, replay
from tests.support.process import ROOT, run_python

CHAT = """
import sys, uuid, agenttape
from tests.core.model import World

def chat(turns):
    world, messages = World(*(f"Answer {n}" for n in range(turns))), []
    for n in range(turns):
        messages.append({"role": "user", "content": f"Question {n} of {uuid.uuid4()}"})
        messages.append({"role": "assistant", "content": world.chat(messages)["content"]})
        print(n + 1, flush=True)
    return world.ran

if __name__ == "__main__":
    with agenttape.use_cassette(sys.argv[1], mode=sys.argv[2]):
        ran = chat(int(sys.argv[3]))
        if sys.argv[2] == "replay":
            assert not ran
        else:
            sys.stdin.read()
"""


@pytest.fixture
def start(path, tmp_path):
    (tmp_path / "chat.py").write_text(CHAT)
    started = []

    def start(turns, mode="record"):
        command = [sys.executable, tmp_path / "chat.py", path, mode, str(turns)]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        started.append(subprocess.Popen(command, env=environment, stdin=-1, stdout=-1, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def until(process, turn):
    while int(process.stdout.readline()) < turn:
        pass


def kill(process, how=signal.SIGKILL):
    process.send_signal(how)
    process.wait()
    return process.stdout.read().split()


def recover(*paths, code=0):
    result = CliRunner().invoke(main, ["recover", "--json", *map(str, paths)])
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


def on_disk(path):
    return "".join(file.read_text() for file in journal.journals_of(path))


@pytest.mark.parametrize(("seed", "how"), list(enumerate([signal.SIGKILL, signal.SIGTERM] * 2)))
def test_a_kill_at_any_moment_loses_no_call_that_had_ended(path, tmp_path, start, seed, how):
    chance = random.Random(seed)
    process, seen = start(400), chance.randrange(1, 200)
    until(process, seen)
    time.sleep(chance.random() / 100)
    ended = int([seen, *kill(process, how)][-1])
    assert not path.exists()
    (found,) = recover(path)["recovered"]
    assert found["calls"] in (ended, ended + 1)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["cassette.new.yaml", "chat.py"]
    run_python(tmp_path / "chat.py", cassettes.new_path(path), "replay", found["calls"])


def test_it_is_private_hidden_from_git_and_left_alone_while_it_runs(path, tmp_path, start):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    process = start(3)
    until(process, 3)
    folder = journal.folder_of(path)
    assert not any(stat.S_IMODE(each.stat().st_mode) & 0o077 for each in (folder, *folder.iterdir()))
    status = subprocess.run(["git", "status", "--porcelain"], cwd=tmp_path, capture_output=True, text=True)
    assert status.stdout == "?? chat.py\n"
    assert "still going on" in recover(tmp_path)["skipped"][0]["reason"]
    process.stdin.close()
    process.wait()
    process.stdin = None
    assert len(agenttape.load(path).events) == 3 and not folder.exists()


def test_the_next_run_keeps_it_and_recovery_overwrites_nothing(path, tmp_path, start, caplog):
    for turns in (2, 3):
        until(process := start(turns), turns)
        kill(process)
    record(path, lambda: World().ask("Hi."))
    assert f"agenttape recover {path}" in caplog.text
    good = path.read_text()
    cassettes.new_path(path).write_text("mine")
    found = recover(tmp_path)["recovered"]
    assert sorted(each["calls"] for each in found) == [2, 3]
    assert (path.read_text(), cassettes.new_path(path).read_text()) == (good, "mine")
    assert CliRunner().invoke(main, ["accept", "--force", found[0]["path"]]).exit_code == 0
    assert len(agenttape.load(path).events) == found[0]["calls"]


def test_an_extended_cassette_keeps_its_old_events(path, start):
    record(path, lambda: World().ask("Old."))
    until(process := start(2, "extend"), 2)
    kill(process)
    recover(path)
    assert [event.optional for event in agenttape.load(cassettes.new_path(path)).events] == [
        False,
        False,
        True,
    ]


def test_a_recovered_fork_says_where_it_began(path):
    record(path, lambda: [World().ask(question) for question in ("One", "Two", "Three")])
    with agenttape.use_cassette(path, fork=2):
        for question in ("One", "Two", "Four"):
            World().ask(question)
        (file,) = journal.journals_of(path)
        left = file.read_bytes()
    cassettes.new_path(path).unlink()
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(left)
    recover(path)
    recovered = agenttape.load(cassettes.new_path(path))
    assert (recovered.forked_after, len(recovered.events)) == (2, 3)


def test_a_torn_last_line_is_left_out_and_other_damage_is_named(path, start):
    until(process := start(3), 3)
    kill(process)
    (file,) = journal.journals_of(path)
    whole = file.read_bytes()
    file.write_bytes(whole.replace(b'"event"', b"event", 1))
    assert "line 4: the journal is damaged" in recover(path, code=2)["skipped"][0]["reason"]
    file.write_bytes(whole + b'{"message": {"ro')
    assert recover(path)["recovered"][0]["calls"] == 3


@pytest.mark.parametrize("secret", ["q8Zr" * 6, 'q8"Z\\r' * 4])
def test_a_secret_that_is_learned_later_is_scrubbed(path, secret):
    world = World("Noted.")

    def connect():
        assert "q8" not in on_disk(path) and "Noted." in on_disk(path)

    with agenttape.use_cassette(path, mode="record"):
        world.ask(json.dumps({"remember": secret}))
        assert "q8" in on_disk(path)
        call = adapter.Call("tool", "connect", {"arguments": {}})
        call.credentials = [secret]
        adapter.call(lambda: call, connect)


def test_a_later_secret_that_was_cut_across_a_stream_is_scrubbed(path):
    @agenttape.tool
    def pieces():
        yield from ("q8Zr4kT", "w2Lm9xVb7n")

    with agenttape.use_cassette(path, mode="record"):
        password = "".join(pieces())
        assert "w2Lm" in on_disk(path)
        agenttape.tool(lambda password: "Welcome.", name="log_in")(password)
        assert "w2Lm" not in on_disk(path) and "Welcome." in on_disk(path)


def test_a_full_disk_stops_neither_the_run_nor_its_recovery(path):
    record(path, lambda: World().ask("Good."))
    good = path.read_text()
    program = """
import resource, signal, sys, agenttape
from tests.core.model import World
sys.dont_write_bytecode = True  # The limit would cut a cached module short, for every later test.
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
with agenttape.use_cassette(sys.argv[1], mode="record"):
    print(len([World().ask(f"Question {n} " * 20) for n in range(100)]))
"""
    result = run_python("-c", program, path, check=False)
    assert result.stdout == "100\n" and result.stderr.count("the journal cannot be written") == 1
    assert "CassetteError" in result.stderr and path.read_text() == good
    assert 10 < recover(path)["recovered"][0]["calls"] < 100


def test_a_handler_does_not_write_its_cassette_for_every_run(path, monkeypatch):
    writes, write = [], cassettes.write
    monkeypatch.setattr(cassettes, "write", lambda *args: writes.append(write(*args)))
    world, handler = World(), adapter.WayIn(path, mode="record")
    for number in range(300):
        with handler.run():
            world.ask(f"Question {number}")
    assert len(writes) < 35 and "Question 299" in on_disk(path)
    assert len(agenttape.load(path).events) == 300
    handler.close()
    assert not journal.folder_of(path).exists()
    replay(path, lambda: [world.ask(f"Question {number}") for number in range(300)])
