"""What a placeholder matches in replay, and what the program and the user are told about it."""

import base64
import json
import shutil
import sys
from pathlib import Path

import pytest

import agenttape
from agenttape import Match, MismatchError, TapeError, use_cassette
from tests.redaction import programs
from tests.redaction.programs import ask, echo, made_up_jwt
from tests.support.process import run_pytest, run_python

ACCESS, REFRESH = "access-" + "a1" * 8, "refresh-" + "b2" * 8


@agenttape.tool
def log_in():
    return {"access_token": ACCESS, "refresh_token": REFRESH}


@pytest.fixture
def replayed(path):
    """Records one function, replays another, and checks that no body ran in the replay."""

    def run(recorded, changed=None, **arguments):
        with use_cassette(path, mode="record", **arguments):
            recorded()
        programs.BODIES.clear()
        try:
            with use_cassette(path, mode="replay", **arguments):
                return (changed or recorded)()
        finally:
            assert programs.BODIES == []

    return run


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("token", "USDC-ERC20", "WBTC-ERC20"),
        ("token", "usdc-erc20", "wbtc-erc20"),
        ("url", "https://a.test/?key=report2024q1.csv", "https://a.test/?key=report2024q2.csv"),
        ("url", "https://a.test/?key=photos/2024/summer-trip", "https://a.test/?key=photos/2025/winter-trip"),
        ("auth", "OAUTH2-PKCE", "SAML2-POST"),
    ],
)
def test_a_label_under_an_ambiguous_name_is_compared(replayed, name, old, new):
    with pytest.raises(MismatchError, match=new.rpartition("=")[2]):
        replayed(lambda: echo(**{name: old}), lambda: echo(**{name: new}))


SENDERS = {
    "field": lambda token: echo(token=token),
    "header": lambda token: echo(headers={"Authorization": f"Bearer {token}"}),
    "url": lambda token: echo(url=f"https://a.test/?access_token={token}&page=1"),
    "prompt": lambda token: ask(f"Use {token} for that."),
}


@pytest.mark.parametrize("send", SENDERS.values(), ids=SENDERS)
def test_a_served_placeholder_matches_only_itself(replayed, send):
    def program():
        send(log_in()["access_token"])

    replayed(program)
    for other in (lambda tokens: tokens["refresh_token"], lambda _: "stale-" + "c3" * 8, lambda _: "word"):
        with pytest.raises(MismatchError, match="secret"):
            replayed(program, lambda other=other: send(other(log_in())))


def test_a_served_placeholder_does_not_pass_for_the_programs_own_secret(replayed):
    with pytest.raises(MismatchError, match="secret"):
        replayed(
            lambda: (log_in(), echo(password="open sesame")), lambda: echo(password=log_in()["access_token"])
        )


