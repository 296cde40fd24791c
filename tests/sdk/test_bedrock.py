"""Amazon Bedrock through boto3 and through Anthropic's client."""

import base64
import json

import anthropic
import pytest

import agenttape
from agenttape import Fault, MismatchError, use_cassette, use_script
from tests.http.site import DROP, Chunks, Site
from tests.support import aws, traffic_cloud
from tests.support.aws import delta, stop
from tests.support.traffic import TrafficServer

errors = pytest.importorskip("botocore.exceptions")

MODEL = "anthropic.claude-v9"
QUESTION = [{"role": "user", "content": [{"text": "Refund order 17."}]}]
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "It is due.", "signature": "c2lnbmVk" * 20}}}
CALL = {"toolUse": {"toolUseId": "tooluse_1", "name": "refund", "input": {"order": 17}}}
WORDS = aws.stream(delta(0, text="It is "), delta(0, text="done."), stop(0))


@pytest.fixture
def site(monkeypatch):
    aws.isolate(monkeypatch)
    server = Site()
    yield server
    server.stop()


@pytest.fixture
def bedrock(site):
    return aws.client("bedrock-runtime", site.url)


def streams(site, *chunks, operation="converse-stream"):
    site.on(f"/model/{MODEL}/{operation}", Chunks(chunks), headers=aws.EVENT_STREAM)


def read(events):
    """The events of a stream, and then what it raised."""
    got = []
    try:
        got.extend(events)
    except Exception as error:
        got.append(
            (type(error), getattr(error, "response", None) if "boto" in type(error).__module__ else None)
        )
    return got


def ask_for_stream(client):
    return client.converse_stream(modelId=MODEL, messages=QUESTION)["stream"]


def twice(path, site, program):
    with use_cassette(path, mode="record", gaps="error"):
        live = program()
    hits = site.hits
    with use_cassette(path, gaps="error"):
        assert program() == live
    assert site.hits == hits
    return live


def refund_agent(client):
    refund = agenttape.tool(lambda order: f"Refunded {order}.", name="refund")
    first = client.converse(modelId=MODEL, messages=QUESTION)
    message = first["output"]["message"]
    call = message["content"][-1]["toolUse"]
    result = {"toolUseId": call["toolUseId"], "content": [{"text": refund(**call["input"])}]}
    messages = [*QUESTION, message, {"role": "user", "content": [{"toolResult": result}]}]
    events = list(client.converse_stream(modelId=MODEL, messages=messages)["stream"])
    return message, first["usage"]["totalTokens"], first["ResponseMetadata"].get("RequestId"), events


def text_of(events):
    return "".join(
        event["contentBlockDelta"]["delta"]["text"] for event in events if "contentBlockDelta" in event
    )


def test_a_conversation_reads_as_a_transcript_and_can_be_edited(site, bedrock, path):
    first = aws.reply(THOUGHT, CALL, reason="tool_use")
    site.on(f"/model/{MODEL}/converse", first, headers={"x-amzn-RequestId": "r-1"})
    streams(site, *aws.frames(WORDS))
    assert twice(path, site, lambda: refund_agent(bedrock)) == (first["output"]["message"], 17, "r-1", WORDS)
    events = agenttape.load(path).events
    assert [(event.kind, event.name) for event in events] == [
        ("llm", MODEL),
        ("tool", "refund"),
        ("llm", MODEL),
    ]
    text = path.read_text()
    assert [text.count(part) for part in ("Refund order", "It is due.", "Refunded 17.", "c2lnbmVk" * 20)] == [
        1
    ] * 4
    path.write_text(text.replace("It is done.", "All settled, then."))
    with use_cassette(path):
        assert text_of(refund_agent(bedrock)[3]) == "All settled, then."
    with pytest.raises(MismatchError, match="temperature"), use_cassette(path):
        bedrock.converse(modelId=MODEL, messages=QUESTION, inferenceConfig={"temperature": 1})


def test_a_script_answers_a_client_that_has_no_keys(site):
    replies = [agenttape.Reply(tool_calls=[agenttape.ToolCall("refund", {"order": 17})]), "It is done."]
    with use_script(replies, tools={"refund": "Refunded."}):
        message, *_, events = refund_agent(aws.session().client("bedrock-runtime", endpoint_url=site.url))
    assert (message["content"][0]["toolUse"]["input"], text_of(events)) == ({"order": 17}, "It is done.")
    assert (next(iter(events[-1])), site.hits) == ("metadata", 0)


