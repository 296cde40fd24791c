"""Programs whose secrets the two formats treat differently. `python programs.py FOLDER` records them."""

import base64
import json
import os
import sys
from pathlib import Path

import agenttape
from agenttape import adapter

ENVIRONMENT = {"JIRA_PROJECT_KEY": "PLATFORM", "SHOP_PASSWORD": "customer"}
BODIES = []


def made_up_jwt(**claims):
    parts = (
        json.dumps({"alg": "HS256"}).encode(),
        json.dumps(claims).encode(),
        b"made-up signature, 32 bytes long",
    )
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


@agenttape.tool
def echo(**arguments):
    BODIES.append(arguments)
    return arguments


class Verbatim(adapter.Call):
    def dump(self, result):
        return result

    def load(self, response):
        return response


def call(kind, request, response):
    def real():
        BODIES.append(request)
        return response

    return adapter.call(lambda: Verbatim(kind, "made-up", request), real)


def ask(*texts):
    messages = [{"role": "user", "content": text} for text in texts]
    return call("llm", {"messages": messages}, {"content": "Done."})


def embed(*texts):
    return call("embedding", {"texts": list(texts)}, {"vectors": [[float(len(text))] for text in texts]})


def over_redacted():
    """Format 1 holds placeholders for these values."""
    embed("PLATFORM-7 is open", "plain")
    echo(token="USDC-ERC20", url="https://files.test/get?key=report2024q1.csv")
    echo(api_key="${SHOP_KEY}", password="None")
    ask("Close PLATFORM-12 and PLATFORM-13, please.")
    echo(customer={"customer": 1}, text="customers")
    echo(body=b"GET /get?key=report2024q1.csv")
    echo(note=made_up_jwt(sub="ann"))


def under_redacted():
    """Format 1 holds these in the clear, some beside a secret that it did find."""
    embed("deploy --password made-up-0", "plain")
    echo(password_confirmation="made-up-1")
    echo(text="password   = made-up-2\n", password="open sesame", pin={"passwd": 1234})
    ask("Run deploy --password made-up-3")
    ask("Run deploy --password made-up-3", "I said open sesame to <password>made-up-4</password>")
    echo(body=b"deploy --password made-up-5")
    served = echo(text="AZURE_OPENAI_KEY=m4d3upm4d3up5")
    echo(again=served["text"], token="USDC-ERC20")


if __name__ == "__main__":
    os.environ.update(ENVIRONMENT)
    for program in (over_redacted, under_redacted):
        path = Path(sys.argv[1], f"{program.__name__}.yaml")
        with agenttape.use_cassette(path, mode="record"):
            program()
        note = f"note: Recorded by AgentTape {agenttape.__version__} from tests/redaction/programs.py. No model ran."
        path.write_text(path.read_text().replace("\nevents:", f"\n{note}\nevents:", 1))
