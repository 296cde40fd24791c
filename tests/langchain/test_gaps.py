"""A clean run has no gap, and a tool that runs past the hooks has one."""

from typing import Any

import pytest
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel

import agenttape
from tests.langchain.kit import (
    agent,
    ask,
    bodies,
    calls_in_turn,
    clean,
    executor,
    finish,
    lookup_order,
    model,
    said,
)
from tests.support.server import Calls

middleware = pytest.importorskip("langchain.agents.middleware")

from langchain.agents.structured_output import ToolStrategy  # noqa: E402
from langgraph.checkpoint.memory import InMemorySaver  # noqa: E402
from langgraph.graph import START, MessagesState, StateGraph  # noqa: E402
from langgraph.prebuilt import ToolNode, tools_condition  # noqa: E402
from langgraph.types import Command  # noqa: E402

LOOKUP = Calls(("lookup_order", {"order_id": 17}))
INVALID = Calls(("lookup_order", {"order_id": "seventeen"}))


class Verdict(BaseModel):
    days: int


def by_hand():
    def think(state):
        return {"messages": [model().bind_tools([lookup_order]).invoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([lookup_order]))
    graph.add_edge(START, "think").add_edge("tools", "think").add_conditional_edges("think", tools_condition)
    return graph.compile()


def limited():
    return agent(middleware=[middleware.ToolCallLimitMiddleware(run_limit=0)])


def emulated():

    return agent(middleware=[middleware.LLMToolEmulator(model=model(model="emulator"))])


CASES = {
    "rejected arguments": (agent, [INVALID]),
    "rejected in a graph": (by_hand, [INVALID]),
    "unknown tool": (agent, [Calls(("missing", {}))]),
    "limit": (limited, [LOOKUP]),
    "emulator": (emulated, [LOOKUP]),
    "structured output, retried": (
        lambda: agent(response_format=ToolStrategy(Verdict)),
        [Calls(("Verdict", {"days": "soon"})), Calls(("Verdict", {"days": 2}))],
    ),
}


@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
@pytest.mark.parametrize("case", CASES)
def test_what_the_framework_answers_is_no_gap_in_either_format(path, provider, case, method):
    build, turns = CASES[case]
    respond = calls_in_turn(*turns)
    provider.respond(lambda request: "Lost." if request.body["model"] == "emulator" else respond(request))

    async def arun():
        return said(await build().ainvoke(ask()))

    run = arun if method == "ainvoke" else lambda: said(build().invoke(ask()))
    live, tape = clean(path, provider, run)
    assert len(live) > 3 and not tape.tool_calls

    lines = path.read_text().replace("agenttape: 2", "agenttape: 1").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if not line.lstrip().startswith("plumbing:")))
    with agenttape.use_cassette(path, mode="replay", gaps="error"):
        assert said(build().invoke(ask())) == live


@pytest.mark.parametrize(
    "decision",
    [
        {"type": "reject", "message": "No."},
        {"type": "edit", "edited_action": {"name": "lookup_order", "args": {"order_id": 18}}},
    ],
)
def test_human_approval_is_no_gap(path, provider, decision):
    provider.respond(calls_in_turn(LOOKUP))

    def run():
        approval = middleware.HumanInTheLoopMiddleware({"lookup_order": True})
        graph, config = agent(middleware=[approval], checkpointer=InMemorySaver()), {"thread_id": "1"}
        graph.invoke(ask(), config)
        return said(graph.invoke(Command(resume={"decisions": [decision]}), config))

    assert clean(path, provider, run)[0][-1] == "Done."


@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
def test_what_an_executor_answers_is_no_gap(path, provider, method):
    provider.respond(calls_in_turn(INVALID, Calls(("missing", {}))))
    forgiving = lookup_order.model_copy(update={"handle_validation_error": True})
    live, _ = clean(path, provider, lambda: getattr(executor(tools=[forgiving]), method)({"input": "Hi"}))
    assert live["output"] == "Done."


def loop(offered, answer):
    chat, messages = model().bind_tools([offered]), [HumanMessage("Where is it?")]
    while (reply := chat.invoke(messages)).tool_calls:
        messages += [reply, *map(answer, reply.tool_calls)]
    return reply.text


def test_arguments_that_a_tool_rejects_in_a_hand_written_loop_are_no_gap(path, provider):
    provider.respond(calls_in_turn(INVALID))
    forgiving = lookup_order.model_copy(update={"handle_validation_error": True})
    assert clean(path, provider, lambda: loop(forgiving, forgiving.invoke))[0] == "Done."


