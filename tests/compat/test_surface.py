"""What a release made public keeps working. Additions are fine, if no old caller needs to know of them."""

import json
import re
from pathlib import Path

import pytest

import agenttape
from tests.compat import surface

RELEASES = {path.stem: path for path in Path(__file__).with_name("released").glob("*.json")}
POSITIONAL = ("positional_only", "positional_or_keyword")

# Each key of [tool.agenttape] in 0.1.0. The keys of `match` may also stand in the table itself.
SETTINGS = """
[tool.agenttape]
mode = "replay"
live = []
locked = false
freeze = ["time", "uuid", "random"]
own_packages = ["shop"]
redact = ["ssn", { regex = 'ACCT-[0-9]+' }]
latency = 0.0
allow_hosts = ["shop.test:5432"]
limits = { repeats = 20, calls = 50 }
placeholder_keys = ["SHOP_API_KEY"]
"""
MATCH_SETTINGS = """
order = "any"
unplayed = "error"
portable = false
ignore = ["arguments.request_id"]
fuzzy = { "messages[*].content" = "timestamp", "arguments.ticket" = { regex = 'T-[0-9]+' } }
"""


@pytest.fixture(params=sorted(RELEASES))
def released(request):
    return json.loads(RELEASES[request.param].read_text("utf-8"))


def signature_breaks(old, new):
    """Each parameter is `[name, kind]`, or `[name, kind, default]`."""
    unmatched = list(new)
    for position, (name, kind, *default) in enumerate(old):
        if kind in POSITIONAL:
            fits = [each for each in new[position : position + 1] if each[1] in (kind, POSITIONAL[1])]
        elif kind == "keyword_only":
            fits = [each for each in new if each[1] in (kind, POSITIONAL[1])]
        else:
            fits = [each for each in new if each[1] == kind]
        if kind in ("keyword_only", POSITIONAL[1]):
            fits = [each for each in fits if each[0] == name]
        if not fits:
            yield f"the parameter {name} is gone, or has another place or kind"
            continue
        unmatched.remove(fits[0])
        if default and fits[0][2:] != default:
            yield f"the default of {name} is not {default[0]}"
    takes_more = any(kind == "var_positional" for _, kind, *_ in old)
    for name, kind, *default in unmatched:
        if not (default or kind.startswith("var_")):
            yield f"the new parameter {name} is required"
        elif takes_more and kind in POSITIONAL:
            yield f"the new parameter {name} takes an argument from *args"


def name_breaks(old, new):
    if new is None:
        yield "it is gone"
    elif old["kind"] not in ("value", new["kind"]):
        yield f"its kind was {old['kind']}, and is {new['kind']}"
    elif old["kind"] == "class":
        yield from (f"it does not derive from {base}" for base in old["bases"] if base not in new["bases"])
    elif old["kind"] != "value":
        yield from signature_breaks(old["parameters"], new["parameters"])
    elif "parameters" in new:
        yield "it was an attribute, and is a method"


def flag_breaks(old, new):
    for flag, was in old.items():
        now = new.get(flag)
        if now is None:
            yield f"{flag} is gone"
        elif now["values"] != was["values"] and now["values"] != -1:
            yield f"{flag} takes another number of values"
        elif was["repeats"] and not now["repeats"]:
            yield f"{flag} cannot be repeated"
        elif "default" in was and now.get("default") != was["default"]:
            yield f"the default of {flag} is not {was['default']}"
        elif "choices" in now and not set(was.get("choices", ["anything"])) <= set(now["choices"]):
            yield f"{flag} has fewer choices"
    for flag, now in new.items():
        if now["required"] and not old.get(flag, {}).get("required"):
            yield f"{flag} is required"


def test_public_names_and_signatures(released):
    today = surface.names()
    pinned = released["names"].items()
    assert [f"{name}: {why}" for name, old in pinned for why in name_breaks(old, today.get(name))] == []


def test_commands_and_flags(released):
    today, pinned = surface.commands(), released["commands"]
    assert pinned.keys() <= today.keys()
    assert [f"{name}: {why}" for name, old in pinned.items() for why in flag_breaks(old, today[name])] == []


def test_pytest_flags_markers_and_fixtures(released):
    today = surface.pytest_names()
    assert [
        name for kind, names in released["pytest"].items() for name in names if name not in today[kind]
    ] == []


@pytest.mark.parametrize("heading", ["", "[tool.agenttape.match]"])
def test_settings_keys(tmp_path, monkeypatch, heading):
    @agenttape.tool
    def look_up(name):
        return {"ssn": "made-up-number"}

    (tmp_path / "pyproject.toml").write_text(SETTINGS + heading + MATCH_SETTINGS)
    monkeypatch.chdir(tmp_path)
    with agenttape.use_cassette("people.yaml", mode="record"):
        look_up("Ann")
        look_up("Bob")
    with agenttape.use_cassette("people.yaml"):
        # The settings allow any order, and name the field as a secret.
        assert look_up("Bob")["ssn"].startswith("<redacted")
        look_up("Ann")


@pytest.mark.parametrize(
    ("changed", "complaint"),
    [
        (lambda a, b=1, *, c=2: ..., None),
        (lambda a, b=1, d=3, *, c=2, e=4, **more: ..., None),
        (lambda a=0, b=1, c=2: ..., None),
        (lambda a, b=1: ..., "c is gone"),
        (lambda z, b=1, *, c=2: ..., "a is gone"),
        (lambda a, *, b=1, c=2: ..., "b is gone"),
        (lambda a, d=3, b=1, *, c=2: ..., "b is gone"),
        (lambda a, b=1.0, *, c=2: ..., "default of b"),
        (lambda a, b=1, *, c: ..., "default of c"),
        (lambda a, b=1, *, c=2, d: ..., "d is required"),
    ],
)
def test_only_a_change_that_breaks_a_caller_counts(changed, complaint):
    breaks = list(name_breaks(surface.describe(lambda a, b=1, *, c=2: ...), surface.describe(changed)))
    assert re.search(complaint, breaks[0]) if complaint else breaks == []
