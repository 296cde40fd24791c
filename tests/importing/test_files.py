"""The command's files: how they are saved, where cassettes go, and what damage says."""

import copy
import gzip
import json
import random
import zlib
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from agenttape.importing import vcrpy
from agenttape.storage import documents
from tests.importing.support import (
    chat_interaction,
    chat_span,
    imported,
    interaction,
    run_import,
    text,
    trace,
)
from tests.importing.test_traces import parallel

CASSETTE = {"interactions": [chat_interaction("Où?", "Là.")], "version": 1}
TRACE = trace(chat_span(1, [text("user", "Où?")], text("assistant", "Là.")))
TEXTS = {
    "yaml": yaml.safe_dump(CASSETTE, allow_unicode=True),
    "json": json.dumps(CASSETTE, indent=4),
    "trace": json.dumps(TRACE, indent=2),
    "array": json.dumps([trace(), TRACE]),
    "lines": f"{json.dumps(trace())}\n\n{json.dumps(TRACE)}\n",
}


@pytest.mark.parametrize("form", TEXTS)
def test_files_as_tools_save_them(tmp_path, form):
    content = TEXTS[form]
    saved = [content.encode("utf-8-sig"), content.encode("utf-16"), content.replace("\n", "\r\n").encode()]
    for number, data in enumerate([*saved, gzip.compress(saved[0])]):
        (tmp_path / f"{number}.txt").write_bytes(data)
        [event] = agenttape.load(imported(tmp_path / f"{number}.txt")).events
        assert (event.request.messages[0].content, event.response.content) == ("Où?", "Là.")


def test_a_folder_keeps_its_layout_and_nothing_is_overwritten_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old/a").mkdir(parents=True)
    Path("old/a/one.yaml").write_text(TEXTS["yaml"], "utf-8")
    Path("old/a/one.json.gz").write_bytes(gzip.compress(TEXTS["trace"].encode()))
    Path("old/README.md").write_text("Notes.")
    written = [str(Path("new/a/one.yaml")), str(Path("new/a/one-2.yaml"))]
    assert run_import("old", to="new") == {"written": written, "skipped": []}
    Path(written[0]).write_text("mine")
    result = CliRunner().invoke(main, ["import", "old", "--to", "new"])
    assert (result.exit_code, result.stdout) == (1, "Wrote 0 cassettes to new.\n")
    assert "--force" in result.stderr
    assert Path(written[0]).read_text() == "mine"
    assert run_import("old", "--force", to="new")["written"] == written
    assert "already" in run_import("new", "--force", to="new", code=1)["skipped"][0]["reason"]


def test_a_files_content_names_no_file(tmp_path):
    named = chat_span(
        1, [text("user", "Hi")], text("assistant", "Hello"), {"gen_ai.conversation.id": "../../x"}
    )
    (tmp_path / "trace.json").write_text(json.dumps(trace({**named, "traceId": "../../x", "name": "/x"})))
    assert imported(tmp_path / "trace.json") == tmp_path / "imported" / "trace.yaml"


def with_body(body, encoding):
    both = [interaction(), interaction(body, headers={"Content-Encoding": [encoding]})]
    return yaml.safe_dump({"interactions": both})


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
DAMAGED = {
    "the file is empty": " \n",
    'line 2: the tag "!!python/object/apply:os.mkdir" is': "interactions:\n- !!python/object/apply:os.mkdir [ran]",
    "line 1: the !!binary value is damaged": "interactions: !!binary a",
    "aliases expand past the limit": LAUGHS,
    "line 1: nested too deep": '{"resourceSpans": ' + "[" * 5000 + "]" * 5000 + "}",
    "line 3: invalid JSON": TEXTS["lines"][:-9],
    "line 2: interaction 1 cannot be read: it has no 'request'": "interactions:\n- response: {}",
    "line 2: the span cannot be read": f"{json.dumps(TRACE)}\n{json.dumps(trace({'spanId': 'a'}))}",
    "its gzip data is damaged": gzip.compress(b"interactions: []")[:-9],
    ": it is too large once unpacked: the limit is 2 MB": gzip.compress(b" " * (3 << 20)),
    "line 14: interaction 2 cannot be read: it is too large": with_body(
        gzip.compress(bytes(2 << 20)), "gzip"
    ),
    "interaction 2 cannot be read: it is too large": with_body(zlib.compress(bytes(2 << 20)), "deflate"),
    "interaction 2 cannot be read: its gzip data": with_body(gzip.compress(b"hello")[:-9], "gzip"),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damage_names_the_file_the_line_and_the_cause(tmp_path, monkeypatch, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(documents, "MAX_BYTES", 2 << 20)
    monkeypatch.setattr(vcrpy, "MAX_BODY_BYTES", 1 << 20)
    content = DAMAGED[cause]
    Path("bad.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    Path("good.yaml").write_text(TEXTS["yaml"], "utf-8")
    report = run_import("bad.yaml", "good.yaml", to="new", code=2)
    [skipped] = report["skipped"]
    assert skipped["reason"].startswith("bad.yaml")
    assert cause in skipped["reason"]
    assert report["written"] == [str(Path("new/good.yaml"))]
    assert not Path("ran").exists()


ODD = (
    None,
    True,
    -1,
    1e300,
    10**30,
    "",
    "x",
    "\0",
    "{",
    [],
    [[]],
    [1],
    {},
    {"$type": "x"},
    {"role": 1},
    [{}],
)


def mutated(value, chance):
    """The value with one part replaced or removed, also inside text that is JSON."""
    if isinstance(value, str) and value.startswith(("[{", '{"')):
        return json.dumps(mutated(json.loads(value), chance))
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.05:
        return chance.choice(ODD)
    value = copy.copy(value)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.05:
        del value[key]
    else:
        value[key] = mutated(value[key], chance)
    return value


def test_any_damage_gives_a_cassette_that_loads_or_a_reason(tmp_path):
    chance = random.Random(16)
    samples = [{"interactions": [chat_interaction(), interaction()]}, trace(*parallel())]
    (tmp_path / "old").mkdir()
    for number in range(400):
        content = json.dumps(mutated(samples[number % 2], chance), indent=1).encode()
        if number % 9 == 0:
            at = chance.randrange(len(content))
            content = content[:at] + chance.randbytes(2) + content[at + chance.randrange(50) :]
        (tmp_path / "old" / f"{number}.json").write_bytes(content)
    report = run_import(tmp_path / "old", to=tmp_path / "new", code=2)
    for path in report["written"]:
        agenttape.load(path)
    paths = [*report["written"], *(each["path"] for each in report["skipped"])]
    assert {int(Path(path).stem.partition("-")[0]) for path in paths} == set(range(400))