@pytest.mark.parametrize("nothing", [None, "", "null", "undefined"])
@pytest.mark.parametrize("send", SENDERS.values(), ids=SENDERS)
def test_no_placeholder_matches_nothing(replayed, send, nothing, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", ACCESS)
    with pytest.raises(MismatchError) as caught:
        replayed(lambda: send(ACCESS), lambda: send(nothing))
    assert "name it with" not in str(caught.value)


def test_no_placeholder_matches_a_missing_value(replayed):
    with pytest.raises(MismatchError, match="missing"):
        replayed(lambda: echo(password="open sesame"), echo)


@pytest.mark.parametrize("other", ["another-key-2024", "test"])
def test_a_credential_may_differ_even_if_a_reply_echoed_it(replayed, monkeypatch, other):
    def program(key):
        monkeypatch.setenv("SHOP_TOKEN", key)
        log_in()
        echo(api_key=key)

    replayed(lambda: program(ACCESS), lambda: program(other))


def test_a_password_that_a_later_call_gave_away(replayed):
    def program():
        ask("Log in with Sup&r;pass1 please.")
        echo(password="Sup&r;pass1")
        echo(again="Sup&r;pass1")

    replayed(program)


def test_a_secret_in_bytes_beside_another(replayed):
    replayed(lambda: echo(api_key=b"made-up-bytes", password="open sesame"))


def test_runs_that_share_a_cassette_number_their_placeholders_apart(path):
    shared = Match(unplayed="allow")
    path.write_text(
        "agenttape: 2\nevents:\n"
        + "".join(
            f"- {{kind: tool, name: log_in, request: {{}}, response: {{result: '<redacted:{number}>'}}}}\n"
            f"- {{kind: tool, name: echo, request: {{arguments: {{{name}: '<redacted:{number}>'}}}},"
            f" response: {{result: {name}}}}}\n"
            for number, name in ((1, "first"), (2, "second"))
        )
    )
    with use_cassette(path, mode="replay", match=shared):
        assert echo(second=log_in()) == "second"


def test_plain_words_in_a_key_variable_stay(replayed, monkeypatch):
    monkeypatch.setenv("JIRA_PROJECT_KEY", "PLATFORM")
    assert replayed(lambda: echo(text="See PLATFORM-12")) == {"text": "See PLATFORM-12"}


@pytest.mark.parametrize("password", ["assistant", "arguments", "tool_calls", "customer", "lookup_order"])
def test_the_formats_keys_roles_and_argument_names_stay(replayed, monkeypatch, path, password):
    monkeypatch.setenv("SHOP_PASSWORD", password)
    tool_call = {"id": "1", "name": "lookup_order", "arguments": {"customer": 1, "customer_id": 2}}
    tool = {"name": "lookup_order", "parameters": {"properties": {"customer": {}}, "required": ["customer"]}}
    messages = [
        {"role": "assistant", "tool_calls": [tool_call]},
        {"role": "user", "content": f"It is {password}."},
    ]
    answer = replayed(
        lambda: programs.call("llm", {"messages": messages, "tools": [tool]}, {"tool_calls": [tool_call]})
    )
    request = agenttape.load(path).events[0].request
    assert answer == {"tool_calls": [tool_call]}
    assert request["tools"] == [tool]
    assert request["messages"] == [messages[0], {"role": "user", "content": "It is <redacted:1>."}]


TOKEN = made_up_jwt(sub="ann", exp=1_900_000_000, api_key="made-up-inner", email="ann@shop.test")


@agenttape.tool
def issue_tokens():
    return {"id_token": TOKEN, "note": f"or use {made_up_jwt(sub='bob')}"}


def test_a_recorded_jwt_parses_without_its_signature(replayed, path):
    jwt = pytest.importorskip("jwt")
    token = replayed(issue_tokens, redact=["email"])["id_token"]
    claims = jwt.decode(token, options={"verify_signature": False})
    assert claims == {"sub": "ann", "exp": 1_900_000_000, "api_key": "<redacted:2>", "email": "<redacted:3>"}
    assert jwt.get_unverified_header(token) == {"alg": "HS256"}
    assert TOKEN.rpartition(".")[2] not in path.read_text()


def test_a_recorded_jwt_is_a_placeholder(replayed, path):
    def program():
        echo(token=issue_tokens()["id_token"])

    replayed(program)
    with pytest.raises(MismatchError, match="secret"):
        replayed(program, lambda: echo(token=issue_tokens()["note"].split()[-1]))
    replayed(lambda: echo(token=made_up_jwt(iat=1)), lambda: echo(token=made_up_jwt(iat=2)))


def test_a_recorded_jwt_is_never_sent_for_real(path):
    @agenttape.tool
    def issue():
        return made_up_jwt(sub="ann")

    with use_cassette(path, mode="record"):
        echo(token=issue())
    programs.BODIES.clear()
    with pytest.raises(TapeError, match="would go out for real"), use_cassette(path, live=["tool:echo"]):
        echo(token=issue())
    assert programs.BODIES == []


def test_a_rule_of_the_users_hides_a_jwt_whole(replayed):
    assert replayed(issue_tokens, redact=["id_token"])["id_token"] == "<redacted:1>"


@pytest.mark.parametrize("program", [programs.over_redacted, programs.under_redacted])
def test_a_format_1_cassette_replays_unchanged_code(program, monkeypatch, path):
    for name, value in programs.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    shutil.copy(Path(__file__).with_name("format1") / f"{program.__name__}.yaml", path)
    programs.BODIES.clear()
    with use_cassette(path, mode="replay") as tape:
        program()
    assert programs.BODIES == []
    assert len(tape.events) == len(agenttape.load(path).events)


def test_a_secret_that_format_1_holds_in_the_clear_is_still_compared(path):
    shutil.copy(Path(__file__).with_name("format1") / "under_redacted.yaml", path)
    with pytest.raises(MismatchError) as caught, use_cassette(path, mode="replay"):
        echo(password_confirmation="another-one")
    assert "another-one" not in str(caught.value) and "made-up-1" not in str(caught.value)


@pytest.mark.parametrize(
    "parse", [int, lambda text: base64.b64decode(text, validate=True), bytes.fromhex, json.loads]
)
def test_an_error_on_a_placeholder_says_what_it_is(replayed, parse):
    def program():
        tokens = log_in()
        parse(tokens["access_token"])

    with pytest.raises(ValueError) as caught:
        replayed(log_in, program)
    (note,) = caught.value.__notes__
    assert "<redacted:1> stands for a secret that was redacted from" in note


def test_an_unrelated_error_gets_no_note(replayed):
    def program():
        log_in()
        int("ten")

    with pytest.raises(ValueError) as caught:
        replayed(log_in, program)
    assert not hasattr(caught.value, "__notes__")


def test_pytests_summary_names_what_was_redacted(pytester, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", ACCESS)
    monkeypatch.setenv("UNUSED_TOKEN", REFRESH)
    pytester.makepyfile(
        """
        import os, agenttape, pytest

        @agenttape.tool
        def log_in(password):
            return "Welcome, " + os.environ["SHOP_TOKEN"]

        @pytest.mark.agenttape
        def test_it():
            log_in("open sesame")
        """
    )
    run_pytest(pytester, "--tape-mode=record").stdout.fnmatch_lines(["redacted: password, SHOP_TOKEN"])
    run_pytest(
        pytester,
    ).stdout.no_fnmatch_line("redacted:*")


def test_a_commands_summary_names_what_was_redacted(provider, path):
    provider.replies("Done.")
    send = (
        "import json, os, urllib.request as web\n"
        "body = {'model': 'm', 'messages': [{'role': 'user', 'content': 'DB_PASSWORD=swordfish'}]}\n"
        "url, headers = os.environ['OPENAI_BASE_URL'] + '/chat/completions', {'content-type': 'application/json'}\n"
        "web.urlopen(web.Request(url, json.dumps(body).encode(), headers)).read()"
    )
    upstream = f"openai={provider.env['OPENAI_BASE_URL']}"
    command = ["run", str(path), "--mode", "record", "--upstream", upstream, "--", sys.executable, "-c", send]
    done = run_python("-m", "agenttape", *command, env=provider.env, check=False)
    assert (done.returncode, provider.hits) == (0, 1), done.stderr
    assert "agenttape: redacted: DB_PASSWORD\n" in done.stderr


def test_a_miss_hides_a_secret_that_the_cassette_holds_from_before_its_rule(path):
    @agenttape.tool
    def find(**fields):
        return "found"

    with use_cassette(path, mode="record"):
        find(member="078x05y1120z")
    with pytest.raises(MismatchError) as raised, use_cassette(path, mode="replay", redact=["member"]):
        find(member="078x05y1120z")
        find(text="Is 078x05y1120z active?")
    assert "Is <redacted:1> active?" in str(raised.value)
