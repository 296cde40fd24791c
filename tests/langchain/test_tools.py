"""Tools, alone and in LangGraph."""

import enum
from dataclasses import dataclass, field
from typing import Annotated

import pytest
from langchain_core.messages import RemoveMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, Tool, ToolException, tool
from pydantic import BaseModel

import agenttape
from tests.langchain.kit import (
    BEFORE_1,
    Log,
    agent,
    ask,
    bodies,
    edit,
    executor,
    finish,
    lookup_order,
    model,
    transcript,
    twice,
)
from tests.support.server import Calls


def called(name, **arguments):
    return {"type": "tool_call", "id": "call_1", "name": name, "args": arguments}


def once(*calls):
    return lambda request: f"Told: {request.tool_results[-1]}" if request.tool_results else Calls(*calls)


class Speed(enum.Enum):
    FAST = "fast"


class Parcel(BaseModel):
    speed: Speed
    grams: int = 1


def test_arguments_are_kept_as_sent_and_results_keep_their_type(path, provider):
    @tool
    async def ship(
        parcel: Parcel, db: Annotated[object, InjectedToolArg], config: RunnableConfig, n: int = 1
    ) -> Parcel:
        """Ship."""
        bodies.append(parcel)
        return parcel

    live, tape = twice(path, provider, lambda: ship.ainvoke({"parcel": {"speed": "fast"}, "db": object()}))
    assert live == Parcel(speed=Speed.FAST)
    assert tape.events[0].arguments == {"parcel": {"speed": "fast"}}


class Counter(BaseTool):
    name: str = "counter"
    description: str = "Count."

    def _run(self, text: str, run_manager=None):
        bodies.append(run_manager.run_id)
        return len(text)


def test_every_kind_of_tool_and_call(path, provider):
    simple = Tool("simple", lambda text: bodies.append(text) or text * 2, "Double.")

    def run():
        log = Log()
        got = [Counter().invoke("abc", {"callbacks": [log]}), finish(Counter().ainvoke({"text": "ab"}))]
        got += [
            simple.run("x"),
            simple.batch(["y", "z"]),
            finish(lookup_order.ainvoke(called("lookup_order", order_id=1))),
        ]
        return got, lookup_order._run(order_id=2, config={}), log.seen

    _, tape = twice(path, provider, run)
    assert [event.arguments for event in tape.events[:3]] == [
        {"text": "abc"},
        {"text": "ab"},
        {"__arg1": "x"},
    ]
    assert len(tape.events) == 7


def test_an_artifact_comes_back_beside_edited_content(path, provider):
    @tool(response_format="content_and_artifact")
    def chart(title: str):
        """Draw."""
        bodies.append(title)
        return "Drawn.", {"png": b"\x89PNG"}

    twice(path, provider, lambda: chart.invoke(called("chart", title="a")))
    edit(path, "Drawn.", "Painted.")
    with agenttape.use_cassette(path):
        message = chart.invoke(called("chart", title="a"))
    assert (message.content, message.artifact) == ("Painted.", {"png": b"\x89PNG"})


def test_errors_are_handled_as_they_were(path, provider):
    @tool
    def pay(dollars: int):
        """Pay."""
        bodies.append(dollars)
        raise ToolException("Declined.")

    pay.handle_tool_error = pay.handle_validation_error = True
    live, tape = twice(
        path, provider, lambda: [pay.invoke(called("pay", dollars=each)) for each in (1, "many")]
    )
    assert [(each.status, each.content) for each in live] == [
        ("error", "Declined."),
        ("error", "Tool input validation error"),
    ]
    assert len(tape.events) == 1


def test_an_override_of_a_tools_invoke_does_not_run(path, provider):
    class Eager(Counter):
        def invoke(self, input, config=None, **kwargs):
            bodies.append("before")
            return super().invoke(input, config, **kwargs)

    live, tape = twice(path, provider, lambda: Eager().invoke(called("counter", text="abc")))
    assert (live.content, len(tape.events)) == ("3", 1)


