"""Gaps: what a tape cannot vouch for is reported, and nothing else is."""

import json
import logging

import openai
import pytest

import agenttape
from agenttape import GapError, ToolCall, adapter
from tests.core.model import World, calls, record
from tests.support.provider_script import Calls


class Untaped(World):
    def mail(self, to):
        self.ran.append(("mail", to))
        return "Sent."


def mailing():
    return Untaped(calls("mail", to="ann"), "Done.")


def run(path, program, **arguments):
    with agenttape.use_cassette(path, **arguments) as tape:
        program()
    return [(gap.kind, gap.subject) for gap in tape.gaps]


def test_an_untaped_tool_is_logged_once_while_recording_and_in_replay(path, caplog):
    world = Untaped(calls("mail", to="ann"), calls("mail", id="c2", to="bob"), "Done.")
    for mode in ("record", "replay"):
        caplog.clear()
        assert run(path, lambda: world.agent("Mail."), mode=mode) == [("untaped_tool", "tool:mail")]
        (logged,) = caplog.records
        assert (logged.name, logged.levelno) == ("agenttape", logging.WARNING)
        text = logged.getMessage()
        assert text.index("@agenttape.tool") < text.index('rerun=["tool:mail"]')
        assert 'allow_gaps=["tool:mail"]' in text and path.name in text


def test_as_an_error_it_comes_before_the_tool_runs_and_sticks(path):
    record(path, lambda: mailing().agent("Mail."))
    world = mailing()
    with pytest.raises(GapError, match=r"untaped_tool.*mail.*event 1 \(line \d+\)"):
        with agenttape.use_cassette(path, gaps="error"), pytest.raises(agenttape.TapeError):
            world.agent("Mail.")
    assert world.ran == []


@pytest.mark.parametrize(
    "closing",
    [
        {"allow_gaps": ["tool:mail"]},
        {"allow_gaps": ["tool:m*"]},
        {"allow_gaps": "untaped_tool"},
        {"rerun": ["tool:mail"]},
        {"live": "tool:mail"},
    ],
)
def test_each_offered_line_closes_the_gap(path, closing, recwarn):
    record(path, lambda: mailing().agent("Mail."))
    assert run(path, lambda: mailing().agent("Mail."), gaps="error", **closing) == []


def test_under_a_script_it_shows_afterwards():
    world = mailing()
    with pytest.raises(GapError, match="mail"):
        with agenttape.use_script([ToolCall("mail", {"to": "ann"}), "Done."], {"mail": "No."}, gaps="error"):
            world.agent("Mail.")
    assert world.ran == [("mail", "ann")]


def test_a_plain_loop_over_the_sdk(path, provider):
    def loop():
        client, messages = openai.OpenAI(), [{"role": "user", "content": "Mail."}]
        reply = client.chat.completions.create(model="m", messages=messages).choices[0].message
        messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "Sent."}]
        client.chat.completions.create(model="m", messages=messages)

    provider.replies(Calls(("mail", {"to": "ann"})), "Done.")
    for mode in ("record", "replay"):
        assert run(path, loop, mode=mode) == [("untaped_tool", "tool:mail")]


def taped(world):
    world.replies = [calls("lookup", order_id=1), "Done."]
    world.agent("Look.")


def known_by_another_name(world):
    world.replies, world.find = [calls("find", order_id=1), "Done."], world.lookup
    world.agent("Look.")


def handed_in_history(world):
    history = [
        {"role": "assistant", **calls("mail")},
        {"role": "tool", "tool_call_id": "c1", "content": "Sent."},
    ]
    world.chat(history)


def never_answered(world):
    world.replies = [calls("Person", age=3)]
    world.chat("Extract.")
    world.chat("Next.")


def answered_by_the_framework(world):
    world.replies = [calls("transfer"), "Done."]
    world.transfer = lambda: adapter.plumbing("c1") or "Transferred."
    world.agent("Help.")


def made_up_by_the_model(world):
    world.replies, world.teleport = [calls("teleport"), "Done."], lambda: "No such tool."
    world.agent("Go.", tools=[{"name": "lookup"}])


@pytest.mark.parametrize(
    "program",
    [
        taped,
        known_by_another_name,
        handed_in_history,
        never_answered,
        answered_by_the_framework,
        made_up_by_the_model,
    ],
)
def test_these_are_no_gap(path, program):
    for mode in ("record", "replay", "extend"):
        assert run(path, lambda: program(World()), mode=mode, gaps="error") == []


def answering(name, answer, **definition):
    def program():
        world = World(calls(name), "Done.")
        setattr(world, name, lambda: answer)
        world.agent("Go.", tools=[{"name": name, **definition}])

    return program


@pytest.mark.parametrize(
    ("program", "gaps"),
    [
        (answering("final_result", "Try again."), []),
        (answering("final_result_Order", "Try again."), []),
        (answering("order", "Again.", description="The final response which ends this conversation"), []),
        (answering("order", "Final result processed."), []),
        (answering("mail", "Tool not executed - a final result was already processed."), []),
        (answering("mail", '{"error":[{"type":"int_parsing","loc":["n"],"msg":"No number"}]}'), []),
        (answering("mail", '{"error":"The server is down."}'), ["tool:mail"]),
        (answering("final_result_upload", "Uploaded."), ["tool:final_result_upload"]),
        (answering("final_answer_mail", "Sent."), ["tool:final_answer_mail"]),
    ],
)
def test_only_output_tools_and_calls_that_ran_nothing_are_exempt(path, program, gaps):
    for mode in ("record", "replay"):
        assert [subject for _, subject in run(path, program, mode=mode)] == gaps


