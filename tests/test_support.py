"""The real SDKs accept what FakeProvider sends."""

import anthropic
import openai
import pytest

from tests.support.process import run_python
from tests.support.provider_openai import vector
from tests.support.server import Calls, Delayed, Dropped, Held, Status

HELLO = [{"role": "user", "content": "hello"}]
ADD = Calls(("add", {"a": 1, "b": 2}), text="Let me add.")


@pytest.fixture
def client(provider):
    with openai.OpenAI(max_retries=0, _strict_response_validation=True) as client:
        yield client


def test_chat_completions(provider, client):
    provider.replies(ADD, ADD)
    plain = client.chat.completions.create(model="m", messages=HELLO)
    with client.chat.completions.stream(model="m", messages=HELLO) as stream:
        streamed = stream.get_final_completion()
    for completion in (plain, streamed):
        message = completion.choices[0].message
        assert (message.content, message.tool_calls[0].function.arguments) == (ADD.text, '{"a": 1, "b": 2}')
    assert plain.id != streamed.id
    assert (provider.hits, provider.requests[0]["messages"]) == (2, HELLO)
    assert provider.headers[0]["Authorization"] == "Bearer made-up-openai-key"


def test_responses(provider, client):
    provider.replies(ADD, ADD)
    plain = client.responses.create(model="m", input="hello")
    with client.responses.stream(model="m", input="hello") as stream:
        streamed = stream.get_final_response()
    for response in (plain, streamed):
        assert (response.output_text, response.output[1].name) == (ADD.text, "add")


def test_anthropic_messages(provider):
    provider.replies(ADD, ADD)
    with anthropic.Anthropic(max_retries=0, _strict_response_validation=True) as client:
        plain = client.messages.create(model="m", max_tokens=9, messages=HELLO)
        with client.messages.stream(model="m", max_tokens=9, messages=HELLO) as stream:
            streamed = stream.get_final_message()
    for message in (plain, streamed):
        assert (message.content[0].text, message.content[1].input) == (ADD.text, {"a": 1, "b": 2})


def test_legacy_completions_and_embeddings_on_azure_paths(provider):
    with openai.AzureOpenAI(azure_endpoint=provider.root, api_key="made-up", api_version="1") as client:
        assert client.completions.create(model="m", prompt="hello").choices[0].text == "ok"
        chunks = client.completions.create(model="m", prompt="hello", stream=True)
        assert [chunk.choices[0].text for chunk in chunks] == ["o", "k", ""]
        for options in ({}, {"encoding_format": "float"}):
            data = client.embeddings.create(model="m", input=["a", "b"], **options).data
            assert [item.embedding for item in data] == [vector("a"), vector("b")]
    assert provider.paths[0] == "/openai/deployments/m/completions?api-version=1"


def test_every_api_shows_the_script_the_same_request(provider, client):
    provider.respond(lambda request: f"{request.turn} {request.last_text} {request.tool_results}")
    said = [*HELLO, {"role": "assistant", "content": "wait"}]
    chat = [*said, {"role": "tool", "tool_call_id": "1", "content": "3"}]
    items = [*said, {"type": "function_call"}, {"type": "function_call_output", "output": "3"}]
    blocks = [*said, {"role": "user", "content": [{"type": "tool_result", "content": "3"}]}]
    with anthropic.Anthropic() as other:
        assert {
            client.chat.completions.create(model="m", messages=chat).choices[0].message.content,
            client.responses.create(model="m", input=items).output_text,
            other.messages.create(model="m", max_tokens=9, messages=blocks).content[0].text,
        } == {"1 3 ['3']"}


def test_errors(provider, client):
    provider.replies(Delayed(Status(429, "slow down", {"retry-after": "7"}), 0.01), Dropped())
    with pytest.raises(openai.RateLimitError, match="slow down") as caught:
        client.responses.create(model="m", input="hello")
    assert caught.value.response.headers["retry-after"] == "7"
    with pytest.raises(openai.APIConnectionError):
        client.responses.create(model="m", input="hello")
    assert client.responses.create(model="m", input="hello").output_text == "ok"
    provider.stop()
    with pytest.raises(openai.APIConnectionError):
        client.responses.create(model="m", input="hello")
    assert provider.hits == 3


def test_a_stream_can_be_held_and_then_dropped(provider, client):
    held = Held(Dropped("one two"))
    provider.replies(held)
    stream = client.chat.completions.create(model="m", messages=HELLO, stream=True)
    assert [next(stream).choices[0].delta.content for _ in range(2)] == ["", "one"]
    assert held.reached.wait(10)
    held.release()
    with pytest.raises(Exception, match=r"incomplete chunked read|Connection error"):
        next(stream)


def test_a_fresh_process_has_keys_only_when_given(provider):
    source = "import os; print(os.environ['OPENAI_API_KEY'])"
    assert run_python("-c", source, env=provider.env).stdout == "made-up-openai-key\n"
    with pytest.raises(pytest.fail.Exception, match="KeyError"):
        run_python("-c", source)
