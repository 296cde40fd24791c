"""Real Gemini and Bedrock traffic, from the folder that AGENTTAPE_TRAFFIC_CLOUD names.

for conversation in conversations("gemini"):           # skips the test when the folder is not named
    server.queue(*conversation.exchanges)               # a TrafficServer
"""

import base64
import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.traffic import Conversation

FOLDER = os.environ.get("AGENTTAPE_TRAFFIC_CLOUD")
WHY = "AGENTTAPE_TRAFFIC_CLOUD does not name a folder of real Gemini and Bedrock traffic"
needs_cloud_traffic = pytest.mark.skipif(not FOLDER, reason=WHY)


@dataclass
class CloudExchange:
    """One request and its reply. The `path` names the model. A binary reply has `body_base64` and no `body`."""

    api: str
    path: str
    request: dict
    body: str = ""
    body_base64: str = ""
    status: int = 200
    content_type: str = "application/json"
    provider: str = ""
    error_type: str = ""

    @property
    def streamed(self):
        return "stream" in self.content_type

    @property
    def data(self):
        return base64.b64decode(self.body_base64) if self.body_base64 else self.body.encode()

    @property
    def headers(self):
        if self.api == "gemini":
            return {}
        headers = {"x-amzn-requestid": f"{zlib.crc32(self.data):08x}"}
        if self.error_type:
            headers["x-amzn-errortype"] = self.error_type
        return headers


def conversations(api):
    """The conversations of `gemini` or `bedrock-converse`."""
    if not FOLDER:
        pytest.skip(WHY, allow_module_level=True)
    return [
        Conversation(path.stem, [CloudExchange(**item) for item in json.loads(path.read_bytes())])
        for path in sorted(Path(FOLDER).glob(f"{api}/*.json"))
    ]


def exchanges(api):
    """Every exchange of one API, each with a name."""
    return [
        (f"{conversation.name}#{number}", exchange)
        for conversation in conversations(api)
        for number, exchange in enumerate(conversation.exchanges, 1)
    ]
