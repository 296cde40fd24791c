"""What format 2 added, with no framework: new parts of a request, schedules, marks and typed values."""

import argparse
import array
import asyncio
import collections
import io
import ipaddress
import pathlib
import re
import sqlite3
import subprocess
import types
import zoneinfo
from contextlib import closing, suppress
from datetime import timedelta, timezone

import anthropic
import httpx
import numpy
import openai
import pandas
import pydantic.v1

import agenttape
from tests.compat.world import KEY, bodies
from tests.support.server import Status

QUESTION = [{"role": "user", "content": "Where is order 17?"}]


def run_request_keys(world):
    world.provider.replies("It shipped.", "On Monday.", "Yes.", Status(400, "No role."), "By ship.")
    with openai.OpenAI(base_url=world.provider.url, api_key=KEY, max_retries=0) as client:
        create = client.chat.completions.create
        query = {"route": "europe-west", "tenant": "the-shop-around-the-corner"}
        seen = [
            create(model="gpt-test", messages=QUESTION, extra_query=query).choices[0].message.content
            for _ in range(2)
        ]
        tools = [{"type": "function", "name": "lookup", "parameters": {"type": "object"}}]
        seen.append(client.responses.create(model="gpt-test", input="Shipped?", tools=tools).output_text)
        try:
            create(model="gpt-test", messages=[{"content": "Who says this?"}])
        except openai.BadRequestError as error:
            seen.append(error)
    with anthropic.Anthropic(base_url=world.provider.root, api_key=KEY, max_retries=0) as client:
        reply = client.beta.messages.create(
            model="claude-test", max_tokens=9, messages=QUESTION, betas=["b-1"]
        )
    return [*seen, reply.content[0].text]


class Shop:
    @agenttape.tool
    def stock(self, item):
        bodies.append(item)
        return 3


@agenttape.tool(rerun=True)
def report(item):
    return f"{Shop().stock(item)} left."


def run_rerun_and_class(world):
    return report("tea")


def run_marked_events(world):
    world.typed = [
        {"format": 1, "request": {"arguments": {"item": "tea"}}, "response": {"result": 1}},
        {"borrowed": True, "response": {"result": 2}},
        {"lacks": "class settings", "request": {"arguments": {"item": "milk"}}, "response": {"result": 3}},
    ]
    return [Shop().stock(item) for item in ("tea", "coffee", "milk")]


def _error_class():
    class Refused(Exception):
        pass

    return Refused


Missing, Forbidden = _error_class(), _error_class()


def run_errors_of_one_name(world):
    @agenttape.tool
    def fetch():
        bodies.append("fetch")
        raise Missing("No such order.")

    try:
        fetch()
    except Forbidden:
        return "forbidden"
    except Missing:
        return "missing"


async def run_schedules(world):
    @agenttape.tool
    async def wait(seconds, stubborn=False):
        bodies.append(seconds)
        ticket = len(bodies)
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            if not stubborn:
                raise
        return [seconds, ticket]

    racers = [asyncio.create_task(wait(seconds)) for seconds in (0.4, 0.1)]
    seen = [[await each for each in asyncio.as_completed(racers)]]
    seen.append(await asyncio.gather(wait(0.01), wait(0.01)))

    slow = asyncio.create_task(wait(0.5))
    done, _ = await asyncio.wait([slow], timeout=0.05)
    seen.append([len(done), await slow])

    stubborn = asyncio.create_task(wait(60, stubborn=True))
    await wait(0.05)
    stubborn.cancel()
    with suppress(asyncio.CancelledError):
        seen.append(await stubborn)
    return seen


class Parcel(pydantic.v1.BaseModel):
    weight: int


def _library_values():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("select 17 as id").fetchone()
    return [
        *(range(1, 9, 2), slice(1, 5), array.array("i", [1, 2]), re.compile("a+", re.I)),
        *(pathlib.PurePosixPath("a/b"), pathlib.PureWindowsPath("c:/a"), httpx.URL("http://shop.test/a")),
        *(ipaddress.ip_address("192.0.2.1"), ipaddress.ip_network("192.0.2.0/24")),
        *(zoneinfo.ZoneInfo("UTC"), timezone(timedelta(hours=1), "CET")),
        *({"a": 1}.keys(), {"a": 1}.items(), types.MappingProxyType({"a": 1}), io.StringIO("text")),
        *(collections.ChainMap({"a": 1}), collections.UserList([1]), argparse.Namespace(a=1)),
        *(subprocess.CompletedProcess(["ls"], 0, "a\n"), row, Parcel(weight=2)),
        *(numpy.array([1, 2], "int16"), numpy.array(["a", "b"]), numpy.str_("")),
        *(pandas.Timestamp("2026-01-02T03:04:05Z"), pandas.Timedelta(seconds=5), pandas.NA, pandas.NaT),
        *(pandas.Series([1.5, 2.5], name="price"), pandas.DataFrame({"id": [17, 18], "paid": [True, False]})),
    ]


def _shown(value):
    """A value's class, and its content in a form that holds no address."""
    if isinstance(value, io.StringIO):
        content = value.getvalue()
    elif isinstance(value, sqlite3.Row):
        content = dict(value)
    elif isinstance(value, pandas.DataFrame | pandas.Series):
        content = value.to_json()
    else:
        content = repr(value)
    return [type(value).__name__, content]


def run_library_values(world):
    @agenttape.tool
    def values():
        bodies.append("values")
        return _library_values()

    return [_shown(value) for value in values()]
