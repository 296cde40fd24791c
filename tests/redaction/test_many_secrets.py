"""A run in which every result brings a new secret costs what it adds, and still loses none of them."""

import base64
import hashlib
import json
import random

import pytest

import agenttape
from agenttape.cassette import growth
from agenttape.cassette.event import Event
from agenttape.cassette.values import encode
from agenttape.engine.redacting import redacted_events
from agenttape.engine.replay import secrets
from agenttape.redaction import KeptValues, Redactor
from agenttape.redaction.haystack import Haystack
from agenttape.redaction.known import Known
from agenttape.storage import journal
from tests.core.model import World, record, replay

SECRET = "q8Zr4kTw2Lm9xVb7n"


def signature(number):
    return hashlib.sha256(str(number).encode()).hexdigest()


@agenttape.tool
def invoice(number):
    return f"It is at https://files.test/{number}.pdf?X-Amz-Signature={signature(number)}"


@agenttape.tool
def pieces():
    yield from ("One", "moment")


def fetch_invoices(steps, first="Fetch them."):
    world, messages = World(*["Next."] * steps), [{"role": "user", "content": first}]
    for number in range(steps):
        world.chat(messages)
        messages.append({"role": "user", "content": invoice(number)})


def in_journal(path):
    (file,) = journal.journals_of(path)
    return file.read_text("utf-8")


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or function(*args))
    return calls


def test_new_secrets_cause_no_more_scans_and_no_rewrite_of_the_journal(tmp_path, monkeypatch):
    scans = counted(monkeypatch, Haystack, "_scan")
    rewrites = counted(monkeypatch, journal.JournalFile, "replace")
    with agenttape.use_cassette(tmp_path / "run.yaml", mode="record"):
        list(pieces())
        agenttape.tool(lambda: b"%PDF", name="download")()
        fetch_invoices(100)
    assert len(rewrites) == 1
    assert 60 <= len(scans) <= 70  # Of 200: the cache and the journal each scan for the first few.


def test_the_last_of_many_secrets_is_scrubbed_from_the_first_prompt(tmp_path):
    path = tmp_path / "run.yaml"
    with agenttape.use_cassette(path, mode="record"):
        fetch_invoices(50, f"Is {signature(50)} in use?")
        assert signature(50) in in_journal(path)
        invoice(50)
        assert signature(50) not in in_journal(path) and "in use?" in in_journal(path)
    assert signature(50) not in path.read_text("utf-8")


def scratchpad(steps, last=lambda links: ""):
    world, prompt, links = World(*["Next."] * (steps + 1)), "Think first. " * 400, []
    for number in range(steps):
        world.ask(prompt)
        links.append(invoice(number))
        prompt += f"\n{links[-1]}"
    return world.ask(prompt + last(links))


def test_a_replay_pairs_each_secret_of_a_scratchpad_only_a_few_times(tmp_path, monkeypatch):
    record(tmp_path / "run.yaml", lambda: scratchpad(40))
    paired = counted(monkeypatch, secrets, "Filler")
    assert replay(tmp_path / "run.yaml", lambda: scratchpad(40)) == "Next."
    assert 40 <= len(paired) <= 3 * 40


def test_another_secret_at_the_end_of_a_scratchpad_is_a_miss(tmp_path):
    def run(number):
        return lambda: scratchpad(4, lambda links: "\nUse " + links[number].rpartition("=")[2])

    record(tmp_path / "run.yaml", run(1))
    assert replay(tmp_path / "run.yaml", run(1)) == "Next."
    with pytest.raises(agenttape.MismatchError):
        replay(tmp_path / "run.yaml", run(2))


def test_a_later_secret_that_was_cut_across_effects_is_redacted():
    effects = [{"effect": "write", "value": piece} for piece in (SECRET[:6], SECRET[6:])]
    change, redactor = {"path": ["note"], "set": SECRET}, Redactor()
    redactor.learn(SECRET)
    [event] = redacted_events([Event(1, "tool", "log", {}, context=[*effects, change])], redactor)
    assert [entry.get("value", entry.get("set")) for entry in event.context] == [
        "<redacted:1>",
        "",
        "<redacted:1>",
    ]


