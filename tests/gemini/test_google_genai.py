"""google-genai against a loopback server: recording, editing, scripts, faults and signing in."""

import json

import pytest

import agenttape
from agenttape import Fault, MismatchError, use_cassette, use_script
from tests.gemini.kit import KEY, MODEL, WAYS, ask, client, dumped, genai, text_of
from tests.support import traffic_cloud
from tests.support.server import Dropped, Held, Status
from tests.support.traffic import TrafficServer


@pytest.mark.parametrize(("way", "stream"), [("sync", False), *((way, True) for way in WAYS)])
def test_a_reply_replays_equal_in_the_other_form_and_edited(provider, path, way, stream):
    provider.replies("It shipped on Monday.")
    with use_cassette(path, mode="record"):
        live = ask(provider.root, "Where is it?", way, stream=stream, temperature=0)
    [event] = agenttape.load(path).events
    assert (event.kind, event.name, event.response["content"]) == ("llm", MODEL, "It shipped on Monday.")
    assert event.request == {
        "params": {"temperature": 0},
        "messages": [{"role": "user", "content": "Where is it?"}],
    }

    def replay(streamed, temperature=0):
        with use_cassette(path, mode="replay"):
            return ask(provider.root, "Where is it?", way, stream=streamed, temperature=temperature)

    assert dumped(replay(stream)) == dumped(live)
    assert text_of(replay(not stream)) == "It shipped on Monday."
    path.write_text(path.read_text().replace("shipped on Monday", "is lost"))
    assert text_of(replay(stream)) == "It is lost."
    with pytest.raises(MismatchError, match="temperature"):
        replay(stream, temperature=1)
    assert provider.hits == 1


@pytest.mark.usefixtures("many_tapes")
def test_real_conversations_replay_equal(tmp_path):
    conversations = traffic_cloud.conversations("gemini")
    assert conversations

    def converse(made, exchanges):
        replies = []
        for exchange in exchanges:
            model = exchange.path.rpartition("/")[2].partition(":")[0]
            options = {"http_options": {"extra_body": exchange.request}}
            asked = {"model": model, "contents": "Replaced by the real body.", "config": options}
            if exchange.streamed:
                replies += made.models.generate_content_stream(**asked)
            else:
                replies.append(made.models.generate_content(**asked))
        return dumped(replies)

    with TrafficServer() as server, client(server.root) as made:
        for conversation in conversations:
            path = tmp_path / f"{conversation.name}.yaml"
            server.queue(*conversation.exchanges)
            with use_cassette(path, mode="record"):
                live = converse(made, conversation.exchanges)
            assert server.requests[-1]["contents"] == conversation.exchanges[-1].request["contents"]
            with use_cassette(path, mode="replay") as tape:
                assert converse(made, conversation.exchanges) == live, conversation.name
            assert {event.kind for event in tape.events} == {"llm"}
        assert server.hits == sum(len(each.exchanges) for each in conversations)


def test_no_key_is_written(provider, path):
    httpx = pytest.importorskip("httpx")
    in_query = "made-up-" + "q7Zr2Lw9Xk4Tb8Nc5Vh3"
    url = f"{provider.root}/v1beta/models/{MODEL}:generateContent"
    body = {"contents": [{"parts": [{"text": "Hi"}]}]}
    provider.replies(f"Your key is {KEY}.", Status(400, f"The key {in_query} is not valid."))
    with use_cassette(path, mode="record"):
        ask(provider.root)
        httpx.post(url, params={"key": in_query}, json=body)
    assert provider.headers[0]["x-goog-api-key"] == KEY
    assert "made-up" not in path.read_text()
    with use_cassette(path, mode="replay"):
        ask(provider.root, client_options={"api_key": "some-other-key-entirely"})
        assert httpx.post(url, params={"key": "some-other-key-entirely"}, json=body).status_code == 400


