"""Changes each field of each real model class in turn.

If the request on the wire changes, the replay must fail. If only transport changes, it must pass.
"""

import contextlib

import pytest

import agenttape
from agenttape import adapter
from tests.fields.subjects import KEY, SUBJECTS
from tests.fields.values import NEEDS, VALUES, WITHOUT_VALUE, other_value, transport_values
from tests.support.hooks import hooks_kept_in

pytestmark = pytest.mark.filterwarnings("ignore")

# The server streams nothing, so a streamed request is not sent to it.
_NOT_SENT = ("streaming",)


def on_the_wire(server, subject, model):
    """Returns the paths and bodies that a real call sends."""
    server.requests.clear()
    with contextlib.suppress(Exception):  # Only the request matters.
        subject.ask(model)
    return [(route, body | {"keep_alive": None}) for route, body in server.requests]


def record(path, subject, model):
    with agenttape.use_cassette(path, mode="record"):
        subject.ask(model)
    return path


def replays(path, subject, model):
    try:
        with agenttape.use_cassette(path, mode="replay"):
            subject.ask(model)
    except agenttape.MismatchError:
        return False
    return True


def fields_to_change(subject):
    for name, field in subject.cls.model_fields.items():
        if name not in WITHOUT_VALUE and f"{subject.cls.__name__}.{name}" not in WITHOUT_VALUE:
            yield name, field


@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: subject.target)
def test_each_field(subject, server, tmp_path):
    original = subject.build(server.url)
    cassette = record(tmp_path / "original.yaml", subject, original)
    for private in (KEY, "dummy", "127.0.0.1", " at 0x"):
        assert private not in cassette.read_text()
    recorded = on_the_wire(server, subject, subject.build(server.url))
    assert recorded
    assert replays(cassette, subject, original)
    assert replays(cassette, subject, subject.build(server.other_url))

    given, transport, faults = subject.arguments(server.url), transport_values(server.other_url), []
    changed = {}
    for name, field in fields_to_change(subject):
        path, changes = cassette, {}
        if name in NEEDS:
            changes = {NEEDS[name]: VALUES[NEEDS[name]]}
            path = record(tmp_path / f"{name}.yaml", subject, subject.build(server.url, **changes))
        argument = name if name in given else field.alias or name
        try:
            if name in transport:
                changes[argument] = transport[name]
            else:
                changes[argument] = other_value(name, field.annotation, getattr(original, name))
            changed[name] = path, subject.build(server.url, **changes)
        except Exception as error:
            faults.append(f"{name}: the test has no value for it ({error!r:.200})")

    server.requests.clear()
    with hooks_kept_in():
        passed = {name for name, (path, model) in changed.items() if replays(path, subject, model)}
    assert not server.requests

    for name, (_, model) in changed.items():
        if name in transport and name not in passed:
            faults.append(f"{name}: it is transport, and the replay failed")
        elif name in passed and name not in _NOT_SENT:
            sent = on_the_wire(server, subject, model)
            # With some made-up credentials, and with a warm cache, a client sends nothing.
            if sent != recorded and (sent or name not in transport):
                faults.append(f"{name}: the replay passed, though the request became {sent}")
    assert not faults, "\n".join(faults)


_WITH_A_USUAL_ADDRESS = [
    each for each in SUBJECTS if not any(word in each.target for word in ("aws", "google", "Azure", "Like"))
]


@pytest.mark.parametrize("subject", _WITH_A_USUAL_ADDRESS, ids=lambda subject: subject.target)
def test_no_setting_follows_the_address(subject, server, monkeypatch):
    """Some classes fill in fields by whether the address is the provider's own. No call is made here."""

    def settings(model):
        call = adapter.Call("llm", "any", {})
        adapter.add_settings(call, model)
        return call.request.get("settings")

    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    arguments = subject.arguments(server.url)
    without = {name: value for name, value in arguments.items() if name not in ("base_url", "api_base")}
    assert settings(subject.cls(**without)) == settings(subject.cls(**arguments))