@pytest.mark.parametrize(("description", "gaps"), [("Looks.", []), ("Another.", ["tool:lookup"])])
def test_a_taped_tool_does_not_vouch_for_another_of_its_name(path, description, gaps):
    def program():
        world = World(calls("lookup", id="c0", order_id=1), "Done.")
        world.agent("Look.", tools=[{"name": "lookup", "description": "Looks."}])
        answering("lookup", "No.", description=description)()

    for mode in ("record", "replay"):
        assert [subject for _, subject in run(path, program, mode=mode)] == gaps


@pytest.mark.parametrize(("name", "gaps"), [("mail", ["tool:mail"]), ("lookup", []), ("final_answer", [])])
def test_a_loop_that_retells_calls_as_text(path, name, gaps):
    def program():
        world = World(calls(name, id="call_7", order_id=1), "Done.")
        messages = [{"role": "user", "content": "Go."}]
        asked = world.chat(messages)["tool_calls"]
        result = world.lookup(1) if name == "lookup" else "Sent."
        messages.append({"role": "assistant", "content": f"Calling tools:\n{asked}"})
        world.chat([*messages, {"role": "user", "content": f"Observation:\n{result}"}])

    for mode in ("record", "replay"):
        assert [subject for _, subject in run(path, program, mode=mode)] == gaps


def test_a_static_methods_class_is_compared(path):
    class Stripe:
        @staticmethod
        @agenttape.tool
        def charge():
            return "Stripe"

    class Paypal:
        @agenttape.tool
        @staticmethod
        def charge():
            return "Paypal"

    run(path, Stripe.charge, mode="record")
    run(path, Stripe.charge)
    with pytest.raises(agenttape.MismatchError, match="Paypal"):
        run(path, Paypal.charge)


def test_a_tool_that_hides_model_calls(path):
    world = World()
    summarise = agenttape.tool(lambda: world.ask("Summarise."), name="summarise")
    for mode in ("record", "replay"):
        assert run(path, summarise, mode=mode) == [("unchecked_calls", "tool:summarise")]
    with pytest.raises(GapError, match=r'rerun=\["tool:summarise"\]'):
        run(path, summarise, gaps="error")
    assert run(path, summarise, rerun="tool:summarise", gaps="error") == []
    assert world.ran == ["model"]


def test_a_frameworks_own_prompts_are_no_gap(path):
    world, between_calls = World(), []

    def describe():
        call = adapter.Call("retrieval", "Memory.recall", {"query": "orders"})
        call.own_prompts = True
        return call

    def recall():
        between_calls.append(adapter.is_between_calls())
        return world.ask("Rank these.")

    def program():
        between_calls.append(adapter.is_between_calls())
        adapter.call(describe, recall)

    for mode in ("record", "replay"):
        assert run(path, program, mode=mode, gaps="error") == []
    assert (world.ran, between_calls, adapter.is_between_calls()) == (["model"], [True, False, True], False)


def test_the_settings_may_hold_all_three(path, tmp_path, monkeypatch):
    record(path, lambda: mailing().agent("Mail."))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text('[tool.agenttape]\ngaps = "error"\nrerun = ["tool:x"]\n')
    with pytest.raises(GapError, match=r'rerun=\["tool:x", "tool:mail"\]'):
        run(path, lambda: mailing().agent("Mail."))
    (tmp_path / "pyproject.toml").write_text('[tool.agenttape]\ngaps = "error"\nallow_gaps = ["tool:mail"]\n')
    assert run(path, lambda: mailing().agent("Mail.")) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"gaps": "fail"}, '"warn" or "error"'),
        ({"allow_gaps": ["untaped_tools"]}, "did you mean untaped_tool"),
        ({"allow_gaps": ["tool:"]}, "allow_gaps cannot take"),
        ({"rerun": ["llm"]}, "only tools and retrievers"),
    ],
)
def test_bad_arguments(path, arguments, cause):
    with pytest.raises(agenttape.UsageError, match=cause):
        agenttape.use_cassette(path, **arguments)


def test_pytest_lists_gaps_and_can_fail_on_them(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(
        test_mail=f"""
        from tests.core.model import World

        def test_mail(tape):
            world = World({json.dumps(calls("mail"))}, "Done.")
            world.mail = lambda: "Sent."
            world.agent("Mail.")
        """
    )
    flags = ("-p", "agenttape.pytest_plugin", "-W", "error", "-W", "ignore::pytest.PytestWarning")
    for mode in ("record", "replay"):
        result = pytester.runpytest_inprocess(*flags, "--tape-mode", mode)
        result.assert_outcomes(passed=1)
        result.stdout.fnmatch_lines(["*= agenttape =*", "*test_mail.yaml: untaped_tool: *", "*allow_gaps=*"])
    pytester.runpytest_inprocess(*flags, "--tape-locked", "--tape-gaps=error").assert_outcomes(failed=1)
