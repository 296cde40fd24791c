"""`agenttape mcp`, message by message, in front of a server that misbehaves on request."""

import json
import os
import select
import subprocess
import sys
import threading

import pytest

from agenttape import load
from tests.proxy.support import agenttape, typed, warm_agenttape

SERVER = """
import json, os, sys
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
print("a banner, which is no message", flush=True)
greeted = False
for line in sys.stdin:
    asked = json.loads(line)
    if isinstance(asked, list):
        print(json.dumps([{"jsonrpc": "2.0", "id": each["id"], "result": {}} for each in asked]), flush=True)
        continue
    method, tool = asked.get("method"), asked.get("params", {}).get("name")
    greeted |= method == "initialize"
    if tool == "crash":
        sys.exit(1)
    if tool == "ping":
        send(id="s0", method="ping")
        input()
    if tool == "orphan":
        sys.stdin.read() if os.fork() == 0 else sys.exit(1)
        break
    if tool == "large":
        tool *= 200_000
    if tool == "leak":
        print("." * 180, os.environ["SHOP_API_KEY"], flush=True)
    if tool == "ask":
        send(id="s1", method="roots/list")
        tool = json.loads(input())["result"]["roots"][0]
    if "id" in asked and tool != "hang":
        send(id=asked["id"], result={"content": [{"type": "text", "text": f"{tool} greeted={greeted}"}]})
    if tool == "change":
        send(method="notifications/tools/list_changed")
"""
PROGRAM = "--", sys.executable, "-c", SERVER


