import contextlib
import json
import re
import uuid

import pytest

import agenttape
from agenttape import Limits, Match, use_cassette
from tests.core.model import World, calls, edit, record, replay

pytestmark = pytest.mark.filterwarnings("ignore:the recording went")

SCHEMA = {"type": "object", "properties": {"amount": {"type": "integer", "maximum": 100}}}
TOOLS = [{"name": "refund", "parameters": SCHEMA}]


def miss(path, run, **arguments):
    with pytest.raises(agenttape.MismatchError) as caught:
        replay(path, run, **arguments)
    return str(caught.value)


def test_a_changed_argument(path, world, monkeypatch):
    monkeypatch.chdir(path.parent)
    record(path, lambda: [world.lookup(1), world.refund(40)])
    message = miss(path, lambda: [world.lookup(1), world.refund(4000)])
    assert message.startswith(
        "call 2 is not in cassette.yaml\n\n"
        "  tool refund differs from event 2 (line 11):\n"
        "    arguments.amount   recorded 40   now 4000\n\n"
        "  The tool did not run. If the change is intended, run only the tool refund for real, then "
    )
    assert "\n    agenttape accept cassette.yaml\n" in message
    assert "every tool running for real: pytest --tape-mode=record " in message.splitlines()[-1]
    assert len(world.ran) == 2


def test_one_changed_number_in_a_long_prompt(path, world):
    policy = "Be kind to every customer, whatever they ask. " * 22
    record(path, lambda: world.agent("Hi", f"{policy}The limit is 100."))
    message = miss(path, lambda: world.agent("Hi", f"{policy}The limit is 900."))
    assert len(message) < 900 and all(
        part in message for part in ("messages[0].content", "is 100.", "is 900.")
    )


@pytest.mark.parametrize(
    ("now", "types"), [("1", "integer to string"), (1.0, "integer to number"), (True, "boolean")]
)
def test_an_argument_changed_in_type(path, world, now, types):
    record(path, lambda: world.refund(1))
    assert re.search(f"type changed: .*{types}", miss(path, lambda: world.refund(now)))


def test_an_argument_that_breaks_the_schema(path, world):
    record(path, lambda: [world.ask("a", tools=TOOLS), world.refund(1)])
    message = miss(path, lambda: [world.ask("a", tools=TOOLS), world.refund(101)])
    assert "break the tool's schema: amount: 101 is greater than the maximum of 100" in message


def test_a_miss_caused_by_configuration_says_so_first(path, world):
    record(path, lambda: world.ask("a", params={"temperature": 0.0}))
    replay(path, lambda: world.ask("a", params={"temperature": 0, "stop": None}))
    message = miss(path, lambda: world.ask("a", params={"temperature": 0.7}, tools=TOOLS))
    assert message.splitlines()[2] == "  configuration changed: temperature 0 -> 0.7; tool refund added"
    assert "model m -> n" in miss(path, lambda: world.ask("a", model="n", params={"temperature": 0}))
    record(path, lambda: world.ask("a", tools=TOOLS))
    changed = json.loads(json.dumps(TOOLS).replace("integer", "string"))
    assert 'tool refund: schema changed, amount.type "integer" -> "string"' in miss(
        path, lambda: world.ask("a", tools=changed)
    )


def test_skipped_swapped_extra_and_unplayed_steps(path, world):
    def run(prompts):
        for prompt in prompts:
            with contextlib.suppress(Exception):
                world.ask(prompt)

    record(path, lambda: run("abc"))
    assert re.search(r'step skipped.*\n +event 2 \(line \d+\): model m "b"', miss(path, lambda: run("ac")))
    assert "steps swapped" in miss(path, lambda: run("acb"))
    assert "repeats event 3" in miss(path, lambda: run("abcc"))
    assert "extra call" in miss(path, lambda: run("abcd"))
    assert "1 event was left unplayed" in miss(path, lambda: run("ab"))
    replay(path, lambda: run("cab"), match=Match(order="any"))
    assert len(world.ran) == 3


def test_equal_requests_are_answered_first_in_first_out(path):
    world = World("one", "two", "three")
    record(path, lambda: [world.ask("same") for _ in range(3)])
    assert replay(path, lambda: [world.ask("same") for _ in range(3)]) == ["one", "two", "three"]


def test_a_message_changed_in_place_is_noticed(path, world):
    def run(change):
        messages = [{"role": "user", "content": [{"type": "text", "text": "a"}]}]
        world.ask(messages)
        messages[0]["content"][0]["text"] = change
        world.ask([*messages, {"role": "user", "content": "b"}])

    record(path, lambda: run("a"))
    assert "messages[0].content[0].text" in miss(path, lambda: run("changed"))