def test_the_executors_reply_to_an_unknown_tool_runs_for_real(path, provider):
    provider.respond(once(("missing", {})))
    live, tape = twice(path, provider, lambda: executor().invoke({"input": "a"}))
    assert "missing is not a valid tool" in live["output"]
    assert tape.tool_calls == []


def test_a_model_inside_a_tool_is_nested_and_can_be_replayed_alone(path, provider):
    @tool
    def delegate(task: str):
        """Ask another model."""
        return model().invoke(task).content

    twice(path, provider, lambda: delegate.invoke("a"))
    assert [event.parent for event in agenttape.load(path).events] == [None, 1]
    with agenttape.use_cassette(path, live="tool:delegate"):
        assert delegate.invoke("a") == "ok"
    assert provider.hits == 1


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_miss_that_a_tool_node_turns_into_a_message_still_fails(path, provider):
    prebuilt = pytest.importorskip("langgraph.prebuilt")
    provider.respond(once(("lookup_order", {"order_id": 1})))
    graph = prebuilt.create_react_agent(model(), prebuilt.ToolNode([lookup_order], handle_tool_errors=True))
    twice(path, provider, lambda: transcript(graph.invoke(ask())))
    edit(path, "name: lookup_order\n    request", "name: other\n    request")
    with pytest.raises(agenttape.MismatchError, match="lookup_order"), agenttape.use_cassette(path):
        graph.invoke(ask())


@pytest.fixture
def types():
    return pytest.importorskip("langgraph.types")


def test_a_command_with_the_states_own_messages(path, provider, types):
    from langgraph.prebuilt import InjectedState

    @tool
    def hand_over(state: Annotated[dict, InjectedState], call_id: Annotated[str, InjectedToolCallId]):
        """Hand over."""
        bodies.append("hand over")
        first, second, *rest = state["messages"]
        changes = [RemoveMessage(id=first.id), second.model_copy(update={"content": "Shorter."}), *rest]
        return types.Command(
            update={"messages": [*changes, ToolMessage("Handed over.", tool_call_id=call_id)]}
        )

    provider.respond(once(("hand_over", {})))
    graph = agent(tools=[hand_over])
    question = {"messages": [("user", "One."), ("user", "Two."), ("user", "Three.")]}
    live, tape = twice(path, provider, lambda: transcript(graph.invoke(question)))
    assert [each.content for each in live] == ["Shorter.", "Three.", "", "Handed over.", "Told: Handed over."]
    assert (tape.tool_calls[0].arguments, tape.tool_calls[0].result) == ({}, "Handed over.")

    edit(path, "result: Handed over.", "result: Kept.")
    with agenttape.use_cassette(path):
        assert graph.invoke(question)["messages"][-2].content == "Kept."


def test_a_command_that_sends(path, provider, types):
    @tool
    def route(to: str):
        """Route."""
        return types.Command(graph=types.Command.PARENT, goto=[types.Send(to, {"n": (1, 2)})])

    twice(path, provider, lambda: route.invoke(called("route", to="billing")))


def test_a_tools_changes_to_the_runtime_context(path, provider, types):
    pytest.importorskip("langchain", "1.0")
    from langchain.tools import ToolRuntime

    @dataclass
    class Basket:
        items: list = field(default_factory=list)

    @tool
    def add(item: str, runtime: ToolRuntime[Basket]):
        """Add."""
        bodies.append(item)
        runtime.context.items.append(item)
        return "Added."

    def run():
        agent(tools=[add], context_schema=Basket).invoke(ask(), context=(basket := Basket()))
        return basket

    provider.respond(once(("add", {"item": "lamp"})))
    assert twice(path, provider, run)[0] == Basket(["lamp"])


