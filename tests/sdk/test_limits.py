"""Polling and sampling are no loop by default, and a `repeats` that the user wrote holds for both."""

import contextlib
import dataclasses

import openai
import pytest

import agenttape
from agenttape import Limits
from tests.sdk.apis import Chat


def poll(api):
    with contextlib.suppress(openai.NotFoundError):
        api.client.responses.retrieve("resp_1")


@pytest.mark.parametrize("limits", [None, Limits(calls=500), dataclasses.replace(Limits(), calls=500)])
def test_polling_records_and_replays(limits, provider, path):
    api = Chat()
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode, limits=limits):
            for _ in range(110):
                poll(api)
    assert provider.hits == 110


@pytest.mark.parametrize(
    ("step", "limits", "calls", "rounds"),
    [
        (Chat.create, None, 100, 100),
        (lambda api: [api.create("Write."), api.create("Judge.")], None, 20, 10),
        (Chat.create, Limits(repeats=10), 10, 10),
        (poll, Limits(repeats=10), 10, 10),
    ],
)
def test_a_loop_is_stopped_at_its_limit(step, limits, calls, rounds, provider, path):
    api = Chat()
    with (
        pytest.raises(agenttape.LoopError, match=f"repeated {rounds} times"),
        agenttape.use_cassette(path, mode="passthrough", limits=limits),
    ):
        for _ in range(200):
            step(api)
    assert provider.hits == calls


def test_the_default_reads_as_ten():
    assert (Limits().repeats, repr(Limits())) == (10, "Limits(repeats=10, calls=10000)")
