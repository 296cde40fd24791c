"""What is a secret, and what is not. Every key here is made up, and put together so that no scanner flags it."""

import base64
import dataclasses
import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from agenttape.cassette.values import decode, encode
from agenttape.errors import UsageError
from agenttape.redaction import Redactor, credentials
from agenttape.wire import sse
from tests.support.traffic import exchanges, needs_traffic

TAIL = "Zq7" * 14
KEY = "sk-" + TAIL
SHAPES = [
    *(
        start + TAIL
        for start in (
            "sk-",
            "sk-proj-",
            "sk-ant-api03-",
            "sk_live_",
            "whsec_",
            "gsk_",
            "hf_",
            "xai-",
            "tvly-dev-",
        )
    ),
    *(start + TAIL for start in ("ghp_", "github_pat_", "glpat-", "lsv2_pt_", "xoxb-", "AIza", "ya29.")),
    "AKIA" + "ZQ7X" * 4,
    f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
    f"SG.{TAIL}.{TAIL}",
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----",
    "-----BEGIN " + f"PRIVATE KEY-----\n{TAIL}\n{TAIL}",
]


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})


def clean(value, *rules):
    return decode(Redactor(rules).value(encode(value)))


@pytest.mark.parametrize("key", SHAPES)
def test_key_shapes(key):
    assert clean(f"Use {key}, please") == "Use <redacted:1>, please"
    assert clean(json.dumps(f"Use\n{key}")) == '"Use\\n<redacted:1>"'


@pytest.mark.parametrize(
    "template",
    [
        '{"api_key": "%s", "n": 1}',
        "{'clientSecret': '%s'}",
        '{"result": "{\\"password\\": \\"%s\\"}"}',
        '{"Authorization":"Bearer %s"}',
        "Client(api_key='%s', timeout=3)",
        "https://example.test/a?b=1&access_token=%s&c=2",
        "https://example.test/a?key=%s#top",
        "https://example.test/a?next=%%2Fb%%3Fapi_key%%3D%s%%26c%%3D1",
        "postgres://ann:%s@db.test/shop",
        "user=ann&password=%s",
        "export STRIPE_SECRET_KEY=%s\n",
        "db:\n  password: %s\n",
        "My password: %s.",
        "X-Api-Key: %s\r\n",
        "curl -H 'Authorization: Basic %s'",
        "Set-Cookie: id=%s; Path=/; Max-Age=5",
        "İİİ token=%s",
        "github_token = %s",
    ],
)
def test_fields_inside_text(template):
    hidden = template % "<redacted:1>"
    assert clean(template % "h4nter2h4nter2") == hidden
    assert clean(hidden) == hidden


@dataclasses.dataclass
class Login:
    user: str
    password: str


def test_fields_of_a_value_keep_their_frame_and_type():
    given = {
        "headers": [("Authorization", "Bearer abc"), ("Accept", "text/html")],
        "Set-Cookie": ["a=1; Path=/", "gone=; Max-Age=0"],
        "credentials": Login("ann", "pw"),
        "apiKey": b"raw",
        "typed": SecretStr("typed"),
        "env": [{"name": "DB_PASSWORD", "value": "pw"}],
        "cookies": [{"name": "session", "value": "s", "domain": "example.test"}],
        7: {"password": 1234},
    }
    assert clean(given) == {
        "headers": [("Authorization", "Bearer <redacted:1>"), ("Accept", "text/html")],
        "Set-Cookie": ["a=<redacted:2>; Path=/", "gone=; Max-Age=0"],
        "credentials": Login("ann", "<redacted:3>"),
        "apiKey": b"<redacted:4>",
        "typed": SecretStr("<redacted:5>"),
        "env": [{"name": "DB_PASSWORD", "value": "<redacted:3>"}],
        "cookies": [{"name": "session", "value": "<redacted:6>", "domain": "example.test"}],
        7: {"password": "<redacted:7>"},
    }


