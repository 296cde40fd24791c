"""A Recorder keeps the runs that it is asked to, and the program cannot tell."""

import asyncio
import base64
import errno
import json
import multiprocessing
import os
import random
import stat
import threading
import uuid

import httpx
import pytest
from openai import OpenAI

import agenttape
from agenttape import adapter
from agenttape.adapter import activation
from agenttape.engine.recovery import recover
from agenttape.storage import journal

pytestmark = pytest.mark.filterwarnings("error::agenttape.TapeWarning")

ran = []


@agenttape.tool
def echo(value):
    ran.append(value)
    return value


def ask(text):
    with OpenAI(api_key="dummy") as client:
        reply = client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    return reply.choices[0].message.content


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_failed_run_is_kept_and_replays(make, folder, provider):
    def handle(order):
        raise KeyError(ask(f"{echo(order)} {uuid.uuid4()}"))

    saved = []
    recorder = make(on_saved=saved.append)
    with recorder.run() as passed:
        echo(1)
    assert passed.path is None
    assert os.listdir(folder) == []
    with pytest.raises(KeyError, match="ok"), recorder.run(inputs={"order": (17,)}, name="../a b") as run:
        handle((17,))
    assert saved == [run.path] == list(folder.iterdir())
    assert mode_of(run.path) == 0o600

    ran.clear()
    with pytest.raises(KeyError, match="ok"), agenttape.use_cassette(run.path), recorder.run() as inner:
        handle(**agenttape.load(run.path).inputs)
    assert (provider.hits, ran, inner.path) == (1, [], None)


def test_it_sees_only_the_code_that_carries_its_run(make):
    go, recorder = threading.Event(), make()
    stranger = threading.Thread(target=lambda: go.wait() and echo("stranger"))
    stranger.start()
    with recorder.run() as run:
        go.set()
        stranger.join()
        own = threading.Thread(target=echo, args=["own"])
        own.start()
        own.join()
        late = agenttape.bind(echo)
        run.keep()
    assert late("late") == "late"
    assert [event.result for event in agenttape.load(run.path).events] == ["own"]


def test_settings_for_tests_do_not_reach_it(make, monkeypatch):
    monkeypatch.setenv("AGENTTAPE_MODE", "nonsense")
    monkeypatch.setenv("AGENTTAPE_LIVE", "llm")
    monkeypatch.setenv("AGENTTAPE_FORK", "3")
    recorder = make(keep="all")
    with recorder.run() as run:
        assert "OPENAI_API_KEY" not in os.environ
        for _ in range(30):
            echo("again")
    assert len(agenttape.load(run.path).events) == 30
    monkeypatch.setenv("AGENTTAPE_LOCKED", "1")
    with recorder.run() as locked:
        assert not adapter.is_taping()
    assert locked.path is None


def test_sampling_leaves_random_alone_and_the_hooks_in(make, monkeypatch):
    recorder, state, undone = make(sample=0.5), random.getstate(), []
    monkeypatch.setattr(activation, "_undo", lambda: undone.append(1))
    taped = 0
    for _ in range(200):
        with recorder.run():
            taped += adapter.is_taping()
    assert 40 < taped < 160
    assert (random.getstate(), undone) == (state, [])
    monkeypatch.undo()


def test_what_cannot_be_kept_is_marked_and_the_rest_is_saved(make, caplog):
    lock, loop = threading.Lock(), []
    loop += [loop, loop]

    @agenttape.tool
    def connect():
        return {"rows": [1], "lock": lock}

    with make(keep="all").run(inputs={"id": 1, "lock": lock}) as run:
        assert connect()["lock"] is lock
        assert echo(loop) is loop
        echo(2)
    cassette = agenttape.load(run.path)
    first, second, third = cassette.events
    assert cassette.inputs == {"id": 1, "lock": "<unkept lock>"}
    assert first.result == {"rows": [1], "lock": "<unkept lock>"}
    assert first.unkept.startswith("outcome: at result.lock")
    assert second.unkept.startswith("request: ")
    assert (third.result, third.unkept) == (2, None)
    assert "tool connect cannot be kept whole" in caplog.text
    with pytest.raises(agenttape.CassetteError, match=r"line \d+: .* could not keep its outcome"):
        with agenttape.use_cassette(run.path):
            connect()


def test_it_refuses_nothing(make):
    @agenttape.tool
    def talk():
        yield (yield "first")

    with make(keep="all").run() as run:
        adapter.refuse("a realtime session")
        assert adapter.call(lambda: 1 / 0, lambda: "real") == "real"
        stream = talk()
        assert (next(stream), stream.send("second")) == ("first", "second")
        child = multiprocessing.get_context("fork").Process(target=echo, args=["child"])
        child.start()
        child.join()
        assert (child.exitcode, echo("after")) == (0, "after")
    cassette = agenttape.load(run.path)
    assert [bool(event.unkept) for event in cassette.events] == [True, False]
    assert "ZeroDivisionError" in cassette.note


def test_a_fault_in_a_translation_is_logged(make, provider, monkeypatch, caplog):
    from agenttape.clients.sdk_call import SdkCall

    monkeypatch.setattr(SdkCall, "dump", lambda *_: {}["broken"])
    with make(keep="all").run() as run:
        assert ask("one") == "ok"
        monkeypatch.setattr(SdkCall, "__init__", lambda *_: {}["broken"])
        assert ask("two") == "ok"
    assert "broken" in agenttape.load(run.path).events[0].unkept
    assert "describing it failed" in caplog.text


