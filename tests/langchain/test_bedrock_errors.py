"""botocore makes its error classes at run time, for each session."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import agenttape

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