ORDINARY = [
    {
        "max_tokens": 100,
        "total_tokens": 12,
        "token": "the",
        "tokens": ["a", "b"],
        "eos_token": "<|end_of_1|>",
    },
    {
        "next_page_token": TAIL,
        "nextToken": TAIL,
        "pageToken": TAIL,
        "cursor": TAIL,
        "continuation_token": TAIL,
    },
    {
        "key": TAIL,
        "sort_key": "a1b2c3d4e5",
        "signature": TAIL,
        "from_token": "0x" + "a1" * 20,
        "author": "Ann 1234",
    },
    {
        "authorization": "approved",
        "credentials": "MD, PhD",
        "cookies": ["chocolate chip"],
        "has_password": "yes",
    },
    {"authorization": "<redacted>", "password": "********", "api_key": "", "secret": None},
    {"access-control-allow-credentials": "true", "x-ratelimit-remaining-tokens": "149984"},
    {"properties": {"password": {"type": "string"}}, "required": ["password", "api_key"]},
    "https://example.test/items?page_token=CiAKGjBpNDd2Nmp2&max_tokens=5&key=price",
    "https://news.test/sk-hynix-reports-q3-2024-results and task-1234567890abcdefgh",
    "def login(password: str, api_key=None): return Client(api_key=api_key, token=os.environ['T'])",
    "api_key = settings.openai_api_key; export API_KEY=$OTHER; secret=load_v2()",
    "The secret: patience. Password: required. The bearer of bad news. Cookie: oatmeal",
    "mailto:ann@example.test, https://example.test:8080/@ann, postgres://ann:${PASSWORD}@db",
    b"\0://a:b@ password=x1y2z3",
]


