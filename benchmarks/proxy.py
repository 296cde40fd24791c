"""How fast the proxy replays: python -m benchmarks.proxy. It prints a table and writes it into docs/proxy.md.

Each request has an event of its own in the cassette, and each reply is checked against it.
"""

import asyncio
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REQUESTS = 10_000
CONNECTIONS = 16
STREAMS = 100
PIECES = 200
HEADERS = "authorization: Bearer made-up-key-for-the-benchmark\r\naccept: */*\r\nuser-agent: benchmark\r\n"
DOCS = Path(__file__).parents[1] / "docs" / "proxy.md"


def post(path, body):
    data = json.dumps(body)
    return f"POST /api{path}", f"content-type: application/json\r\ncontent-length: {len(data)}\r\n\r\n{data}"


def chat_case(number, answer=None, **more):
    """The event, the request's first line and remainder, and the text that the reply must hold."""
    messages, answer = [{"role": "user", "content": f"Question {number}"}], answer or f"Answer {number}."
    event = {"kind": "llm", "name": "m", "request": {"messages": messages}, "response": {"content": answer}}
    return event, post("/chat/completions", {"model": "m", "messages": messages, **more}), answer


def http_case(number):
    request, answer = {"method": "GET", "url": f"https://api.example/items/{number}"}, f"Item {number}."
    event = {
        "kind": "http",
        "name": "GET api.example",
        "request": request,
        "response": {"json": {"name": answer}},
    }
    return event, (f"GET /api/items/{number}", "\r\n"), answer


def tool_case(number):
    arguments, answer = {"order": number}, f"Order {number} has shipped."
    event = {
        "kind": "tool",
        "name": "look",
        "request": {"arguments": arguments},
        "response": {"result": answer},
    }
    call = {
        "jsonrpc": "2.0",
        "id": number,
        "method": "tools/call",
        "params": {"name": "look", "arguments": arguments},
    }
    return event, post("/mcp", call), answer


def stream_case(number):
    pieces = [f"{number}-{piece} " for piece in range(PIECES)]
    event, request, answer = chat_case(number, "".join(pieces), stream=True)
    event["response"]["chunks"] = [len(piece) for piece in pieces]
    return event, request, answer


async def read_reply(reader):
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    if length := re.search(rb"content-length: (\d+)", head):
        return (await reader.readexactly(int(length[1]))).decode()
    body = b""
    while size := int(await reader.readline(), 16):
        body += (await reader.readexactly(size + 2))[:-2]
    await reader.readline()
    chunks = [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data: {")]
    return "".join(choice["delta"].get("content") or "" for chunk in chunks for choice in chunk["choices"])


async def load(port, cases, connections):
    """How many replies were right. The client is bare, so that it is not what is measured."""

    async def client(own, reader, writer):
        right = 0
        for _, (line, rest), answer in own:
            writer.write(f"{line} HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\n{HEADERS}{rest}".encode())
            reply = await read_reply(reader)
            right += reply == answer or f'"{answer}"' in reply
        writer.close()
        return right

    opened = [await asyncio.open_connection("127.0.0.1", port) for _ in range(connections)]
    return sum(await asyncio.gather(*(client(cases[n::connections], *opened[n]) for n in range(connections))))


def cpu_seconds(pid):
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return float("nan")
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(label, cases, connections, folder):
    cassette = Path(folder) / "cassette.json"
    cassette.write_text(json.dumps({"agenttape": 1, "events": [case[0] | {"after": []} for case in cases]}))
    flags = ["--mode=replay", "--upstream=api=https://api.example", "--max-calls=none"]
    command = [sys.executable, "-c", "from agenttape.cli import main; main()", "proxy", cassette, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as proxy:
        try:
            port = int(proxy.stdout.readline().rpartition(":")[2])
            if hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(proxy.pid, {max(os.sched_getaffinity(0))})
            began, used = time.perf_counter(), cpu_seconds(proxy.pid)
            right = asyncio.run(asyncio.wait_for(load(port, cases, connections), 120))
            seconds, used = time.perf_counter() - began, cpu_seconds(proxy.pid) - used
        finally:
            proxy.terminate()
        said = proxy.communicate()[1]
    if proxy.returncode or right != len(cases):
        sys.exit(f"{label}: {right} of {len(cases)} replies were right\n{said}")
    count = len(cases)
    return (
        f"| {label} | {connections} | {right:,} of {count:,} | {count / seconds:,.0f} | {count / used:,.0f} |"
    )


def main():
    small = (("chat completion", chat_case), ("MCP tool call", tool_case), ("plain GET", http_case))
    rows = [
        "| request | connections | right | a second | a second of the proxy's CPU time |",
        "| --- | ---: | ---: | ---: | ---: |",
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows += [measure(label, [*map(case, range(REQUESTS))], CONNECTIONS, folder) for label, case in small]
        rows.append(
            measure(f"stream of {PIECES} chunks", [*map(stream_case, range(STREAMS))], STREAMS, folder)
        )
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    table = "\n".join([*rows, "", f"Measured on {machine}, with the proxy held to one core."])
    print(table)
    marked = r"(?s)(?<=<!-- benchmark -->\n).*(?=<!-- /benchmark -->)"
    DOCS.write_text(re.sub(marked, lambda _: f"{table}\n", DOCS.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
