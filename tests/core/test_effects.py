"""What a served tool did to its run happens again in replay."""

import asyncio

import pytest

import agenttape
from agenttape import adapter

seen = []


def report(value, since=0):
    seen.append(value)
    PROGRESS.record(value, since=since)


async def areport(call, value):
    report(("awaited", value))


PROGRESS = adapter.Effect("sample.progress", lambda call, value: report(value))
AWAITED = adapter.Effect("sample.awaited", lambda call, value: report(value), areport)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.yaml"


def passes(path, run, **replay):
    found = []
    for mode in ("record", "replay"):
        seen.clear()
        with agenttape.use_cassette(path, mode=mode, **(replay if mode == "replay" else {})):
            run()
        found.append(list(seen))
    return found


def test_effects_come_back_in_order_as_they_were_even_if_the_tool_raised(path):
    bodies = []

    @agenttape.tool
    def inner():
        report((1, 2))

    @agenttape.tool
    def outer():
        bodies.append(1)
        report({"done": 0})
        seen[-1]["done"] = 1
        inner()
        raise KeyError("lost")

    def run():
        with pytest.raises(KeyError):
            outer()

    assert passes(path, run)[1] == [{"done": 0}, (1, 2)]
    assert bodies == [1]
    assert passes(path, run, rerun=["tool:outer"])[1] == [{"done": 1}, (1, 2)]


def test_a_write_to_what_the_body_made_is_not_its_effect(path):
    @agenttape.tool
    def work():
        report("private", since=adapter.Effect.mark())

    assert passes(path, work) == [["private"], []]


def test_an_async_tool_awaits_its_effects(path):
    @agenttape.tool
    async def work():
        AWAITED.record(1)

    assert passes(path, lambda: asyncio.run(work()))[1] == [("awaited", 1)]


def test_a_secret_in_an_effect_is_redacted(path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", secret := "sk-" + "a1B2c3D4" * 5)
    passes(path, agenttape.tool(lambda: report(f"using {secret}"), name="work"))
    assert secret not in path.read_text()


def test_a_value_that_cannot_be_kept_is_a_warning(path, caplog):
    assert passes(path, agenttape.tool(lambda: report(object()), name="work"))[1] == []
    assert caplog.text.count("sample.progress of tool work does not happen in replay") == 2


@pytest.mark.parametrize(
    ("new", "message"),
    [("effect: sample.progres", "no effect 'sample.progres'"), ("of: state", "either a path or an effect")],
)
def test_a_damaged_effect_names_the_file_and_the_line(path, new, message):
    work = agenttape.tool(lambda: report(1), name="work")
    passes(path, work)
    path.write_text(path.read_text().replace("effect: sample.progress", new))
    with pytest.raises(agenttape.CassetteError, match=rf"run.yaml\D+\d+.*{message}"):
        with agenttape.use_cassette(path, mode="replay"):
            work()
