"""No secret reaches a file or a message, whichever way it is written."""

import contextlib

import openai
import pytest

import agenttape
from agenttape import MismatchError, TapeWarning, use_cassette

SECRET = "violet-tractor-1987"


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)


@agenttape.tool
def echo(text):
    if "fail" in text:
        raise ValueError(text)
    return {"text": text, "file": b"\0" * 40_000 + text.encode()}


def written(path):
    data = b"".join(each.read_bytes() for each in path.parent.rglob("*") if each.is_file())
    assert b"<redacted:" in data
    return data


def test_results_errors_and_blobs(path):
    with use_cassette(path, mode="record"), contextlib.suppress(ValueError):
        assert echo(SECRET)["text"] == SECRET
        echo(f"fail {SECRET}")
    assert list(path.parent.glob("*.blobs/*"))
    assert SECRET.encode() not in written(path)


def test_the_recording_of_a_run_that_raised(path):
    with use_cassette(path, mode="record"):
        echo("plain")
    with pytest.warns(TapeWarning), pytest.raises(ValueError), use_cassette(path, mode="record"):
        echo(f"fail {SECRET}")
    assert path.with_name("cassette.new.yaml").exists()
    assert SECRET.encode() not in written(path)


def test_extending_scrubs_what_was_there_already(path, monkeypatch):
    monkeypatch.delenv("SHOP_TOKEN")
    with use_cassette(path, mode="record"):
        echo(SECRET)
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    with use_cassette(path, mode="extend", live=["tool"]):
        echo("new")
    assert SECRET.encode() not in written(path)


def test_a_miss_message(path):
    with use_cassette(path, mode="record"):
        echo("plain")
    with pytest.raises(MismatchError, match="other <redacted") as caught, use_cassette(path):
        echo(f"other {SECRET}")
    assert SECRET not in str(caught.value)


def test_a_streamed_answer_and_a_run_with_other_credentials(provider, path, monkeypatch):
    provider.replies(f"You said {SECRET}.")
    for mode, key in (("record", SECRET), ("replay", "another-key-2024")):
        monkeypatch.setenv("SHOP_TOKEN", key)
        with use_cassette(path, mode=mode):
            messages = [{"role": "user", "content": f"My key is {key}"}]
            stream = openai.OpenAI().chat.completions.create(model="m", messages=messages, stream=True)
            said = "".join(chunk.choices[0].delta.content or "" for chunk in stream)
    assert (said, provider.hits) == ("You said <redacted:1>.", 1)
    assert b"tractor" not in written(path)
