"""The codecs against real traffic."""

import json

import pytest

from agenttape import wire
from agenttape.cassette.event import reply_message
from agenttape.cassette.text import canonical
from agenttape.wire import sse
from tests.support.traffic import PATHS, exchanges, needs_traffic
from tests.wire.checks import check_edits, check_stream
from tests.wire.shapes import stored

pytestmark = needs_traffic


@pytest.mark.parametrize("api", PATHS)
def test_replies_come_back_equal_and_take_edits(api, subtests):
    codec = wire.find("POST", PATHS[api])
    for name, exchange in exchanges(api):
        if exchange.status != 200:
            continue
        with subtests.test(name):
            asked = exchange.request
            if exchange.streamed:
                response = check_stream(codec, sse.parse(exchange.body.encode()), asked)
            else:
                response = stored(codec.dump_reply(json.loads(exchange.body), asked))
                assert canonical(codec.load_reply(response, asked)) == canonical(json.loads(exchange.body))
            if codec.kind == "llm":
                check_edits(codec, response, asked)
                for text in filter(None, (response.get("content"), response.get("reasoning"))):
                    assert len(text) < 200 or json.dumps(text)[1:-1] not in json.dumps(response.get("native"))
                body = codec.load_reply(response, asked)
                if api == "openai-chat":
                    [sent] = wire.chat_messages([body["choices"][0]["message"]])
                elif api == "openai-responses":
                    [sent] = wire.responses_messages(body["output"])
                else:
                    [sent] = wire.anthropic_messages([{"role": "assistant", "content": body["content"]}])
                sent.pop("echoed", None)
                assert sent == reply_message(response)
