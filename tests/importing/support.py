"""What the import's tests share: the command, a plain agent, and typed sources."""

import json
import os
from pathlib import Path

import openai
import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main

QUESTION = "What is the temperature of the capital of France?"
READING = {"reading": "30 degrees", "value": 30.0, "at": [12, 0], "sunny": True}
CHAT_URL = "https://api.openai.com/v1/chat/completions"


def folder_in(variable):
    """The folder of real files that a variable names. Without it, the test skips."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder of real files")
    return Path(os.environ[variable])


def run_import(*arguments, to, code=0):
    result = CliRunner().invoke(main, ["import", *map(str, arguments), "--to", str(to), "--json"])
    assert result.exception is None or isinstance(result.exception, SystemExit), result.exc_info
    assert code is None or result.exit_code == code, result.output
    return json.loads(result.stdout)


def imported(*sources):
    """The one cassette that these files make."""
    [path] = run_import(*sources, to=sources[0].parent / "imported")["written"]
    return Path(path)


def definition(name, description, **properties):
    required = [key for key, schema in properties.items() if "default" not in schema]
    parameters = {"properties": properties, "required": required, "type": "object"}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS = [
    definition("get_capital", "Get the capital of a country.", country={"type": "string"}),
    definition(
        "get_temperature",
        "Get the temperature in a city.",
        city={"type": "string"},
        unit={"default": "C", "type": "string"},
    ),
]


class Agent:
    """A loop over the OpenAI SDK. `ran` lists the tool bodies that have run."""

    def __init__(self, taped=True, inside=lambda: None):
        self.ran = []

        def get_capital(country):
            self.ran.append(country)
            inside()
            return "Paris"

        def get_temperature(city, unit="C"):
            self.ran.append(city)
            return READING

        wrap = agenttape.tool if taped else lambda function: function
        self.functions = {"get_capital": wrap(get_capital), "get_temperature": wrap(get_temperature)}

    def ask(self, question=QUESTION, system="Be brief.", tools=TOOLS, **params):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        with openai.OpenAI(api_key="made-up-openai-key") as client:
            while True:
                reply = client.chat.completions.create(
                    model="gpt-4o-mini", messages=messages, tools=tools, **params
                )
                message = reply.choices[0].message
                if not message.tool_calls:
                    return message.content
                messages.append(message)
                for call in message.tool_calls:
                    result = self.functions[call.function.name](**json.loads(call.function.arguments))
                    text = result if isinstance(result, str) else json.dumps(result)
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


def interaction(
    body="hello", url="https://shop.example/", headers=None, sent=None, sent_headers=None, status=200
):
    """One typed interaction of a vcrpy cassette."""
    return {
        "request": {
            "method": "POST" if sent else "GET",
            "uri": url,
            "body": sent and json.dumps(sent),
            "headers": sent_headers or {},
        },
        "response": {
            "status": {"code": status, "message": ""},
            "headers": headers or {},
            "body": {"string": body},
        },
    }


def chat_interaction(question="Hi", answer="Hello", **more):
    sent = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": question}]}
    body = {
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        ]
    }
    return interaction(json.dumps(body), CHAT_URL, {"Content-Type": ["application/json"]}, sent, **more)


def wrapped(value):
    """A value in OTLP's JSON encoding."""
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [wrapped(item) for item in value]}}
    if type(value) is int:
        return {"intValue": str(value)}
    return {"doubleValue" if type(value) is float else "stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": wrapped(value)} for key, value in attributes.items()]


def span(number, attributes, trace=1, raised=None, **more):
    found = {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "startTimeUnixNano": str((1_700_000_000 + number) * 10**9),
        "endTimeUnixNano": str((1_700_000_001 + number) * 10**9),
        "attributes": pairs(attributes),
        **more,
    }
    if raised:
        details = pairs({"exception.type": raised[0], "exception.message": raised[1]})
        found |= {"status": {"code": 2}, "events": [{"name": "exception", "attributes": details}]}
    return found


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def chat_span(number, messages, reply, attributes=None, **more):
    own = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o-mini",
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.output.messages": json.dumps([reply] if reply else []),
    }
    return span(number, own | (attributes or {}), **more)


def trace(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}
