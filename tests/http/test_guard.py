"""The network guard, against this test's own server. Names under .invalid are blocked before any lookup."""

import _socket
import asyncio
import contextlib
import http.client
import socket
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest
import requests
import tiktoken.load
import urllib3

import agenttape
from agenttape import MismatchError, NetworkBlockedError, TapeWarning, use_cassette
from agenttape.config.hosts import Hosts
from agenttape.errors import UsageError


@pytest.fixture
def empty(path):
    path.write_text("agenttape: 1\nevents: []\n")
    return path


def _with(sock, method, *args):
    with contextlib.closing(sock):
        getattr(sock, method)(*args)


async def _open(address):
    (await asyncio.open_connection(*address))[1].close()


def _in_thread(address):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(socket.create_connection, address).result().close()


WAYS = {
    "create_connection": lambda address: socket.create_connection(address).close(),
    "connect": lambda address: _with(socket.socket(), "connect", address),
    "connect_ex": lambda address: _with(socket.socket(), "connect_ex", address),
    "_socket": lambda address: _with(_socket.socket(), "connect", address),
    "asyncio": lambda address: asyncio.run(_open(address)),
    "thread": _in_thread,
    "urllib": lambda address: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        "http://{}:{}/".format(*address)
    ),
    "urllib3": lambda address: urllib3.request("GET", "http://{}:{}/".format(*address)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_connection_is_blocked_and_the_error_sticks(site, empty, way):
    site.on("/", "ok")
    with pytest.raises(NetworkBlockedError) as caught, use_cassette(empty), contextlib.suppress(Exception):
        WAYS[way](site.server_address)
    assert f'allow_hosts=["{site.host}"]' in str(caught.value)
    assert not site.connections
    with use_cassette(empty, allow_hosts=[site.host]):
        WAYS[way](site.server_address)
    WAYS[way](site.server_address)


def test_a_datagram_is_blocked(empty):
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        with pytest.raises(NetworkBlockedError), use_cassette(empty):
            own.sendto(b"x", own.getsockname())


@pytest.mark.parametrize("way", ["create_connection", "connect", "connect_ex", "asyncio", "urllib"])
def test_a_name_is_blocked_before_it_is_looked_up(empty, way):
    with pytest.raises(NetworkBlockedError, match=r"to shop\.invalid:81 was blocked"), use_cassette(empty):
        WAYS[way](("shop.invalid", 81))


@pytest.mark.parametrize("way", ["create_connection", "connect", "asyncio"])
@pytest.mark.parametrize("entry", ["localhost", "local*", "http://LOCALHOST:{port}/"])
def test_an_allowed_name_frees_its_addresses(site, empty, way, entry):
    with use_cassette(empty, allow_hosts=[entry.format(port=site.server_port)]) as tape:
        WAYS[way](("localhost", site.server_port))
    assert tape.error is None


def test_another_port_is_not_allowed(site, empty):
    with (
        pytest.raises(NetworkBlockedError),
        use_cassette(empty, allow_hosts=[f"localhost:{site.server_port - 1}"]),
    ):
        socket.create_connection(site.server_address)


def test_a_standard_library_connection_that_was_already_open(site, empty):
    with contextlib.closing(http.client.HTTPConnection(site.host)) as connection:
        connection.request("GET", "/")
        connection.getresponse().read()
        with pytest.raises(NetworkBlockedError), use_cassette(empty):
            connection.request("GET", "/")
    assert site.hits == 1


async def test_a_websocket_on_a_connection_that_was_already_open(site, empty):
    async with aiohttp.ClientSession() as session:
        await (await session.get(site.url)).read()
        with pytest.raises(NetworkBlockedError), use_cassette(empty):
            await session.ws_connect(site.url)
    assert site.hits == 1


def test_a_live_tool_may_connect_and_nothing_else(site, path):
    @agenttape.tool
    def ping():
        WAYS["thread"](site.server_address)

    with use_cassette(path, mode="record"):
        ping()
    with use_cassette(path, live=["tool"]):
        ping()
    with pytest.raises(NetworkBlockedError), use_cassette(path, live=["tool"]):
        ping()
        socket.create_connection(site.server_address)


def test_a_thread_that_outlives_the_replay_is_blocked(site, empty):
    go, errors = threading.Event(), []

    def late():
        go.wait()
        try:
            socket.create_connection(site.server_address).close()
        except NetworkBlockedError as error:
            errors.append(error)

    with use_cassette(empty):
        thread = threading.Thread(target=late)
        thread.start()
    socket.create_connection(site.server_address).close()
    go.set()
    thread.join()
    assert len(errors) == 1


def test_a_tokenizer_download_is_named(site, empty):
    url = site.on("/ranks", "YQ== 0")
    with (
        pytest.raises(MismatchError, match=r"(?s)download by tiktoken.*TIKTOKEN_CACHE_DIR"),
        use_cassette(empty),
    ):
        tiktoken.load.read_file(url)
    assert site.hits == 0
    with use_cassette(empty, allow_hosts=[site.host]):
        assert tiktoken.load.read_file(url) == b"YQ== 0"


def test_a_recorded_download_replays_with_a_cold_cache_or_a_warm_one(site, path):
    url, other = site.on("/ranks", "YQ== 0"), site.on("/other", "ok")
    with pytest.warns(TapeWarning, match="download by tiktoken"), use_cassette(path, mode="record"):
        tiktoken.load.read_file(url)
        requests.get(other)
    with use_cassette(path):
        assert tiktoken.load.read_file(url) == b"YQ== 0"
        requests.get(other)
    with use_cassette(path):
        requests.get(other)
    assert site.hits == 2


@pytest.mark.parametrize(
    ("entry", "host", "port", "allowed"),
    [
        ("*.example.test", "API.example.test.", 443, True),
        ("*.example.test", "example.test.evil.test", 443, False),
        ("example.test:443", "example.test", 80, False),
        ("[::1]:80", "0:0:0:0:0:0:0:1", 80, True),
        ("::1", "127.0.0.1", 80, True),
        ("127.0.0.1", "::ffff:127.0.0.1", 80, True),
        ("bücher.test", "xn--bcher-kva.test", 80, True),
    ],
)
def test_entries(entry, host, port, allowed):
    assert Hosts([entry]).allow(host, port) is allowed


@pytest.mark.parametrize(
    "entry", ["", "a b", "host:port", "host:70000", "https://host/path", "abc:", "[zz]", 80]
)
def test_a_bad_entry(entry):
    with pytest.raises(UsageError, match="allow_hosts takes"):
        Hosts([entry])
