"""langchain-aws: botocore makes its error classes at run time, for each session, and looks for credentials."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import agenttape
from tests.http.site import DROP, Chunks, Site
from tests.support import aws

boto3 = pytest.importorskip("boto3")
langchain_aws = pytest.importorskip("langchain_aws")


class Throttling(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.hits += 1
        self.rfile.read(int(self.headers["content-length"]))
        body = b'{"message": "Slow down."}'
        self.send_response(429)
        self.send_header("x-amzn-ErrorType", "ThrottlingException")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def bedrock(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with HTTPServer(("127.0.0.1", 0), Throttling) as server:
        server.hits = 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_clients_own_error_class_catches_the_replayed_error(bedrock, tmp_path):
    def run(mode):
        session = boto3.Session("dummy", "dummy", region_name="us-east-1")
        address = f"http://127.0.0.1:{bedrock.server_port}"
        client = session.client("bedrock-runtime", endpoint_url=address)
        control = session.client("bedrock", endpoint_url=address)
        model = langchain_aws.ChatBedrockConverse(
            model="amazon.nova-lite-v1:0", client=client, bedrock_client=control, region_name="us-east-1"
        )
        with agenttape.use_cassette(tmp_path / "throttled.yaml", mode=mode):
            try:
                model.invoke("Hello")
            except control.exceptions.ThrottlingException:
                return "another service's"
            except client.exceptions.ThrottlingException as error:
                return type(error).__name__, str(error), error.response["Error"]

    live = run("record")
    assert live[2] == {"Code": "ThrottlingException", "Message": "Slow down."}
    assert (run("replay"), bedrock.hits) == (live, 1)


NOVA = "amazon.nova-lite-v1:0"
CONVERSE = "/model/amazon.nova-lite-v1%3A0/converse"


@pytest.fixture
def site(monkeypatch):
    aws.isolate(monkeypatch)
    server = Site()
    yield server
    server.stop()


def test_a_fault_is_the_class_of_the_real_failure(site):
    from botocore.config import Config

    failures = {
        "rate_limit": ({"message": "No."}, 429, {"x-amzn-ErrorType": "ThrottlingException"}),
        "server_error": ({"message": "No."}, 500, {"x-amzn-ErrorType": "InternalServerException"}),
        "timeout": (lambda seen: site.stopped.wait() and DROP,),
        "disconnect": (DROP,),
    }

    def failure(model):
        with pytest.raises(Exception) as caught:
            model.invoke("Hello")
        response = getattr(caught.value, "response", None)
        status = response and (response["Error"]["Code"], response["ResponseMetadata"]["HTTPStatusCode"])
        return type(caught.value), status

    for fault, reply in failures.items():
        config = Config(read_timeout=0.05 if fault == "timeout" else 60)
        client = aws.client("bedrock-runtime", site.url, config=config)
        model = langchain_aws.ChatBedrockConverse(
            model=NOVA, client=client, bedrock_client=client, region_name=aws.REGION
        )
        site.on(CONVERSE, *reply)
        real = failure(model)
        with agenttape.use_script(["Hi."], faults=[agenttape.Fault("llm", fault)]):
            assert failure(model) == real
            assert model.invoke("Hello").text == "Hi."
    assert site.hits == len(failures)


def test_a_model_replays_with_no_credentials(site, tmp_path, monkeypatch):
    keys = {"AccessKeyId": "dummy-access", "SecretAccessKey": "dummy-secret", "Token": "dummy-session"}
    issuer = site.on("/keys", {**keys, "Expiration": "2099-01-01T00:00:00Z"})
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    events = aws.stream(aws.delta(0, text="Hi "), aws.delta(0, text="there."), aws.stop(0))
    site.on(f"{CONVERSE}-stream", Chunks(aws.frames(events)), headers=aws.EVENT_STREAM)

    def run(mode):
        with agenttape.use_cassette(tmp_path / "keyless.yaml", mode=mode, gaps="error") as tape:
            model = langchain_aws.ChatBedrockConverse(
                model=NOVA, region_name=aws.REGION, base_url=site.url, disable_streaming=False
            )
            text = "".join(chunk.text for chunk in model.stream("Hello"))
        return text, [event.kind for event in tape.events], site.hits

    live = run("record")
    assert (live[:2], site.seen[0].path) == (("Hi there.", ["llm"]), "/keys")
    assert run("replay") == live