def test_faults_are_the_clients_own_errors(site, bedrock):
    raised = {
        "rate_limit": bedrock.exceptions.ThrottlingException,
        "server_error": bedrock.exceptions.InternalServerException,
        "timeout": errors.ReadTimeoutError,
        "disconnect": errors.ConnectionClosedError,
    }
    for fault, error in raised.items():
        with use_script(["Hello there."], faults=[Fault("llm", fault)]):
            with pytest.raises(error):
                bedrock.converse(modelId=MODEL, messages=QUESTION)
            assert text_of(ask_for_stream(bedrock)) == "Hello there."
    with use_script(["Hello there."], faults=[Fault("llm", "truncate")]):
        assert bedrock.converse(modelId=MODEL, messages=QUESTION)["stopReason"] == "max_tokens"


def test_a_refusal_comes_back_as_it_was(site, bedrock, path):
    streams(site, *aws.frames(WORDS))
    headers = {"x-amzn-ErrorType": "ModelErrorException:http://internal.invalid/"}
    site.on(f"/model/{MODEL}/converse", {"message": "No.", "originalStatusCode": 418}, 424, headers)

    def program():
        with pytest.raises(bedrock.exceptions.ModelErrorException) as caught:
            bedrock.converse(modelId=MODEL, messages=QUESTION)
        return str(caught.value), caught.value.response["originalStatusCode"], list(ask_for_stream(bedrock))

    assert twice(path, site, program)[1] == 418


EXCEPTION = aws.frame("throttlingException", {"message": "Slow down."}, "exception")


@pytest.mark.parametrize("sent", [0, 2])
@pytest.mark.parametrize(
    "ending",
    [
        [EXCEPTION],
        [EXCEPTION[:35], EXCEPTION[35:60], EXCEPTION[60:]],
        [aws.frame("Lost", "Gone.", "error")],
        [DROP],
    ],
)
def test_a_stream_fails_where_it_did(site, bedrock, path, sent, ending):
    kept = []  # The stream is not closed, and not collected either.

    def program():
        streams(site, *aws.frames(WORDS))
        list(ask_for_stream(bedrock))
        streams(site, *aws.frames(WORDS[:sent]), *ending)
        kept.append(ask_for_stream(bedrock))
        return read(kept[-1])

    *events, (error, _) = twice(path, site, program)
    assert (events, error is errors.EventStreamError) == (WORDS[:sent], ending != [DROP])
    assert agenttape.load(path).events[1].error


def test_a_stream_may_be_left(site, bedrock, path):
    streams(site, *aws.frames(WORDS[:2]), site.stopped)

    def program():
        stream = ask_for_stream(bedrock)
        events = iter(stream)
        got = [next(events), next(events)]
        stream.close()
        return got

    assert twice(path, site, program) == WORDS[:2]
    assert agenttape.load(path).events[0].response["content"] == "It is "


def test_a_secret_that_a_stream_cuts_in_two_is_redacted(site, bedrock, path, monkeypatch):
    monkeypatch.setenv("VAULT_TOKEN", "lefthalf-righthalf")
    streams(site, *aws.frames(aws.stream(delta(0, text="lefthalf"), delta(0, text="-righthalf"), stop(0))))
    with use_cassette(path, mode="record"):
        list(ask_for_stream(bedrock))
    with use_cassette(path):
        assert text_of(ask_for_stream(bedrock)) == "<redacted:1>"
    assert "half" not in path.read_text()


MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude", "content": []}
CLAUDE = [
    {"type": "message_start", "message": {**MESSAGE, "usage": {"input_tokens": 3, "output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "It is "}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "done."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 4}},
    {"type": "message_stop", "amazon-bedrock-invocationMetrics": {"inputTokenCount": 3}},
]
CHUNKS = [
    aws.frame("chunk", {"bytes": base64.b64encode(json.dumps(each).encode()).decode()}) for each in CLAUDE
]
ASKED = {"max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}


def claude_events(site):
    client = anthropic.AnthropicBedrock(aws_region=aws.REGION, base_url=site.url, max_retries=0)
    return (event.to_dict() for event in client.messages.create(model=MODEL, stream=True, **ASKED))


def invoked_events(client, **more):
    body = json.dumps({"anthropic_version": "bedrock-2023-05-31", **ASKED})
    events = client.invoke_model_with_response_stream(modelId=MODEL, body=body, **more)["body"]
    return (json.loads(event["chunk"]["bytes"]) for event in events)


@pytest.fixture
def keys(site, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-access")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")


@pytest.mark.usefixtures("keys")
async def test_anthropics_client_and_boto3_share_a_stream(site, bedrock, path):
    streams(site, *CHUNKS, operation="invoke-with-response-stream")
    programs = [lambda: list(claude_events(site)), lambda: list(invoked_events(bedrock))]
    for recording, replaying in (programs, programs[::-1]):
        assert twice(path, site, recording) == CLAUDE
        assert agenttape.load(path).events[0].response["content"] == "It is done."
        with use_cassette(path):
            assert replaying() == CLAUDE
    with pytest.raises(MismatchError, match="guardrail"), use_cassette(path):
        invoked_events(bedrock, guardrailIdentifier="strict")
    with use_script(["Hello there."]):
        client = anthropic.AsyncAnthropicBedrock(aws_region=aws.REGION, base_url=site.url)
        async with client, client.messages.stream(model=MODEL, **ASKED) as stream:
            assert await stream.get_final_text() == "Hello there."


@pytest.mark.usefixtures("keys")
def test_a_claude_stream_fails_where_it_did(site, bedrock, path):
    def program(events):
        streams(site, *CHUNKS, operation="invoke-with-response-stream")
        list(events())
        streams(site, *CHUNKS[:3], EXCEPTION, operation="invoke-with-response-stream")
        return read(events())

    *events, (error, _) = twice(path, site, lambda: program(lambda: claude_events(site)))
    assert (events, error) == (CLAUDE[:3], anthropic.APIStatusError)
    *events, (_, response) = twice(path, site, lambda: program(lambda: invoked_events(bedrock)))
    assert (events, response["Error"]["Code"]) == (CLAUDE[:3], "throttlingException")


def test_any_other_event_stream_is_stored_as_text(site, bedrock, path, monkeypatch):
    monkeypatch.setenv("VAULT_TOKEN", "lefthalf-righthalf")
    pieces = [json.dumps({"generation": text}).encode() for text in ("It is lefthalf", "-righthalf.")]
    chunks = [{"chunk": {"bytes": base64.b64encode(piece).decode()}} for piece in pieces]
    url = "/model/meta.llama/invoke-with-response-stream"
    site.on(url, Chunks([*aws.frames(chunks), EXCEPTION]), headers=aws.EVENT_STREAM)
    got = []
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            events = bedrock.invoke_model_with_response_stream(modelId="meta.llama", body="{}")["body"]
            got.append(read(json.loads(event["chunk"]["bytes"])["generation"] for event in events))
    assert got[0][:2] == ["It is lefthalf", "-righthalf."]
    assert got[1] == ["It is <redacted:1>", ".", got[0][2]]
    assert (got[0][2][0], site.hits) == (errors.EventStreamError, 1)


def test_invoke_model_keeps_its_counts_of_tokens(site, bedrock, path):
    message = {**MESSAGE, "content": [{"type": "text", "text": "Hello."}]}
    site.on(f"/model/{MODEL}/invoke", message, headers={"X-Amzn-Bedrock-Input-Token-Count": "3"})

    def program():
        body = json.dumps({"anthropic_version": "bedrock-2023-05-31", **ASKED})
        reply = bedrock.invoke_model(modelId=MODEL, body=body)
        return json.load(reply["body"]), reply["ResponseMetadata"]["HTTPHeaders"][
            "x-amzn-bedrock-input-token-count"
        ]

    assert twice(path, site, program) == (message, "3")
    assert agenttape.load(path).events[0].response["content"] == "Hello."


@pytest.mark.usefixtures("many_tapes")
@traffic_cloud.needs_cloud_traffic
def test_real_conversations_replay_equal_to_the_live_pass(site, path):
    from urllib.parse import unquote

    from botocore.config import Config

    def call(client, exchange):
        send = client.converse_stream if exchange.path.endswith("stream") else client.converse
        try:
            reply = send(modelId=unquote(exchange.path.split("/")[2]), **exchange.request)
        except errors.ClientError as error:
            return type(error), str(error)
        return {
            **reply,
            "stream": list(reply.get("stream", ())),
            "ResponseMetadata": reply["ResponseMetadata"]["RequestId"],
        }

    with TrafficServer() as server:
        client = aws.client("bedrock-runtime", server.root, config=Config(parameter_validation=False))
        for conversation in traffic_cloud.conversations("bedrock-converse"):
            server.queue(*conversation.exchanges)
            path.unlink(missing_ok=True)
            with use_cassette(path, mode="record") as tape:
                live = [call(client, exchange) for exchange in conversation.exchanges]
            assert [event.kind for event in tape.events] == ["llm"] * len(live), conversation.name
            hits = server.hits
            with use_cassette(path if path.exists() else path.with_suffix(".new.yaml")):
                assert [call(client, exchange) for exchange in conversation.exchanges] == live, (
                    conversation.name
                )
            assert server.hits == hits