def test_a_placeholder_does_not_hide_the_real_key_from_a_live_call(provider, path, monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY", raising=False)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    with use_cassette(path, mode="extend"):
        ask(provider.root, client_options={"api_key": None})
    assert provider.headers[0]["x-goog-api-key"] == KEY


def test_a_secret_that_is_cut_across_chunks_is_not_written(path):
    def chunk(text, thought):
        part = {"text": text, "thought": True} if thought else {"text": text}
        return (
            f"data: {json.dumps({'candidates': [{'content': {'parts': [part], 'role': 'model'}}]})}\r\n\r\n"
        )

    body = "".join(chunk(half, thought) for thought in (True, False) for half in (KEY[:16], KEY[16:]))
    with TrafficServer() as server, use_cassette(path, mode="record"):
        server.queue(traffic_cloud.CloudExchange("gemini", "", {}, body, content_type="text/event-stream"))
        assert text_of(ask(server.root, stream=True)) == KEY * 2
    assert KEY[:16] not in path.read_text()
    assert KEY[16:] not in path.read_text()
    with use_cassette(path, mode="replay"):
        assert text_of(ask(server.root, stream=True)) == "<redacted:1>" * 2


def test_a_stream_that_was_left_ends_where_it_was_left(provider, path):
    provider.replies(Held("One two three."))
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode), client(provider.root) as made:
            chunks = made.models.generate_content_stream(model=MODEL, contents="Hello")
            assert next(chunks).text == "One"
            chunks.close()
    with pytest.raises(agenttape.TapeError), use_cassette(path, mode="replay"):
        ask(provider.root, stream=True)
    assert provider.hits == 1


def failure(root, way, stream):
    seen = []
    with pytest.raises(Exception) as raised:
        ask(root, way=way, stream=stream, seen=seen)
    assert not isinstance(raised.value, agenttape.TapeError)
    error = raised.value
    return type(error), getattr(error, "code", None), getattr(error, "status", None), text_of(seen)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("fault", "reply", "stream"),
    [
        ("rate_limit", Status(429), False),
        ("server_error", Status(500), True),
        ("disconnect", Dropped("Cut short"), True),
    ],
)
def test_a_fault_and_a_recorded_failure_are_the_real_error(provider, path, way, fault, reply, stream):
    provider.replies(reply)
    with use_cassette(path, mode="record"):
        real = failure(provider.root, way, stream)
    with use_cassette(path, mode="replay"):
        assert failure(provider.root, way, stream) == real
    with use_script(["Cut short"], faults=[Fault("llm", fault)]):
        kind, *rest = failure(provider.root, way, stream)
        # httpx has several classes for a lost connection.
        assert kind is real[0] or (fault == "disconnect" and "TransportError" in str(kind.__mro__))
        assert rest == list(real[1:])
        assert text_of(ask(provider.root, way=way, stream=stream)) == "Cut short"
    assert provider.hits == 1


def test_an_error_in_mid_stream_is_raised_after_the_same_chunks(path):
    first = {"candidates": [{"content": {"parts": [{"text": "So"}], "role": "model"}}]}
    error = {"error": {"code": 503, "message": "Overloaded.", "status": "UNAVAILABLE"}}
    body = f"data: {json.dumps(first)}\r\n\r\n{json.dumps(error, indent=2)}\n"
    with TrafficServer() as server:
        server.queue(traffic_cloud.CloudExchange("gemini", "", {}, body, content_type="text/event-stream"))
        for mode in ("record", "replay"):
            with use_cassette(path, mode=mode):
                assert failure(server.root, "sync", True) == (
                    genai.errors.ServerError,
                    503,
                    "UNAVAILABLE",
                    "So",
                )
        assert server.hits == 1


@pytest.mark.parametrize(
    ("fault", "reason"), [("truncate", "MAX_TOKENS"), ("malformed_json", "MALFORMED_FUNCTION_CALL")]
)
def test_a_damaged_call_is_withheld_as_gemini_does(provider, fault, reason):
    with use_script([agenttape.ToolCall("add", {"a": 1})], faults=[Fault("llm", fault)]):
        [reply] = ask(provider.root)
    assert (reply.function_calls, reply.candidates[0].finish_reason) == (None, reason)


