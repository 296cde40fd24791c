"""Connections, processes and stray calls that a tape cannot vouch for. Every socket is this test's own."""

import asyncio
import contextlib
import ctypes.util
import http.client
import os
import platform
import poplib
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

import agenttape
from agenttape import GapError, NetworkBlockedError, TapeError, use_cassette, use_script


def script(**arguments):
    return use_script(["Unused."], match=agenttape.Match(unplayed="allow"), **arguments)


def fetch(url):
    """Makes a request through a client that has no hook."""
    with contextlib.closing(http.client.HTTPConnection(url.split("/")[2])) as connection:
        connection.request("GET", "/")
        return connection.getresponse().read()


def on_uvloop(program):
    with asyncio.Runner(loop_factory=pytest.importorskip("uvloop").new_event_loop) as runner:
        return runner.run(program)


def found(tape):
    return [(gap.kind, gap.subject) for gap in tape.gaps]


def fetch_by_socket(url):
    host, port = url.split("/")[2].split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return connection.recv(1024)


@pytest.mark.parametrize("way", [fetch, fetch_by_socket])
def test_a_connection_that_no_event_holds_is_one_gap(site, path, way):
    url = site.on("/", "ok")
    with use_cassette(path, mode="record", allow_hosts=["db.invalid"]) as tape:
        way(url)
        way(url)
    assert (found(tape), site.hits) == ([("unrecorded_connection", site.host)], 2)
    assert f'allow_hosts=["db.invalid", "{site.host}"]' in str(tape.gaps[0])
    assert " at test_runtime_gaps.py:" in str(tape.gaps[0])
    with pytest.raises(GapError), use_cassette(path, mode="record", gaps="error"):
        with contextlib.suppress(Exception):
            fetch(url)
    assert site.hits == 2


def test_a_connection_that_is_accounted_for_is_no_gap(site, path):
    url = site.on("/", "ok")
    with use_cassette(path, mode="record", gaps="error"):
        agenttape.tool(fetch)(url)
        requests.get(url)
    with use_cassette(path, mode="record", gaps="error", allow_hosts=[f"localhost:{site.server_port}"]):
        fetch(url)
    with use_cassette(path, mode="passthrough", gaps="error"):
        fetch(url)
    assert site.hits == 4


async def _exec(mark):
    await (await asyncio.create_subprocess_exec("touch", mark)).wait()


async def _shell(mark):
    await (await asyncio.create_subprocess_shell(f"touch {mark}")).wait()


def _fork(mark):
    if not (child := os.fork()):
        try:
            os.execvp("touch", ["touch", mark])
        finally:
            os._exit(1)
    os.waitpid(child, 0)


STARTS = {
    "run": ("touch", lambda mark: subprocess.run(["touch", mark])),
    "shell": ("touch", lambda mark: subprocess.run(f"touch {mark}", shell=True)),
    "several": ("sh", lambda mark: subprocess.run(f"true && touch {mark}", shell=True)),
    "system": ("touch", lambda mark: os.system(f"touch {mark}")),
    "spawn": ("touch", lambda mark: os.spawnlp(os.P_WAIT, "touch", "touch", mark)),
    "posix_spawn": (
        "touch",
        lambda mark: os.waitpid(os.posix_spawnp("touch", ["touch", mark], os.environ), 0),
    ),
    "fork": (os.path.basename(sys.executable), _fork),
    "asyncio": ("touch", lambda mark: asyncio.run(_exec(mark))),
    "uvloop": ("touch", lambda mark: on_uvloop(_exec(mark))),
    "uvloop shell": ("touch", lambda mark: on_uvloop(_shell(mark))),
}


@pytest.mark.parametrize("way", STARTS)
def test_a_process_in_replay_is_a_gap(path, tmp_path, way):
    (name, start), mark = STARTS[way], tmp_path / "mark"
    with use_cassette(path, mode="record", gaps="error"):
        start(str(tmp_path / "recorded"))
    with pytest.raises(GapError) as caught, use_cassette(path, gaps="error"), contextlib.suppress(Exception):
        start(str(mark))
    assert f'allow_gaps=["process:{name}"]' in str(caught.value)
    assert not mark.exists()
    with script() as tape:
        start(str(mark))
    assert found(tape) == [("process", f"process:{name}")]
    mark.unlink()
    with use_cassette(path, gaps="error", allow_gaps=[f"process:{name}"]):
        start(str(mark))
    assert mark.exists()


def test_exec_is_a_gap(tmp_path):
    with pytest.raises(GapError, match="process:absent"), script(gaps="error"):
        os.execv(tmp_path / "absent", ["absent"])


