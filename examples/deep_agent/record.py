"""Records the cassette again from a scripted server: python -m examples.deep_agent.record"""

import os
import tempfile
from pathlib import Path

import agenttape
from examples.deep_agent.agent import ORDERS, investigate
from tests.support.server import Calls, FakeProvider

CASSETTE = Path(__file__).parent / "cassettes" / "investigation.yaml"
NOTE = "note: Recorded from a scripted server, not from a real model. The replies are in record.py.\n"

REPLIES = [
    Calls(("task", {"subagent_type": "clerk", "description": "Look up order 1042."})),
    Calls(("lookup_order", {"order_id": 1042})),
    Calls(("write_file", {"file_path": "/notes.md", "content": ORDERS[1042]})),
    "The facts are in /notes.md.",
    Calls(("read_file", {"file_path": "/notes.md"})),
    Calls(("write_file", {"file_path": "/reports/1042.md", "content": "The lamp broke. Refund 40 dollars."})),
    "The lamp arrived broken, and I have filed a report.",
]


def main() -> None:
    replies = iter(REPLIES)
    with FakeProvider() as server, tempfile.TemporaryDirectory() as reports:
        server.respond(lambda request: next(replies))
        os.environ.update(server.env)
        with agenttape.use_cassette(CASSETTE, mode="record", gaps="error"):
            investigate(Path(reports))
    text = CASSETTE.read_text()
    if NOTE not in text:
        CASSETTE.write_text(text.replace("\nevents:\n", f"\n{NOTE}events:\n", 1))


if __name__ == "__main__":
    main()