def request(id, method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({} if id is None else {"id": id})


def tool(id, name):
    return request(id, "tools/call", name=name)


def piped(*arguments, messages):
    lines = "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in messages)
    done = agenttape("mcp", *arguments, *PROGRAM, input=lines)
    assert "Traceback" not in done.stderr
    return done, [json.loads(line) for line in done.stdout.splitlines()]


class Talk(subprocess.Popen):
    def __init__(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        super().__init__([*warm_agenttape(), "mcp", *arguments, *PROGRAM], encoding="utf-8", **pipes)
        # So that an answer which never comes fails the test, and does not hang it.
        self._deadline = threading.Timer(60, self.kill)
        self._deadline.start()

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self._deadline.cancel()

    def say(self, message, answers=1):
        print(json.dumps(message), file=self.stdin, flush=True)
        heard = []
        while len(heard) < answers:
            # An error is the last that a call sends.
            assert not (heard and "error" in heard[-1]), heard
            heard.append(json.loads(self.stdout.readline()))
        return heard


def test_ids_are_the_callers_and_the_servers_messages_keep_their_place(path):
    def talk(ids, root, *flags):
        with Talk(path, *flags) as client:
            heard = client.say(request(ids[0], "initialize", protocolVersion=ids[0]))
            heard += client.say(tool(ids[1], "change"), answers=2)
            client.say(tool(ids[2], "hang"), answers=0)
            heard += client.say(tool(ids[3], "ask"))
            if not flags:
                client.say(request(None, "notifications/cancelled", requestId=ids[2]), answers=0)
            heard += client.say({"jsonrpc": "2.0", "id": "s1", "result": {"roots": [root]}})
            heard += client.say([request(ids[4], "ping")])[0]
            if flags:
                client.terminate()
                client.wait(30)
            said = client.communicate(timeout=30)[1]
        return client.returncode, said, heard

    status, said, live = talk("abcde", "/home", "--mode=record")
    assert (status, "a banner" in said) == (0, True)
    assert [each.get("method") or each["id"] for each in live] == [
        *("a", "b", "notifications/tools/list_changed", "roots/list", "d", "e")
    ]
    assert load(path).tool_calls[1].abandoned == "cancelled"

    status, said, replayed = talk("vwxyz", "/home")
    assert (status, said) == (0, "")
    renamed = dict(zip("abcde", "vwxyz", strict=True))
    assert replayed == [each | {"id": renamed[each["id"]]} if "result" in each else each for each in live]

    status, said, _ = talk("abcde", "/elsewhere")
    assert (status, "answer to roots/list differs" in said) == (1, True)


def test_bad_lines_are_answered_and_an_unplayed_event_fails_the_run(path):
    events = [{"kind": "tool", "name": name, "request": {}, "response": {"result": name}} for name in "ab"]
    done, heard = piped(typed(path, *events), messages=["{", "", "[]", '"text"', tool(1, "a")])
    assert [each["error"]["code"] for each in heard[:3]] == [-32700, -32600, -32600]
    assert heard[3]["result"]["content"] == [{"type": "text", "text": "a"}]
    assert (done.returncode, "1 event was left unplayed" in done.stderr) == (1, True)


def test_a_server_that_starts_late_hears_the_handshake_first(path):
    opening = [request(1, "initialize"), request(None, "notifications/initialized"), tool(2, "old")]
    piped(path, "--mode=record", messages=opening)
    done, heard = piped(path, "--mode=extend", "--live=tool:new", messages=[*opening, tool(3, "new")])
    assert [each["id"] for each in heard] == [1, 2, 3]
    assert done.returncode == 0
    assert [event.response["result"] for event in load(path).tool_calls] == [
        "old greeted=True",
        "new greeted=True",
    ]


@pytest.mark.parametrize("crash", ["crash", "orphan"])
def test_a_server_that_crashes_does_not_replace_the_good_cassette(path, crash):
    before = typed(path).read_text()
    with Talk(path, "--mode=record") as client:
        client.say(tool(1, "fine"))
        (answer,) = client.say(tool(2, crash))
        client.communicate(timeout=30)
    assert (answer["id"], answer["error"]["message"]) == (2, "agenttape: the MCP server has exited")
    assert (client.returncode, path.read_text()) == (1, before)
    assert [event.name for event in load(path.with_suffix(".new.yaml")).events] == ["fine", crash]


def test_a_server_that_cannot_be_run_is_named(path):
    done = agenttape("mcp", path, "--mode=once", "--", "no-such-server", input=json.dumps(tool(1, "a")))
    assert "no-such-server cannot be run" in json.loads(done.stdout)["error"]["message"]
    assert (done.returncode, path.exists()) == (1, False)


def test_faults_hit_live_calls_too(path):
    faults = "--fault=tool:a=timeout", "--fault=tool:b=truncate"
    done, heard = piped(path, "--mode=passthrough", *faults, messages=[tool(1, "a"), tool(2, "b")])
    assert heard[0]["error"]["message"] == "Request timed out."
    assert heard[1]["result"]["content"][0]["text"] == "b greete"
    assert (done.returncode, path.exists()) == (0, False)


def test_a_crash_after_the_client_has_finished_asking_is_still_a_crash(path):
    before = typed(path).read_text()
    done, heard = piped(path, "--mode=record", messages=[tool(1, "fine"), tool(2, "crash")])
    assert heard[1]["error"]["message"] == "agenttape: the MCP server has exited"
    assert (done.returncode, path.read_text()) == (1, before)


def test_a_call_that_the_server_drops_at_the_end_of_its_input_is_abandoned(path):
    done, heard = piped(path, "--mode=record", messages=[tool(1, "fine"), tool(2, "hang")])
    assert (done.returncode, [each["id"] for each in heard]) == (0, [1])
    assert [event.abandoned for event in load(path).events] == [None, "cancelled"]


def test_an_event_with_no_answer_does_not_leave_the_client_waiting(path):
    typed(path, {"kind": "rpc", "name": "tools/list", "request": {}, "response": {}})
    done, (answer,) = piped(path, messages=[request(1, "tools/list")])
    assert (done.returncode, answer["id"], "has no `result`" in answer["error"]["message"]) == (1, 1, True)


def test_a_signal_saves_the_recording_although_the_client_has_stopped_reading(path):
    with Talk(path, "--mode=record") as client:
        client.say(tool(1, "large"), answers=0)
        assert select.select([client.stdout], [], [], 30)[0]
        client.terminate()
        assert client.wait(30) == 0
    assert load(path).tool_calls[0].result.count("large") == 200_000


def test_pipes_that_do_not_block_lose_nothing(path):
    def unblock():
        os.set_blocking(0, False)
        os.set_blocking(1, False)

    with Talk(path, "--mode=passthrough", preexec_fn=unblock) as client:
        for id in (1, 2):
            (answer,) = client.say(tool(id, "large"))
            assert answer["result"]["content"][0]["text"].count("large") == 200_000
    assert client.returncode == 0


def test_a_stray_line_of_the_server_shows_no_part_of_a_secret(path):
    env = {"SHOP_API_KEY": "q8Zr4Lm2Xv9Tb6Nc1Kd7Wf3Hs5Yp0Ja"}
    done = agenttape("mcp", path, "--mode=record", *PROGRAM, input=json.dumps(tool(1, "leak")), env=env)
    assert "... <redacted" in done.stderr and "q8Zr4" not in done.stderr


def test_a_server_that_starts_late_may_ping_during_the_handshake(path):
    greeting = {"params": {"name": "ping"}}
    typed(path, {"kind": "rpc", "name": "initialize", "request": greeting, "response": {"result": {}}})
    done, heard = piped(path, "--live=tool", messages=[request(1, "initialize", name="ping"), tool(2, "a")])
    assert (done.returncode, heard[1]["result"]["content"][0]["text"]) == (0, "a greeted=True")


@pytest.mark.parametrize("method", ["tools/call", "prompts/get"])
def test_the_programs_own_meta_is_compared(path, method):
    def ask(mode, tenant, trace):
        meta = {"tenant": tenant, "traceparent": trace, "progressToken": trace}
        return piped(path, "--mode", mode, messages=[request(1, method, name="a", _meta=meta)])[0]

    assert ask("record", "alice", "1").returncode == ask("replay", "alice", "2").returncode == 0
    other = ask("replay", "bob", "1")
    assert other.returncode == 1 and "settings.meta.tenant" in other.stderr