def test_the_first_error_sticks_and_breaks_an_endless_retry_loop(path, world):
    record(path, lambda: world.ask("a"))

    def run():
        with contextlib.suppress(Exception):
            world.ask("wrong")
        while True:
            with contextlib.suppress(Exception):
                return world.ask("a")

    assert "wrong" in miss(path, run)


def test_a_retry_does_not_bury_the_error_behind_it(path, world):
    record(path, lambda: world.ask("a"))

    def run():
        errors = []
        for _ in range(2):
            try:
                return json.loads(world.ask("a"))
            except ValueError as error:
                errors.append(error)

    assert re.search("(?s)repeats event 1.*retry after JSONDecodeError", miss(path, run))


def test_a_memoised_call_is_explained(path, world):
    record(path, lambda: world.ask("a"))
    assert "caches this call" in miss(path, lambda: world.lookup(1))


def unwrapped(path):
    return " ".join(path.read_text().split())


def test_a_long_run_grows_linearly_and_edits_carry(path):
    def run():
        world = World(*(calls("lookup", f"c{n}", order_id=f"{n} {'x' * 500}") for n in range(200)), "Done.")
        return world.agent("Go", "Be brief. " * 100, tools=TOOLS)

    record(path, run)
    assert path.stat().st_size < 320_000 and unwrapped(path).count("Be brief. Be") == 50
    edit(path, "Order 7 x", "Order 7 lost x")
    edit(path, "Done.", "Edited.")
    assert replay(path, run) == "Edited."


def test_texts_stand_once_in_growing_prompts_windows_and_separate_conversations(path):
    system = "You are thorough and you never guess. " * 10

    def run():
        world = World(*(f"Thought {n}: I should look this up." for n in range(18)))
        prompt, window = system, []
        for n in range(6):
            prompt += f"{world.ask(prompt)}\nObservation: {world.lookup(n)}\n"
        for n in range(6):
            window = [*window[-4:], {"role": "user", "content": f"Question {n}. {'Tell me more. ' * 10}"}]
            window.append({"role": "assistant", "content": world.ask(window)})
        return [world.agent(f"Case {n}", system.upper()) for n in range(6)]

    live = record(path, run)
    texts = (system, system.upper(), "Thought 1:", "Order 2 shipped", "Question 1.", "Thought 7:")
    assert [unwrapped(path).count(text.strip()) for text in texts] == [1] * 6
    edit(path, "Order 2 shipped", "Order 2 sank")
    edit(path, "Thought 7:", "Musing:")
    assert replay(path, run) == live


def test_parallel_results_match_in_any_order_but_not_under_the_wrong_call(path, world):
    asked = {"role": "assistant", "tool_calls": [{"id": i, "name": "f", "arguments": {"a": i}} for i in "xy"]}

    def ask(*pairs):
        return lambda: world.ask(
            [asked, *({"role": "tool", "tool_call_id": i, "content": c} for i, c in pairs)]
        )

    record(path, ask("x1", "y2"))
    replay(path, ask("y2", "x1"))
    assert "content" in miss(path, ask("x2", "y1"))


def test_embeddings_are_looked_up_per_text(path, world):
    live = record(path, lambda: world.embed("a", "bb") + world.embed("cccc"))
    assert replay(path, lambda: world.embed("cccc", "a") + world.embed("bb", "a")) == [
        live[i] for i in (2, 0, 1, 0)
    ]
    assert 'recorded "a"   now "z"' in miss(path, lambda: world.embed("bb", "z"))
    assert "unplayed" in miss(path, lambda: world.embed("a", "cccc"))
    assert len(world.ran) == 2


def test_ignore(path, world):
    record(path, lambda: world.lookup({"id": 1, "trace": "a"}))
    match = Match(ignore=["arguments.order_id.trace"])
    replay(path, lambda: world.lookup({"id": 1, "trace": "b"}), match=match)
    replay(path, lambda: world.lookup({"id": 1}), match=match)
    assert "arguments.order_id.id" in miss(path, lambda: world.lookup({"id": 2}), match=match)


@pytest.mark.parametrize(
    "where", ["messages[*].content", "$.messages[1].content", "$..content", "messages[1:2].content"]
)
def test_a_fuzzy_value_is_echoed_back_through_the_whole_run(path, where):
    def run(ticket):
        world = World(calls("lookup", order_id=ticket), f"Ticket {ticket} is done.")
        return world.agent(f"See ticket {ticket}.")

    old, new = str(uuid.UUID(int=1)), str(uuid.UUID(int=2))
    record(path, lambda: run(old))
    match = Match(fuzzy={where: "uuid"})
    assert replay(path, lambda: run(new), match=match) == f"Ticket {new} is done."
    assert "not-a-uuid" in miss(path, lambda: run("not-a-uuid"), match=match)


