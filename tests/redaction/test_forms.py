"""Secrets in the forms in which tools return them, and the text around them that must stay."""

import base64
import json
import os
import sys

import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from agenttape.redaction import Redactor, credentials
from benchmarks import planted
from tests.redaction.programs import ask, made_up_jwt

VALUE = "m4d3" + "Up7x" * 5


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})


def is_ambiguous(sample):
    """A UUID under `primaryKey` is more often a row's than a credential."""
    return "primaryKey" in sample.text and sample.secret.count("-") == 4


@pytest.mark.parametrize("form", planted.FORMS)
def test_planted_secrets_are_found_once(form):
    for sample in planted.planted(seed=3, each=12):
        if sample.form == form and not is_ambiguous(sample):
            clean = Redactor().value(sample.text)
            assert not planted.leaks(sample, clean), sample.text
            assert Redactor().value(clean) == clean


@pytest.mark.parametrize("quote", [json.dumps, repr, lambda text: json.dumps(repr([text]))])
def test_quoting_a_result_and_redacting_it_commute(quote):
    """In replay the program quotes a result that is redacted already, and must arrive at the recorded prompt."""
    for sample in planted.planted(seed=4, each=6):
        redactor = Redactor()
        clean = redactor.value(sample.text)
        assert redactor.value(quote(sample.text)) == quote(clean) == redactor.value(quote(clean))


TEMPLATES = [
    ("https://a.test/f?sv=1&sig=%s", "ab/" + VALUE + "="),
    ("https://a.test/f?sv=1\\u0026sig=%s", "/" + VALUE),
    ("AZURE_OPENAI_KEY=%s", VALUE),
    ("password   = %s", VALUE),
    ("password   = %s", "swordfish"),
    ("password: %s", "Sup&" + VALUE),
    ("The password: %s, as before", "Sup&rman"),
    ('{"password_confirmation": "%s"}', "open sesame"),
    ("https://%s@github.com/", VALUE),
    ("https://%s:x-oauth-basic@github.com/", VALUE),
    ("postgres://ann:%s@db.test/shop", "p@ssw0rd"),
    ("login --password %s", "swordfish"),
    ("- name: DB_PASSWORD\n  value: %s\n", "swordfish"),
    ("[db]\npassword = %s\n", "correct horse battery"),
    ("password: %s", "super_secret"),
    ("password:\n  %s\nuser: ann", "Tr0ub4dor"),
    ("password: &shared %s", "Tr0ub4dor"),
    ("password: %s", "Ab(Tr0ub4dor"),
    ("- value: %s\n  name: DB_PASSWORD", "swordfish"),
    ("Uid=ann;Pwd=%s;", "swordfish"),
    ("password=%s&a=1", "Tr0ub4dor"),
    ("<key>Password</key><string>%s</string>", "swordfish"),
    ('<input type="password" name="password" value="%s">', "swordfish"),
    ('<input type="password" id="pw" value="%s">', "swordfish"),
    ("{&quot;password&quot;:&quot;%s&quot;}", "swordfish"),
    ("%%7B%%22password%%22%%3A%%22%s%%22%%7D", "swordfish"),
    ("Your API key is %s.", VALUE),
    ("KEY=%s", VALUE),
    ("deploy --password \\\n  %s", "Tr0ub4dor"),
    ("My password is %s.", "Tr0ub4dor"),
    ("**Password:** %s", "Tr0ub4dor"),
    ("| password | %s |", "Tr0ub4dor"),
    ('["deploy", "--password", "%s"]', "swordfish"),
    ('secret = """%s"""', "two\nlines"),
]


@pytest.mark.parametrize(("template", "secret"), TEMPLATES)
def test_only_the_secret_is_replaced(template, secret):
    assert Redactor().value(template % secret) == template % "<redacted:1>"
    assert Redactor().value(json.dumps(template % secret)) == json.dumps(template % "<redacted:1>")


@pytest.mark.parametrize(("template", "secret"), TEMPLATES)
def test_check_finds_the_same(path, template, secret):
    for value, status in ((secret, 1), ("<redacted:1>", 0)):
        event = {"kind": "tool", "name": "read", "request": {}, "response": {"result": template % value}}
        path.write_text(json.dumps({"agenttape": 2, "events": [event]}))
        result = CliRunner().invoke(main, ["check", str(path)])
        assert result.exit_code == status
        assert result.output.count("response.result holds a secret") == status
        assert secret not in result.output


@pytest.mark.parametrize(
    "reply",
    [
        lambda v: {"password_confirmation": v},
        lambda v: {"Parameter": {"Name": "/prod/db", "Type": "SecureString", "Value": v}},
        lambda v: {"Tags": [{"Key": "DbPassword", "Value": v}]},
        lambda v: {"kind": "Secret", "data": {"extra": v, "username": "YW5uMTIzNA=="}},
        lambda v: {"keys": [{"keyName": "key1", "value": v}]},
        lambda v: {"auth": {"client_token": v}, "ClientToken": "retry-" + "a1" * 9},
        lambda v: {"privateKeyData": v, "publicKey": "a1" * 20},
        lambda v: {"command": ["deploy", "--api-key", v, "--password", "--force"]},
    ],
)
def test_replies_as_values(reply):
    assert Redactor().value(reply(VALUE)) == reply("<redacted:1>")


