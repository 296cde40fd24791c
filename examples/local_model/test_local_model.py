"""The server's protocol, through the real SDK, with scripted text in place of the weights."""

import sys

import openai
import pytest

from examples.local_model import CHAT_MODEL, LocalModel
from examples.local_model.models import Generation, Models
from tests.support.process import run_python

ASK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where is order 7?"}]
TOOLS = [{"type": "function", "function": {"name": "lookup_order", "parameters": {"type": "object"}}}]
CALL = '<tool_call>[{"name": "lookup_order", "arguments": {"order_id": 7}}]</tool_call>'


class Scripted(Models):
    def __init__(self, *texts):
        self.texts = list(texts)
        self.prompts = []

    def generate(self, messages, max_tokens, stop, on_text):
        self.prompts.append(messages)
        text = self.texts.pop(0)
        if on_text:
            on_text(text[:3])
            on_text(text[3:])
        return Generation(text, 10, 2)

    def embed(self, texts):
        return [[0.5, len(text)] for text in texts], len(texts)


def connect(model):
    return openai.OpenAI(base_url=model.url, api_key="made-up", max_retries=0)


def ask(client, streamed, **request):
    if not streamed:
        return client.chat.completions.create(model="any", **request)
    with client.chat.completions.stream(
        model="any", stream_options={"include_usage": True}, **request
    ) as stream:
        return stream.get_final_completion()


@pytest.mark.parametrize("streamed", [False, True])
def test_a_tool_round_trip(streamed):
    models = Scripted(CALL, "It has shipped.")
    with LocalModel(lazy=True, models=models) as model, connect(model) as client:
        message = ask(client, streamed, messages=ASK, tools=TOOLS).choices[0].message
        (call,) = message.tool_calls
        result = {"role": "tool", "tool_call_id": call.id, "content": "shipped"}
        answer = ask(client, streamed, messages=[*ASK, message.to_dict(), result], tools=TOOLS)
    assert (call.function.name, call.function.arguments) == ("lookup_order", '{"order_id": 7}')
    assert (answer.choices[0].message.content, answer.model) == ("It has shipped.", CHAT_MODEL)
    assert (model.requests, model.tokens, answer.usage.total_tokens) == (2, 24, 12)
    first, second = models.prompts
    assert "lookup_order" in first[0]["content"]
    assert second[0] == ASK[0]
    assert "returned: shipped" in second[1]["content"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "texts", [["<tool_call>[]</tool_call>", "Hello."], ["<tool_call>[{</tool_call>"], ["42"]]
)
def test_a_reply_without_a_usable_call_is_text(streamed, texts):
    with LocalModel(lazy=True, models=Scripted(*texts)) as model, connect(model) as client:
        answer = ask(client, streamed, messages=ASK, tools=TOOLS)
    assert answer.choices[0].message.content == texts[-1]
    assert answer.usage.total_tokens == model.tokens == 12 * len(texts)


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
def test_embeddings(options):
    with LocalModel(lazy=True, models=Scripted()) as model, connect(model) as client:
        data = client.embeddings.create(model="any", input=["a", "bc"], **options).data
    assert [item.embedding for item in data] == [[0.5, 1], [0.5, 2]]
    assert model.tokens == 2


def test_what_is_not_supported_is_refused_and_still_counted():
    with LocalModel(lazy=True, models=Scripted()) as model, connect(model) as client:
        with pytest.raises(openai.NotFoundError, match="use /v1/chat/completions"):
            client.responses.create(model="any", input="hello")
        with pytest.raises(openai.BadRequestError, match="token ids"):
            client.embeddings.create(model="any", input=[[1, 2]])
        with pytest.raises(openai.BadRequestError, match="role"):
            ask(client, True, messages=[{"content": "hello"}])
    assert (model.requests, model.tokens) == (3, 0)


def test_the_command_gets_its_arguments_untouched_and_sets_the_exit_status():
    source = "import os, sys; print(os.environ['OPENAI_BASE_URL'], sys.argv[1:]); sys.exit(3)"
    command = [sys.executable, "-c", source, "$HOME; x", "--", "--lazy"]
    done = run_python("-m", "examples.local_model", "--lazy", "--", *command, check=False)
    assert done.returncode == 3
    assert done.stdout.startswith("http://127.0.0.1:")
    assert "['$HOME; x', '--', '--lazy']\nCounted at the server: 0 requests, 0 tokens" in done.stdout
