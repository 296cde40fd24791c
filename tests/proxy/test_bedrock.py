"""Bedrock's Converse through the proxy, with boto3 as the client of another process would be."""

import pytest

import agenttape
from tests.http.site import Chunks, Site
from tests.proxy.support import Proxy
from tests.support import aws
from tests.support.aws import delta, stop

errors = pytest.importorskip("botocore.exceptions")

MODEL = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/shop"
PATH = "/model/" + MODEL.replace(":", "%3A").replace("/", "%2F")
QUESTION = [{"role": "user", "content": [{"text": "Hi"}]}]
EVENTS = aws.stream(delta(0, text="Hello "), delta(0, text="again."), stop(0))


def converse(client):
    whole = client.converse(modelId=MODEL, messages=QUESTION)["output"]
    return whole, list(client.converse_stream(modelId=MODEL, messages=QUESTION)["stream"])


def test_a_recording_of_the_proxy_replays_through_it_and_in_python(path, monkeypatch, request):
    aws.isolate(monkeypatch)
    site = Site()
    request.addfinalizer(site.stop)
    site.on(f"{PATH}/converse", aws.reply({"text": "Hello."}))
    site.on(f"{PATH}/converse-stream", Chunks(aws.frames(EVENTS)), headers=aws.EVENT_STREAM)
    with Proxy(path, "--mode", "record", "--upstream", f"bedrock={site.url}") as proxy:
        live = converse(aws.client("bedrock-runtime", f"{proxy.url}/bedrock"))
    assert live[1] == EVENTS
    events = agenttape.load(path).events
    assert [(event.name, event.response["content"]) for event in events] == [
        (MODEL, "Hello."),
        (MODEL, "Hello again."),
    ]

    with Proxy(path, "--upstream", "bedrock", "--fault", "llm=rate_limit") as proxy:
        client = aws.client("bedrock-runtime", f"{proxy.url}/bedrock")
        with pytest.raises(client.exceptions.ThrottlingException):
            converse(client)
        assert converse(client) == live
        with pytest.raises(client.exceptions.ValidationException, match="is not in"):
            converse(client)
    with agenttape.use_cassette(path):
        assert converse(aws.client("bedrock-runtime", site.url)) == live
    assert site.hits == 2