@pytest.mark.parametrize(
    ("rule", "old", "new", "wrong"),
    [
        ("timestamp", "at 2026-01-02T03:04:05Z", "at 2027-11-12 13:14:15.16+01:00", "at noon"),
        ("timestamp", 1767323045.5, 1867323045, 12),
        ("uuid", uuid.UUID(int=1), uuid.UUID(int=2), "x"),
        (re.compile(r"R-\d+"), "for R-1", "for R-22", "to R-22"),
        ({"type": "integer", "minimum": 1}, 5, 7, 0),
    ],
)
def test_fuzzy_rules_still_reject_the_wrong_shape(path, world, rule, old, new, wrong):
    record(path, lambda: world.lookup(old))
    match = Match(fuzzy={"arguments.order_id": rule})
    replay(path, lambda: world.lookup(new), match=match)
    assert "arguments.order_id" in miss(path, lambda: world.lookup(wrong), match=match)


def test_a_miss_in_a_timestamp_offers_the_rule_that_mends_it(path, world):
    record(path, lambda: world.ask("It is 2026-01-02 03:04:05."))
    rule = re.search(r"Match\(fuzzy=(.*)\)", miss(path, lambda: world.ask("It is 2027-01-02 03:04:06.")))[1]
    replay(path, lambda: world.ask("It is 2027-01-02 03:04:06."), match=Match(fuzzy=json.loads(rule)))
    assert "fuzzy" not in miss(path, lambda: world.ask("It was 2027-01-02 03:04:06."))


def test_a_path_that_can_never_match_is_reported(path, world):
    for wrong in ("argument.id", "messages[*].contnet", "arguments[", ""):
        with pytest.raises(agenttape.UsageError, match="path"):
            Match(ignore=[wrong])
    with pytest.raises(agenttape.UsageError, match="nothing is fetched"):
        Match(fuzzy={"arguments.a": {"$ref": "http://127.0.0.1:1/schema"}})
    record(path, lambda: world.refund(1))
    with pytest.warns(agenttape.TapeWarning, match=r"arguments\.amuont"):
        replay(path, lambda: world.refund(1), match=Match(ignore=["arguments.amuont"]))


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_loop_is_stopped_while_recording_and_named(path, world, length):
    with pytest.raises(agenttape.LoopError) as caught:
        record(path, lambda: [world.lookup(n % length) for n in range(1000)])
    assert len(world.ran) == 10 * length and str(caught.value).count("tool lookup") == length


def test_an_agent_that_goes_round_is_stopped(path):
    world = World(*(calls("lookup", f"c{n}", order_id=1) for n in range(100)))
    with pytest.raises(agenttape.LoopError, match=r'tool lookup {"order_id": 1}'):
        record(path, lambda: world.agent("Go"), limits=Limits(repeats=3))
    assert world.ran.count("model") == 3


def test_progress_is_no_loop(path):
    counter = iter(range(100))
    poll = agenttape.tool(lambda: next(counter), name="poll")
    world = World(*["yes"] * 30)
    with use_cassette(path, mode="record") as tape:
        for _ in range(30):
            poll()
        for n in range(30):
            world.agent("Is it fine?", system=f"Document {n}")
    assert len(tape.events) == 60
    with pytest.raises(agenttape.LoopError, match="limit of 5 calls"):
        replay(path, lambda: [poll() for _ in range(30)], limits=Limits(calls=5))


def test_a_placeholder_stands_for_a_secret_and_no_more(path, world, monkeypatch):
    with agenttape.env(SHOP_API_KEY="s3cret-value-1"):
        record(path, lambda: world.lookup("k=s3cret-value-1&q=1 is what to ask for, and nothing else"))
    replay(path, lambda: world.lookup("k=other&q=1 is what to ask for, and nothing else"))
    miss(path, lambda: world.lookup("k=other&delete=all&q=1 is what to ask for, and nothing else"))
    message = miss(path, lambda: world.lookup("k=s3cret-value-2&q=1 is what to ask for, and much else"))
    assert "much" in message and "s3cret" not in message


def test_interleaved_conversations_with_changing_system_prompts_grow_linearly(path):
    def size(turns):
        world, histories = World(*(f"Answer {n}" for n in range(2 * turns))), ([], [])
        with use_cassette(path, mode="record"):
            for n in range(2 * turns):
                (history := histories[n % 2]).append({"role": "user", "content": f"Question {n}"})
                answer = world.ask([{"role": "system", "content": f"Step {n}"}, *history])
                history.append({"role": "assistant", "content": answer})
        return path.stat().st_size

    assert size(80) < 4.5 * size(20)