@pytest.mark.parametrize(
    "text",
    [
        "    password: str\n    api_key: Optional[str] = None\n    token = self.token\n",
        "password = getpass()\nsecret = base64.b64decode(raw[6:])\napi_key = os.environ['KEY']\n",
        "password: ${DB_PASSWORD}\napi_key: '{{ vault_key }}'\nsecret: null\n",
        "Usage: tool --password TEXT; the --password option, --password-stdin, --token USDC-ERC20",
        "PWD=/home/ann1/shop\nJIRA_PROJECT_KEY=PLATFORM\nSORT_KEY=a1b2c3d4e5\nMETADATA_KEY=shop_metadata_field\n",
        '<label for="password">Password</label><input name="password" type="password">',
        '<input type="password" id="pw" value=""><input type="text" value="Search the shop">',
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n",
        "ssh://git@github.com/shop.git, docker://shop:v1@sha256:abc, mysql -u root -p shop",
        '{"password_reset_url": "https://a.test/r1", "secret_name": "db2024prod", "api_key_id": "a1b2c3d4e5f6"}',
        "class A:\n    client_secret: SessionClientSecret\n    auth: httpx2.Auth | None = None\n",
        "password = hashed_password\nkey: 0123456789abcdef0123456789abcdef\n",
        "if password == confirm2: the password is incorrect",
        '{"Name": "/prod/host", "Type": "String", "Value": "db1.shop.test"}',
    ],
)
def test_text_that_only_speaks_of_secrets_stays(text):
    assert Redactor().value(text) == text
    assert Redactor().value(json.dumps(text)) == json.dumps(text)


def test_a_password_is_hunted_but_a_plain_key_is_not():
    os.environ.update(DB_PASSWORD="swordfish", JIRA_PROJECT_KEY="PLATFORM", S3_KEY="report2024.csv")
    text = "swordfish, swordfishes, PLATFORM-12 and report2024.csv"
    assert Redactor().text(text) == text.replace("swordfish,", "<redacted:1>,")


def test_a_token_as_a_urls_user_is_a_credential():
    assert list(credentials([], f"https://{VALUE}@git.test/")) == [VALUE]
    assert list(credentials([], "https://ann@git.test/")) == []


def test_a_secret_that_is_learned_later_leaves_a_jwts_claims():
    redactor = Redactor()
    once = redactor.text(made_up_jwt(note=VALUE))
    assert Redactor().text(once) == once
    redactor.learn(VALUE)
    _, claims, signature = redactor.text(once).split(".")
    assert json.loads(base64.urlsafe_b64decode(claims + "==")) == {"note": "<redacted:2>"}
    assert signature == "redacted-000001_"


@pytest.mark.parametrize("size", [1, 7, 50, 1000])
def test_a_jwt_in_a_stream_is_redacted_once(size):
    text = f"Use {made_up_jwt(sub='ann')} now"
    redactor = Redactor()
    once = redactor.value({"items": [text[at : at + size] for at in range(0, len(text), size)]})
    assert "".join(once["items"]) == Redactor().text(text)
    records = redactor.value({"items": [made_up_jwt(sub="ann"), "next"]})
    assert records["items"][1] == "next"
    assert (redactor.value(once), redactor.value(records)) == (once, records)


def test_a_jwt_whose_claims_pass_for_a_typed_value_goes_whole():
    token = made_up_jwt(password={"$type": "bytes", "value": "!"})
    assert Redactor().text(token) == "<redacted:1>"


def test_no_part_of_a_jwt_is_kept_on_request_or_if_it_is_unsigned():
    token = made_up_jwt(sub="ann")
    assert Redactor(keep_claims=False).text(token) == "<redacted:1>"
    assert Redactor().text(token.rpartition(".")[0] + ".") == "<redacted:1>"


def test_a_new_secret_keeps_the_cached_conversation_unless_it_stands_there(path):
    with agenttape.use_cassette(path, mode="record") as tape:
        ask(f"I said {VALUE}")
        ask(f"I said {VALUE}", "https://a.test/?sig=" + VALUE[::-1])
        ask(f"I said {VALUE}", "https://a.test/?sig=" + VALUE[::-1], f"password={VALUE}")
        first, second, third = (event.turn for event in tape.events)
    assert second.before is first
    assert third.messages()[0]["content"] == "I said <redacted:2>"


def test_python_steps_grow_linearly_on_hostile_text():
    def steps(text):
        count = 0

        def tally(*_):
            nonlocal count
            count += 1

        redactor = Redactor()
        sys.setprofile(tally)
        try:
            redactor.text(text)
        finally:
            sys.setprofile(None)
        return count

    for piece in planted.HOSTILE:
        steps(piece * 2)  # The first use compiles the patterns.
        assert steps(piece * 2400) <= 3 * steps(piece * 1200) + 100, piece