@pytest.mark.parametrize("way", ["sync", "aiohttp"])
def test_vertex_replays_with_no_credentials_and_in_another_project(provider, path, monkeypatch, way):
    auth = pytest.importorskip("google.auth")
    httpx = pytest.importorskip("httpx")

    class Credentials(auth.credentials.Credentials):
        def refresh(self, request):
            httpx.post(f"{provider.root}/token")
            self.token = "made-up-access-token"

    def never(**options):
        raise AssertionError("The replay looked for credentials.")

    monkeypatch.setattr(auth, "default", never)
    vertex = {"vertexai": True, "project": "shop", "location": "europe-west4"}
    with use_cassette(path, mode="record", gaps="error"):
        live = ask(provider.root, way=way, client_options={**vertex, "credentials": Credentials()})
    assert provider.paths[0] == "/token"
    assert "/projects/shop/locations/europe-west4/publishers/google/models/" in provider.paths[1]
    with use_cassette(path, mode="replay") as tape:
        genai.Client(vertexai=True, location="global").close()
        assert dumped(ask(provider.root, way=way, client_options={**vertex, "project": "ci"})) == dumped(live)
    assert ([event.kind for event in tape.events], provider.hits) == (["llm"], 2)


def test_format_1_holds_gemini_as_http(provider, path):
    ask(provider.root)
    url, body = provider.root + provider.paths[0], provider.requests.pop()
    reply = {"candidates": [{"content": {"parts": [{"text": "Hi."}], "role": "model"}}]}
    request = {"method": "POST", "url": url, "json": body}
    event = {
        "kind": "http",
        "name": "POST 127.0.0.1",
        "request": request,
        "response": {"status": 200, "json": reply},
    }
    path.write_text(json.dumps({"agenttape": 1, "events": [event]}))
    with use_cassette(path, mode="replay", faults=[Fault("http", "rate_limit")]) as tape:
        assert failure(provider.root, "sync", False)[1] == 429
        assert text_of(ask(provider.root)) == "Hi."
    assert ({event.kind for event in tape.events}, provider.hits) == ({"http"}, 0)
    with pytest.raises(MismatchError), use_cassette(path, mode="replay"):
        ask(provider.root, "Bye")


def test_vertex_with_mutual_tls_replays_with_no_certificate(monkeypatch):
    mtls = pytest.importorskip("google.auth.transport.mtls")

    def never(*arguments, **options):
        raise AssertionError("The replay looked for credentials.")

    monkeypatch.setattr("google.auth.default", never)
    with (
        agenttape.use_script(["Hello."]),
        genai.Client(vertexai=True, project="ci", location="global") as made,
    ):
        monkeypatch.setattr(mtls, "should_use_client_cert", lambda: True)
        monkeypatch.setattr(mtls, "has_default_client_cert_source", lambda *_, **__: True)
        monkeypatch.setattr(mtls, "default_client_cert_source", never)
        assert made.models.generate_content(model="gemini-test", contents="Hi").text == "Hello."


def test_another_clients_sign_in_is_stopped_and_explained(provider, path):
    oauth = pytest.importorskip("google.oauth2.credentials")
    transport = pytest.importorskip("google.auth.transport.requests")
    login = {"refresh_token": "made-up", "client_id": "shop", "client_secret": "made-up"}
    credentials = oauth.Credentials(None, token_uri=f"{provider.root}/token", **login)
    path.write_text("agenttape: 2\nevents: []\n")
    with pytest.raises(agenttape.TapeError, match="sign-in to Google Cloud"), use_cassette(path):
        credentials.refresh(transport.Request())
    assert provider.hits == 0


def test_placeholders_in_both_variables_are_not_logged(provider, monkeypatch, caplog):
    for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with agenttape.use_script(["Hello."]):
        ask(provider.root, client_options={"api_key": None})
    assert "Both" not in caplog.text