def token(claims):
    header, body = (base64.urlsafe_b64encode(json.dumps(each).encode()) for each in ({"alg": "none"}, claims))
    return f"{header.decode()}.{body.decode()}.{signature(1)}".replace("=", "")


def extended(*additions):
    message = {"role": "user", "content": "Think first. " * 400}
    for added in additions:
        message = growth.grown({"role": "user"}, message, added)
    return message


HOLDERS = {
    "a text": lambda text: {"result": ["Take " + text]},
    "a key": lambda text: {text: 1},
    "bytes": lambda text: encode({"result": b"\0\xff" + text.encode()}),
    "a data URL": lambda text: ["data:text/plain;base64," + base64.b64encode(text.encode()).decode()],
    "long base64": lambda text: [base64.b64encode(b"- " * 20_000 + text.encode()).decode()],
    "a stream": lambda text: {"event": {"response": {"items": [text[:6], text[6:]]}}},
    "server-sent events": lambda text: {"events": [{"data": json.dumps([t])} for t in (text[:6], text[6:])]},
    "lines of JSON": lambda text: {"status": 200, "body": f'{{"a": "{text[:6]}"}}\n{{"a": "{text[6:]}"}}'},
    "effects": lambda text: {"context": [{"effect": "write", "value": t} for t in (text[:6], text[6:])]},
    "a JWT's claims": lambda text: Redactor().value([token({"sub": text})]),
    "two additions to a prompt": lambda text: extended(text[:6], text[6:], " and more" * 50),
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_a_later_secret_is_noticed_wherever_it_stands(holder):
    redactor = Redactor()
    kept = KeptValues(redactor)
    kept.add(holder(SECRET))
    redactor.learn("Hd73kLp0Qa5sWe1")
    assert not kept.hold_new_secret()
    redactor.learn(SECRET)
    assert kept.hold_new_secret()


@pytest.mark.parametrize("seed", range(4))
def test_a_haystack_answers_as_a_scan_does(seed):
    chance, haystack, texts = random.Random(seed), Haystack(), []
    for _ in range(200):
        texts.append("".join(chance.choices("abcdé😀\ud800", k=chance.randrange(8, 120))))
        haystack.add(texts[-1])
        text = chance.choice(texts)
        needle = text[chance.randrange(len(text) - 7) :][: chance.randrange(8, 60)]
        assert needle in haystack
        assert (needle + "a" in haystack) == any(needle + "a" in each for each in texts)


@pytest.mark.parametrize("shortest", [8, 9, 15, 23, 40])
def test_many_secrets_are_found_as_a_few_are(shortest, monkeypatch):
    chance, known = random.Random(shortest), Known()
    values = ["k-" + signature(n)[: chance.randrange(shortest - 2, 60)] for n in range(30)]
    values += [signature(-1)[:shortest], 'a"b/' + signature(-2), signature(-3) * 70]
    for secret in values:
        known.add(secret)
    words = [*values, *(secret[:-1] for secret in values), json.dumps(values[-2])]
    texts = [*values, *("-" * n + " ".join(chance.choices(words, k=5)) for n in range(40))]
    monkeypatch.setattr(Known, "_FEW", 10**9)
    one_by_one = [sorted(known.find(text)) for text in texts]
    monkeypatch.setattr(Known, "_FEW", 0)
    assert [sorted(known.find(text)) for text in texts] == one_by_one
    assert all(one_by_one[: len(values)])


def test_a_text_is_not_searched_once_for_each_of_many_secrets():
    class Text(str):
        searches = 0

        def __contains__(self, other):
            self.searches += 1
            return super().__contains__(other)

    known, text = Known(), Text(f"Open it with {signature(7)}.")
    for number in range(100):
        known.add(signature(number))
    assert [span.secret for span in known.find(text)] == [signature(7)]
    assert text.searches == 0
