"""Server-sent events and other bodies that arrive in pieces."""

import asyncio
import contextlib
import json
import threading

import httpx
import pytest
import requests

import agenttape
from agenttape import Fault, MismatchError, use_cassette
from tests.http.site import SSE, Chunks

EVENTS = [b"event: a\r\ndata: 1\r\n\r\n", b": ping\r\n\r\n", b"id: 7\r\ndata: two\r\ndata: lines\r\n\r\n"]


async def test_events_pass_through_as_they_arrive(client, site, twice, path):
    gates = [threading.Event() for _ in EVENTS]
    url = site.on(
        "/feed", Chunks(item for pair in zip(EVENTS, gates, strict=True) for item in pair), headers=SSE
    )

    async def program():
        got = []
        async with client.stream("GET", url) as chunks:
            async for chunk in chunks:
                gates[len(got)].set()  # The server sends the next only once this one is here.
                got.append(chunk)
        return got

    assert await twice(program) == (EVENTS, EVENTS)
    assert agenttape.load(path).events[0].response["events"] == [
        {"event": "a", "data": "1"},
        {"comment": "ping"},
        {"id": "7", "data": "two\nlines"},
    ]


async def test_lines_keep_their_chunks(client, site, twice):
    lines = ['{"n":"é"}\n'.encode(), b'{"n":2}\n']
    url = site.on("/lines", Chunks(lines), headers={"Content-Type": "application/x-ndjson"})

    async def program():
        async with client.stream("GET", url) as chunks:
            return [chunk async for chunk in chunks]

    assert await twice(program) == (lines, lines)


async def test_a_reader_that_leaves_an_open_stream(client, site, twice, path):
    url = site.on("/feed", Chunks([EVENTS[0], threading.Event()]), headers=SSE)

    async def program():
        async with client.stream("GET", url) as chunks:
            return await anext(chunks)

    assert await twice(program) == (EVENTS[0], EVENTS[0])
    assert agenttape.load(path).events[0].abandoned == "closed"
    with pytest.raises(MismatchError), use_cassette(path):
        async with client.stream("GET", url) as chunks:
            await anext(chunks), await anext(chunks)


async def test_a_stream_left_open_neither_blocks_the_tape_nor_leaks_into_the_next(client, site, path):
    url, other = (
        site.on("/feed", Chunks([EVENTS[0], threading.Event()]), headers=SSE),
        site.on("/other", "ok"),
    )
    second = path.with_name("second.yaml")
    for mode in ("record", "replay"):
        async with contextlib.AsyncExitStack() as stack:
            with use_cassette(path, mode=mode):
                chunks = await stack.enter_async_context(client.stream("GET", url))
                assert await anext(chunks) == EVENTS[0]
            with use_cassette(second, mode=mode):
                await stack.aclose()
                await client.fetch("GET", other)
    assert [event.request["url"] for event in agenttape.load(second).events] == [other]
    assert site.hits == 2


@pytest.mark.parametrize("client", ["httpx-async", "aiohttp"], indirect=True)
async def test_a_task_that_listens_until_it_is_cancelled(client, site, twice):
    url = site.on("/feed", Chunks([EVENTS[0], threading.Event()]), headers=SSE)

    async def program():
        heard = asyncio.Queue()

        async def listen():
            async with client.stream("GET", url) as chunks:
                async for chunk in chunks:
                    heard.put_nowait(chunk)

        task = asyncio.create_task(listen())
        first = await heard.get()
        await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.wait([task])
        return first, task.cancelled()

    assert await twice(program) == ((EVENTS[0], True),) * 2


def test_a_thread_that_still_listens_when_the_tape_ends(site, path):
    over = threading.Event()
    url = site.on("/feed", Chunks([EVENTS[0], over]), headers=SSE)

    def listen(response, heard):
        for _ in response.iter_bytes():
            heard.set()

    for mode in ("record", "replay"):
        with httpx.Client() as client:
            with use_cassette(path, mode=mode):
                response, heard = (
                    client.send(client.build_request("GET", url), stream=True),
                    threading.Event(),
                )
                thread = threading.Thread(target=listen, args=(response, heard))
                thread.start()
                assert heard.wait(10)
            over.set() if mode == "record" else response.close()
            thread.join()
    assert site.hits == 1


def test_requests_reads_lines_as_they_arrive(site, path):
    url = site.on("/feed", Chunks([b"data: 1\n\n", threading.Event()]), headers=SSE)
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode), requests.get(url, stream=True) as response:
            assert next(response.iter_lines()) == b"data: 1"


async def test_an_injected_disconnect_comes_in_mid_stream(client, site, path):
    url = site.on("/feed", Chunks(EVENTS), headers=SSE)
    with use_cassette(path, mode="record"):
        await client.fetch("GET", url)
    got, error = [], getattr(client.library, client.broken_error.replace("RemoteProtocol", "Read"))
    with use_cassette(path, faults=[Fault("http", "disconnect")]):
        with pytest.raises(error):
            async with client.stream("GET", url) as chunks:
                async for chunk in chunks:
                    got.append(chunk)
        await client.fetch("GET", url)
    assert got == EVENTS[:2]


async def test_a_secret_across_chunks_and_events(client, site, twice, path, monkeypatch):
    monkeypatch.setenv("VAULT_TOKEN", "lefthalf-righthalf")
    events = [
        b"data: %s\n\n" % json.dumps({"text": text}).encode() for text in ("It is lefthalf", "-righthalf.")
    ]
    urls = [
        site.on("/feed", Chunks(events), headers=SSE),
        site.on("/text", Chunks([b"lefthalf", b"-righthalf"])),
    ]

    async def program():
        return [(await client.fetch("GET", url)).content for url in urls]

    live, replayed = await twice(program)
    assert live == [b"".join(events), b"lefthalf-righthalf"]
    assert replayed == [b'data: {"text": "It is <redacted:1>"}\n\ndata: {"text": "."}\n\n', b"<redacted:1>"]
    assert "half" not in path.read_text()