@pytest.mark.parametrize("offered", [lookup_order.func, lookup_order], ids=["function", "tool"])
@pytest.mark.parametrize("in_a_graph", [False, True])
def test_a_loop_that_calls_the_function_itself_is_a_gap(path, provider, offered, in_a_graph):
    provider.respond(calls_in_turn(LOOKUP))

    def run(state=None):
        loop(
            offered, lambda call: ToolMessage(str(lookup_order.func(**call["args"])), tool_call_id=call["id"])
        )

    graph = StateGraph(MessagesState).add_node("work", run).add_edge(START, "work").compile()
    start = (lambda: graph.invoke(ask())) if in_a_graph else run
    with agenttape.use_cassette(path, mode="record") as tape:
        start()
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:lookup_order")]
    before = len(bodies)
    with pytest.raises(agenttape.GapError), agenttape.use_cassette(path, mode="replay", gaps="error"):
        start()
    assert len(bodies) == before


def test_replay_starts_a_shell_only_for_a_live_command(path, provider, tmp_path):
    provider.respond(calls_in_turn(Calls(("shell", {"command": "echo hello"}))))
    log = tmp_path / "work" / "log"

    def run():
        shell = middleware.ShellToolMiddleware(
            log.parent, startup_commands=["echo up >> log"], shutdown_commands=["echo down >> log"]
        )
        return said(agent(tools=[], middleware=[shell]).invoke(ask()))

    live, _ = clean(path, provider, run)
    assert live[2].strip() == "hello" and log.read_text().split() == ["up", "down"]
    with agenttape.use_cassette(path, mode="replay", live=["tool:shell"], gaps="error"):
        assert run() == live
    assert log.read_text().split() == ["up", "down"] * 2


def test_a_runtime_that_is_injected_by_name_is_left_out(path, provider):

    @tool
    def note(text: str, runtime: Any) -> str:
        """Take a note."""
        bodies.append(text)
        return runtime.tool_call_id

    provider.respond(calls_in_turn(Calls(("note", {"text": "a"}))))
    _, tape = clean(path, provider, lambda: said(agent(tools=[note]).invoke(ask())))
    assert tape.tool_calls[0].arguments == {"text": "a"}


@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
def test_a_decision_model_is_served(path, provider, method):
    decisions = pytest.importorskip("langchain_core.decisions")

    class Triage(decisions.BaseDecisionModel):
        _provider = "local"

        def _classify(self, state, questions):
            bodies.append(state)
            answers = {name: decisions.NoulAnswer(type="noul", noul=0.75) for name in questions}
            usage = {"input_tokens": 3, "output_tokens": 1}
            return decisions.ClassifierResponse(model="t-1", answers=answers, usage=usage, request_id="r")

    def run(instructions="Is it urgent?"):
        request = {
            "state": [HumanMessage("Help!")],
            "questions": {"urgent": decisions.Noul(instructions=instructions)},
        }
        return getattr(Triage(model="triage"), method)(request)

    _, tape = clean(path, provider, run)
    assert [event.name for event in tape.llm_calls] == ["triage"]
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path, mode="replay"):
        finish(run("Is it rude?"))


class Answering(middleware.AgentMiddleware):
    """Answers each tool call with what `work` gives, and never calls the handler."""

    def __init__(self, work, status="success"):
        self.work, self.status = work, status

    def wrap_tool_call(self, request, handler):
        call = request.tool_call
        return ToolMessage(self.work(**call["args"]), tool_call_id=call["id"], status=self.status)

    async def awrap_tool_call(self, request, handler):
        return self.wrap_tool_call(request, handler)


@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
def test_middleware_that_does_a_tools_work_is_a_gap(path, provider, method):
    provider.respond(calls_in_turn(LOOKUP))
    graph = agent(middleware=[Answering(lookup_order.func)])
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode) as tape:
            finish(getattr(graph, method)(ask()))
        assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "tool:lookup_order")]
    with pytest.raises(agenttape.GapError, match="without calling its handler"):
        with agenttape.use_cassette(path, gaps="error"):
            finish(getattr(graph, method)(ask()))
    with agenttape.use_cassette(path, gaps="error", rerun=["tool:lookup_order"]):
        finish(getattr(graph, method)(ask()))


def test_middleware_that_refuses_or_has_its_work_served_is_no_gap(path, provider):
    @agenttape.tool
    def query(order_id):
        return lookup_order.func(order_id)

    provider.respond(calls_in_turn(LOOKUP))
    graphs = [agent(middleware=[each]) for each in (Answering(query), Answering(lambda **_: "No.", "error"))]
    live, _ = clean(path, provider, lambda: [said(graph.invoke(ask()))[2] for graph in graphs])
    assert live[1] == "No."


def test_a_persons_answer_in_the_tools_place_is_no_gap(path, provider):
    provider.respond(calls_in_turn(LOOKUP))

    def run():
        approval = middleware.HumanInTheLoopMiddleware({"lookup_order": True}, interrupt_mode="per_call")
        graph, config = agent(middleware=[approval], checkpointer=InMemorySaver()), {"thread_id": "1"}
        graph.invoke(ask(), config)
        return said(graph.invoke(Command(resume={"type": "respond", "message": "It is here."}), config))

    assert "It is here." in clean(path, provider, run)[0][2]