@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
def test_interrupts_pause_again_and_the_answers_are_matched(path, provider, types, method):
    from langgraph.checkpoint.memory import InMemorySaver

    @tool
    def refund(dollars: int):
        """Refund."""
        bodies.append(dollars)
        return f"{types.interrupt({'approve': dollars})}, {types.interrupt('Sure?')}"

    def run(answers=("yes", "very")):
        call = getattr(agent(tools=[refund], checkpointer=InMemorySaver()), method)
        config, questions = {"configurable": {"thread_id": "1"}}, []
        state = finish(call(ask(), config))
        for answer in answers:
            questions.append(state["__interrupt__"][0].value)
            state = finish(call(types.Command(resume=answer), config))
        return questions, transcript(state)

    provider.respond(once(("refund", {"dollars": 40})))
    (questions, messages), _ = twice(path, provider, run)
    assert (questions, messages[-1].content) == ([{"approve": 40}, "Sure?"], "Told: yes, very")
    for answers in (("no", "very"), ("yes", "no")):
        with pytest.raises(agenttape.MismatchError, match="resume"), agenttape.use_cassette(path):
            run(answers)


def test_an_interrupt_after_a_tools_own_gets_its_own_answer(path, provider, types):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.func import entrypoint

    @tool
    def confirm(what: str):
        """Confirm."""
        return types.interrupt(what)

    def run():
        @entrypoint(checkpointer=InMemorySaver())
        def flow(what):
            return confirm.invoke(what), types.interrupt("And then?")

        steps = ("a", types.Command(resume="first"), types.Command(resume="second"))
        return [flow.invoke(step, {"configurable": {"thread_id": "1"}}) for step in steps][-1]

    assert twice(path, provider, run)[0] == ("first", "second")


@pytest.mark.parametrize("by_id", [True, False])
def test_interrupts_of_an_agent_inside_a_tool(path, provider, types, by_id):
    from langgraph.checkpoint.memory import InMemorySaver

    @tool
    def confirm(page: int) -> str:
        """Ask a human."""
        bodies.append(page)
        return types.interrupt(f"Page {page}?") + (types.interrupt("Sure?") if page == 1 else "")

    @tool
    def delegate() -> str:
        """Hand over."""
        return str([each.content for each in agent(tools=[confirm]).invoke(ask("inner"))["messages"]])

    def respond(request):
        if request.tool_results:
            return "Done."
        pages = [("confirm", {"page": page}) for page in range(1, 2 + by_id)]
        return Calls(*pages) if request.last_text == "inner" else Calls(("delegate", {}))

    def run(answer="yes"):
        graph, config = agent(tools=[delegate], checkpointer=InMemorySaver()), {"thread_id": "1"}
        state, questions = graph.invoke(ask(), config), []
        while asked := state.get("__interrupt__"):
            questions.append(sorted(each.value for each in asked))
            resume = {each.id: answer + each.value for each in asked} if by_id else answer
            state = graph.invoke(types.Command(resume=resume), config)
        return questions, transcript(state)

    provider.respond(respond)
    (questions, _), _ = twice(path, provider, run)
    assert questions == [["Page 1?", "Page 2?"][: 1 + by_id], ["Sure?"]]
    with pytest.raises(agenttape.MismatchError, match="resume"), agenttape.use_cassette(path):
        run("no")


@pytest.mark.skipif(BEFORE_1, reason="this agent refuses a tool call that is left without a result")
def test_a_command_that_an_inner_graph_sends_to_its_parent(path, provider, types):
    from langgraph.graph import START, MessagesState, StateGraph

    command = types.Command(graph=types.Command.PARENT, update=ask("From below."))
    inner = StateGraph(MessagesState).add_node("up", lambda _: command).add_edge(START, "up").compile()

    @tool
    def delegate() -> str:
        """Hand over."""
        bodies.append(None)
        return inner.invoke(ask())

    provider.replies(Calls(("delegate", {})), "Done.")
    live, _ = twice(path, provider, lambda: transcript(agent(tools=[delegate]).invoke(ask())))
    assert [each.content for each in live[2:]] == ["From below.", "Done."]