def test_the_standard_librarys_own_processes_and_a_live_tools_are_no_gap(monkeypatch):
    monkeypatch.setattr(platform, "_uname_cache", None)
    with script(gaps="error", live=["tool"]) as tape:
        platform.processor()
        platform.architecture()
        ctypes.util.find_library("c")
        agenttape.tool(lambda: os.system("true"), name="shell")()
    assert tape.gaps == []


async def _open_unix(address):
    (await asyncio.open_unix_connection(address))[1].close()


@pytest.mark.parametrize("run", [asyncio.run, on_uvloop])
def test_a_unix_socket_is_a_gap(run):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(address := f"{folder}/db.sock")
        server.listen()
        server.setblocking(False)
        with pytest.raises(GapError, match=r'"process:db\.sock"'), script(gaps="error"):
            run(_open_unix(address))
        with pytest.raises(BlockingIOError):
            server.accept()
        with script(gaps="error", allow_gaps=["process:db.sock"]):
            run(_open_unix(address))
        server.accept()[0].close()


@pytest.mark.parametrize("gaps", ["warn", "error"])
def test_a_stray_call_runs_unrecorded_while_all_tapes_record(tmp_path, gaps):
    ran, go = [], threading.Event()
    note = agenttape.tool(lambda: ran.append(1), name="note")
    other = use_cassette(tmp_path / "b.yaml", mode="record")
    with ThreadPoolExecutor(1) as holder, ThreadPoolExecutor(1) as pool:
        stray = pool.submit(lambda: go.wait() and note())
        second = holder.submit(other.__enter__).result()
        with (
            contextlib.suppress(GapError),
            use_cassette(tmp_path / "a.yaml", mode="record", gaps=gaps) as first,
        ):
            go.set()
            stray.exception()
        holder.submit(other.__exit__, None, None, None).exception()
    assert ran == ([1] if gaps == "warn" else [])
    for tape in (first, second):
        assert ([gap.kind for gap in tape.gaps], tape.events) == (["stray_call"], [])
        assert isinstance(tape.error, TapeError) == (gaps == "error")
    assert "agenttape.bind(function)" in str(first.gaps[0])


@pytest.mark.parametrize("connected", [True, False])
def test_uvloop_sends_no_datagram(connected):
    async def send(address):
        options = {"remote_addr": address} if connected else {"local_addr": ("127.0.0.1", 0)}
        loop = asyncio.get_running_loop()
        transport, protocol = await loop.create_datagram_endpoint(asyncio.DatagramProtocol, **options)
        assert type(protocol) is asyncio.DatagramProtocol
        with contextlib.closing(transport):
            transport.sendto(b"x", None if connected else address)

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        with pytest.raises(NetworkBlockedError), script():
            on_uvloop(send(server.getsockname()))
        with pytest.raises(BlockingIOError):
            server.recv(1)
        with script(allow_hosts=["localhost"]):
            on_uvloop(send(server.getsockname()))
        server.settimeout(10)
        assert server.recv(1) == b"x"


@pytest.fixture
def mail():
    """A server that greets, notes each line and agrees to it."""
    lines = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"+OK\r\n")
            for line in self.rfile:
                lines.append(line.strip())
                self.wfile.write(b"+OK\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.lines, server.daemon_threads = lines, True
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "send",
    [
        lambda client: client.dele(1),
        lambda client: client.sock.send(b"DELE 1\r\n"),
        lambda client: client.sock.sendall(b"DELE 1\r\n"),
        lambda client: client.sock.sendmsg([b"DELE 1\r\n"]),
    ],
)
def test_nothing_is_sent_on_an_older_connection(mail, send):
    with contextlib.closing(poplib.POP3(*mail.server_address)) as client:
        with pytest.raises(NetworkBlockedError), script():
            send(client)
        with script(allow_hosts=["localhost"]):
            client.noop()
    assert mail.lines == [b"NOOP"]


async def test_nothing_is_sent_on_an_older_stream(mail):
    reader, writer = await asyncio.open_connection(*mail.server_address)
    await reader.readline()
    with pytest.raises(NetworkBlockedError), script():
        writer.write(b"DELE 1\r\n")
    writer.close()
    assert mail.lines == []


def test_a_server_may_answer_inside_a_tape():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        with socket.create_connection(listener.getsockname()) as client, listener.accept()[0] as accepted:
            with script(gaps="error"):
                accepted.sendall(b"hello")
            assert client.recv(5) == b"hello"