@pytest.mark.parametrize("value", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_data_is_left_alone(value):
    assert clean(value) == value
    if isinstance(value, dict):
        assert clean(json.dumps(value)) == json.dumps(value)


def test_secrets_keep_their_numbers_and_are_found_before_their_field():
    other = "sk-" + TAIL[::-1]
    given = [f"{KEY} {other} {KEY}", "I said open sesame", {"password": "open sesame", other: 1}]
    assert clean(given) == [
        "<redacted:1> <redacted:2> <redacted:1>",
        "I said <redacted:3>",
        {"password": "<redacted:3>", "<redacted:2>": 1},
    ]


def test_environment_variables_in_every_spelling():
    secret = 'p@ss/wo"rd é+1'
    os.environ.update(
        SHOP_TOKEN=secret, PGPASSWORD="plainwords", DATABASE_URL="db://ann:in%2Fa%2Furl1@host/x"
    )
    spellings = [secret, json.dumps(secret)[1:-1], "p%40ss%2Fwo%22rd+%C3%A9%2B1", "p@ss/wo%22rd+%C3%A9%2B1"]
    assert clean(spellings) == ["<redacted:1>"] * 4
    assert clean("plainwords in/a/url1") == "<redacted:1> <redacted:2>"


def test_environment_variables_that_are_settings():
    settings = {
        "MAX_TOKENS": "10000000",
        "TOKEN_FILE": "token.json",
        "SSH_KEY": "/home/ann/id",
        "DB_PASS": "postgres",
    }
    os.environ.update(settings, SHORT_TOKEN="true")
    assert clean([*settings.values(), "true"]) == [*settings.values(), "true"]


def test_a_variable_that_is_set_later():
    redactor = Redactor()
    os.environ["LATE_KEY"] = "arrived-late"
    redactor.read_environment()
    assert redactor.text("it arrived-late") == "it <redacted:1>"


def test_own_rules():
    os.environ["DEMO_KEY"] = "not-a-secret"
    given = {
        "SSN": {"n": 5},
        "text": 'ssn: 1-2, {"ssn": 77} card 1234',
        "secret": "kept",
        "note": "not-a-secret",
    }
    assert clean(given, "ssn", re.compile(r"\d{4}"), "!secret", "!DEMO_KEY") == {
        "SSN": {"n": "<redacted:1>"},
        "text": 'ssn: <redacted:2>, {"ssn": "<redacted:3>"} card <redacted:4>',
        "secret": "kept",
        "note": "not-a-secret",
    }
    assert clean("<redacted:12> 3", re.compile(r"\d+")) == "<redacted:12> <redacted:1>"
    with pytest.raises(UsageError, match="field names and compiled patterns"):
        Redactor([3])


def test_files_in_bytes_and_base64():
    def url(data):
        return "data:text/plain;base64," + base64.b64encode(data).decode()

    assert clean(b"\0\xff" + KEY.encode()) == b"\0\xff<redacted:1>"
    assert clean(url(KEY.encode())) == url(b"<redacted:1>")


def test_the_credentials_of_a_request():
    basic = base64.b64encode(b"ann:inner").decode()
    headers = {
        "Authorization": f"Basic {basic}",
        "X-Shop-Key": "k",
        "Idempotency-Key": "i",
        "Cookie": "a=1; sid=s",
    }
    assert list(credentials(headers.items(), "http://ann:p%40w@host/")) == [
        "p@w",
        f"Basic {basic}",
        "inner",
        "k",
        "s",
    ]


@given(
    st.lists(st.integers(0, 80), max_size=20),
    st.sampled_from([KEY, '"password": "h4nter2"', "API_KEY=h4nter2"]),
)
def test_a_secret_cut_anywhere_in_a_stream(cuts, secret):
    text = f"Here it is: {secret} and so on."
    cuts = [0, *sorted(cuts), len(text)]
    pieces = [text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    wanted = clean(text)
    assert "<redacted:1>" in wanted
    assert "".join(clean({"items": pieces})["items"]) == wanted
    assert b"".join(clean({"items": [piece.encode() for piece in pieces]})["items"]).decode() == wanted
    lines = [json.dumps({"delta": {"text": piece}}) for piece in pieces]
    events = clean({"partial": {"events": [{"data": line} for line in lines]}})["partial"]["events"]
    assert "".join(json.loads(event["data"])["delta"]["text"] for event in events) == wanted
    body = clean({"status": 200, "body": "\n".join(lines)})["body"]
    assert "".join(json.loads(line)["delta"]["text"] for line in body.split("\n")) == wanted


def test_records_in_a_stream_stay_apart():
    records = [{"url": f"https://a.test/?token=abcd123{n}", "k": KEY + str(n)} for n in (1, 2)]
    assert clean({"items": records})["items"] == [
        {"url": "https://a.test/?token=<redacted:1>", "k": "<redacted:2>"},
        {"url": "https://a.test/?token=<redacted:3>", "k": "<redacted:4>"},
    ]


def test_thousands_of_secrets():
    redactor = Redactor()
    text = redactor.text(" ".join(f"password=word{n:05}" for n in range(2000)) + " then word00007")
    assert text.endswith("password=<redacted:2000> then <redacted:8>")


PIECES = [
    KEY,
    "sk-",
    "password",
    "=",
    ":",
    " ",
    '"',
    "\\",
    "Bearer ",
    "Cookie",
    "a1b2c3d4",
    "://",
    "@",
    "&",
    ";",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_redacting_again_changes_nothing(text):
    redactor = Redactor()
    once = redactor.value(text)
    assert redactor.value(once) == once


@needs_traffic
def test_real_traffic_is_left_alone():
    changed = []
    for name, exchange in exchanges():
        events = [{"data": event.data} for event in sse.parse(exchange.body.encode()) if event.data]
        reply = {"events": events} if exchange.streamed else json.loads(exchange.body)
        changed += [name for value in (exchange.request, reply, exchange.body) if clean(value) != value]
    assert not changed


@pytest.mark.parametrize(
    "write", [lambda value: value, json.dumps, repr, lambda v: json.dumps(json.dumps(v))]
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda secret: {"credentials": {"value": secret}},
        lambda secret: {"credentials": {"db": {"user": "ann12345", "value": secret}, "type": "oauth2_v1"}},
        lambda secret: {"api_key": {"id": "key_0123456789", "created_at": "2026-01-01T00:00", "key": secret}},
        lambda secret: {"api_keys": {"weather": secret}},
        lambda secret: {"api_keys": [secret]},
        lambda secret: {"password": {"new": secret}},
        lambda secret: {"token": {"symbol": "USDC2024", "value": secret}},
    ],
)
def test_a_secret_beneath_a_telling_name(wrap, write):
    assert clean(write(wrap("hunter2hunter2"))) == write(wrap("<redacted:1>"))


@pytest.mark.parametrize("write", [lambda value: value, json.dumps])
@pytest.mark.parametrize(
    "value",
    [
        {"properties": {"api_key": {"type": "string", "description": "Your key.", "format": "base64url"}}},
        {"credentials": {"degree": "PhD", "school": "Uppsala University", "value": "high"}},
        {"credentials": ["MD", "Board certified"]},
        {"token": {"value": "cat", "lemma": "catamaran2"}},
    ],
)
def test_ordinary_data_beneath_a_telling_name(value, write):
    assert clean(write(value)) == write(value)


def test_a_redis_configuration_line_is_a_secret_and_a_sentence_about_it_is_not():
    secret = "Zq8r" + "Tv91xLm"
    assert Redactor().text(f"port 6379\nrequirepass {secret}\n") == "port 6379\nrequirepass <redacted:1>\n"
    assert Redactor().text("Set requirepass in the file.") == "Set requirepass in the file."