def test_an_upload_stays_a_stream(make, provider):
    order = []

    def parts():
        order.append("read")
        yield b"{}"

    class Transport(httpx.HTTPTransport):
        def handle_request(self, request):
            order.append(type(request.stream).__name__)
            try:
                return super().handle_request(request)
            finally:
                order.append(type(request.stream).__name__)

    with make(keep="all").run() as run, httpx.Client(transport=Transport()) as client:
        headers = {"content-length": "2000000"}
        with pytest.raises(Exception, match="Too little data"):
            client.post(f"{provider.url}/files", content=parts(), headers=headers)
    assert order == ["IteratorByteStream", "read", "IteratorByteStream"]
    assert "upload is not recorded" in agenttape.load(run.path).note


def test_a_broken_disk_or_callback_is_logged(make, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    with make(tmp_path / "file" / "below", keep="all").run() as run:
        assert echo(1) == 1
    assert run.path is None
    assert "a run cannot be saved" in caplog.text

    with make(keep="all", on_saved=lambda path: 1 / 0).run() as run:
        pass
    assert run.path.exists()
    assert "on_saved raised" in caplog.text

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(KeyError), make().run(inputs=5) as run:
        {}[echo(2)]
    monkeypatch.undo()
    assert "No space left" in caplog.text
    (left,) = journal.journals_below(tmp_path)
    recovered = recover(left).path
    assert (agenttape.load(recovered).inputs, mode_of(recovered)) == (5, 0o600)


def test_a_file_holds_no_part_of_a_jwt_and_needs_no_other(make, folder):
    parts = [{"alg": "HS256"}, {"sub": "ann@example.com"}, "a signature that is long enough"]
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    picture = random.Random(1).randbytes(60_000)
    with make(keep="all", redact=["email"]).run(inputs={"note": ".".join(parts), "email": "b@c.de"}) as run:
        echo(".".join(parts))
        echo(picture)
        written = "".join(file.read_text() for file in journal.journals_below(folder))
    written += run.path.read_text()
    assert not any(secret in written for secret in [*parts, "b@c.de"])
    assert list(folder.iterdir()) == [run.path]
    assert agenttape.load(run.path).events[1].result == picture


def test_max_bytes_bounds_a_run(make):
    @agenttape.tool
    def flood():
        yield from ["x" * 1000] * 100

    with make(keep="all", max_bytes=20_000).run() as run:
        assert len(list(flood())) == 100
        assert [echo(f"{n} " * 500) for n in range(50)] == [f"{n} " * 500 for n in range(50)]
    cassette = agenttape.load(run.path)
    assert "max_bytes" in cassette.events[0].unkept
    assert "all later ones are left out" in cassette.note
    assert 3 < len(cassette.events) < 20
    assert run.path.stat().st_size < 25_000


def test_max_files_deletes_only_its_own(make, folder):
    folder.mkdir()
    others = {folder / "mine.yaml", folder / "20000101-000000-000000-0123abcd.yaml"}
    for other in others:
        other.write_text("agenttape: 2\nevents: []\n")
    recorder, paths = make(keep="all", max_files=2), []
    for _ in range(4):
        with recorder.run() as run:
            pass
        paths.append(run.path)
    assert set(folder.iterdir()) == {*others, *paths[2:]}


async def test_nothing_is_written_on_the_event_loop(make, folder, monkeypatch):
    threads = set()

    def watching(original):
        def watched(path, *args, **kwargs):
            if str(folder) in str(path):
                threads.add(threading.current_thread())
            return original(path, *args, **kwargs)

        return watched

    for name in ("open", "stat", "mkdir", "unlink", "listdir"):
        monkeypatch.setattr(os, name, watching(getattr(os, name)))
    recorder = make(keep="all")
    threads.clear()

    @agenttape.tool
    def unfinished():
        yield 1

    async def one(number):
        async with recorder.run(inputs=number) as run:
            echo(number)
            await asyncio.sleep(0.01)
            echo(number)
            next(stream := unfinished())
        stream.close()
        return run

    runs = await asyncio.gather(*map(one, range(10)))
    with recorder.run() as plain:
        echo(1)
    assert plain.path
    assert threads
    assert threading.current_thread() not in threads
    for number, run in enumerate(runs):
        assert [event.result for event in agenttape.load(run.path).events[:2]] == [number, number]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_has_threads_of_its_own(make, folder):
    recorder = make(keep="all")

    async def serve():
        async with recorder.run() as run:
            echo(os.getpid())
        assert run.path

    asyncio.run(serve())
    worker = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()), daemon=True)
    worker.start()
    worker.join(60)
    assert {agenttape.load(file).events[0].result for file in folder.iterdir()} == {os.getpid(), worker.pid}


def test_an_adapter_that_cannot_be_hooked_fails_only_tapes(make, path, monkeypatch, caplog):
    monkeypatch.setattr(activation, "_registered", [("json", lambda patches: patches.require(json, "gone"))])
    with make(keep="all").run() as run:
        echo(1)
    assert len(agenttape.load(run.path).events) == 1
    assert "json.gone is missing" in caplog.text
    with pytest.raises(agenttape.TapeError, match="gone is missing"), agenttape.use_cassette(run.path):
        pass


@pytest.mark.parametrize(
    "wrong", [{"keep": "some"}, {"sample": 2}, {"max_files": 0}, {"on_saved": 1}, {"redact": [1]}]
)
def test_a_wrong_argument_is_named(folder, wrong):
    with pytest.raises(agenttape.UsageError, match=next(iter(wrong))):
        agenttape.Recorder(folder, **wrong)
