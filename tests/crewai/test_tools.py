"""No kind of tool runs in replay, and all that CrewAI does around a tool still happens."""

import asyncio
import re
import threading

import pytest
from crewai import LLM, PlanningConfig, Process
from crewai.events import crewai_event_bus
from crewai.events.base_events import BaseEvent
from crewai.events.types.tool_usage_events import ToolUsageFinishedEvent, ToolUsageStartedEvent
from crewai.flow.flow import Flow, listen, start
from crewai.hooks import register_before_tool_call_hook, unregister_before_tool_call_hook
from crewai.tools import BaseTool, tool
from crewai.tools.structured_tool import CrewStructuredTool
from crewai.tools.tool_failure import ToolFailure
from pydantic import BaseModel

import agenttape
from agenttape import Fault, MismatchError, ToolCall, use_cassette, use_script
from tests.crewai import bodies
from tests.crewai.support import LOOKUP, agent, crew, lookup_order, model, twice
from tests.support.process import run_python
from tests.support.server import Calls

SHIPPED = "Order 17 shipped on Monday."
REACT = 'Thought: I will look.\nAction: lookup_order\nAction Input: {"order_id": 17}'


class Lookup(BaseTool):
    name: str = "Lookup Order"
    description: str = "Find an order."

    def _run(self, order_id: int) -> str:
        return lookup_order(order_id)

    async def _arun(self, order_id: int) -> str:
        return lookup_order(order_id)


class AsyncLookup(Lookup):
    async def _run(self, order_id: int) -> str:
        return lookup_order(order_id)


class OwnRun(Lookup):
    def run(self, order_id: int) -> str:
        bodies.append("run")
        return super().run(order_id=order_id)


async def async_lookup(order_id: int) -> str:
    """Find an order."""
    return lookup_order(order_id)


def hidden_async_lookup(order_id: int) -> str:
    """Find an order."""
    return async_lookup(order_id)


KINDS = {
    "function": lambda: tool(lookup_order),
    "async function": lambda: tool("lookup_order")(async_lookup),
    "returns a coroutine": lambda: tool("lookup_order")(hidden_async_lookup),
    "decorated twice": lambda: tool(agenttape.tool(lookup_order)),
    "subclass": Lookup,
    "async subclass": AsyncLookup,
    "own run": OwnRun,
}


def text_model():
    llm = model()
    object.__setattr__(llm, "supports_function_calling", lambda: False)
    return llm


@pytest.mark.parametrize("style", ["native", "react"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_of_tool_runs_in_replay(provider, path, kind, style):
    made_before = KINDS[kind]()
    provider.replies(*([LOOKUP, "Shipped."] if style == "native" else [REACT, "Final Answer: Shipped."]))

    def run():
        support = agent(made_before, llm=model() if style == "native" else text_model())
        output = crew(support).kickoff()
        return output.raw, output.token_usage, support.tools[0].current_usage_count

    (raw, usage, uses), tape = twice(provider, path, run)
    assert (raw, usage.successful_requests, bodies[-1]) == ("Shipped.", 2, 17)
    assert uses > 0
    assert [(each.name, each.result) for each in tape.tool_calls] == [("lookup_order", SHIPPED)]


def test_a_tool_that_the_program_calls_itself_is_served(provider, path):
    structured = Lookup().to_structured_tool()

    def run():
        return [
            tool(lookup_order).run(1),
            Lookup().run(order_id=2),
            asyncio.run(Lookup().arun(order_id=3)),
            asyncio.run(tool(async_lookup).arun(order_id=4)),
            asyncio.run(tool(hidden_async_lookup).arun(order_id=5)),
            structured.invoke({"order_id": 6}),
            asyncio.run(structured.ainvoke({"order_id": 7})),
            CrewStructuredTool.from_function(lookup_order).invoke({"order_id": 8}),
        ]

    _, tape = twice(provider, path, run)
    assert [each.arguments["order_id"] for each in tape.tool_calls] == bodies == [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_function_that_a_model_object_runs_is_served(provider, path):
    provider.replies(LOOKUP)
    schema = {"type": "function", "function": {"name": "lookup_order", "description": "Find an order."}}

    def run():
        return model().call("Where?", [schema], available_functions={"lookup_order": lookup_order})

    assert (twice(provider, path, run)[0], bodies) == (SHIPPED, [17])


def test_parallel_calls_on_pool_threads_are_served(provider, path):
    together = threading.Barrier(3, timeout=30)

    @tool
    def lookup(order_id: int) -> str:
        """Find an order."""
        together.wait()
        return lookup_order(order_id)

    provider.replies(Calls(*(("lookup", {"order_id": number}) for number in (1, 2, 3))), "Shipped.")
    twice(provider, path, lambda: asyncio.run(crew(agent(lookup)).akickoff()).raw)
    assert sorted(bodies) == [1, 2, 3]


def test_a_stream_replays(provider, path):
    provider.replies(LOOKUP, "It has shipped.")
    chunks, _ = twice(provider, path, lambda: [chunk.content for chunk in crew(stream=True).kickoff()])
    assert "".join(chunks).endswith("It has shipped.")


def test_calls_that_crewai_answers_by_itself_are_no_gap(provider, path):
    def block_order_2(context):
        return False if context.tool_input.get("order_id") == 2 else None

    calls = [{"order_id": 1}, {"order_id": 1}, {"order_id": 2}, {"order_id": "many"}, "{", {"order_id": 3}]
    provider.replies(*(Calls(("lookup_order", each)) for each in [*calls, {"order_id": 4}]), "Done.")
    register_before_tool_call_hook(block_order_2)
    try:
        twice(provider, path, lambda: crew(agent(Lookup(max_usage_count=2)), cache=True).kickoff().raw)
    finally:
        unregister_before_tool_call_hook(block_order_2)
    assert bodies == [1, 3]
    assert "usage limit" in str(provider.requests[-1]["messages"][-2:])


def test_a_tool_whose_only_call_was_blocked_is_no_gap(provider, path):
    provider.replies(Calls(("lookup_order", {"order_id": "many"})), "Sorry.")
    assert twice(provider, path, lambda: crew().kickoff().raw)[0] == "Sorry."


def test_the_fields_that_a_body_sets_come_back(provider, path):
    class Final(Lookup):
        seen: list[int] = []
        client: object = None

        def _run(self, order_id: int) -> str:
            self.seen.append(order_id)
            self.result_as_answer, self.client = True, threading.Lock()
            return lookup_order(order_id)

    def run():
        final = Final()
        return crew(agent(final)).kickoff().raw, final.seen

    provider.replies(LOOKUP)
    assert twice(provider, path, run)[0] == (SHIPPED, [17])


def test_a_failure_and_an_exception_keep_their_types(provider, path):
    @tool
    def refund(order_id: int) -> object:
        """Refund an order."""
        bodies.append(order_id)
        if order_id == 1:
            raise PermissionError("too late")
        return ToolFailure(message="No funds.", code="funds")

    def run():
        with pytest.raises(PermissionError, match="too late"):
            refund.run(order_id=1)
        return refund.run(order_id=2)

    assert twice(provider, path, run)[0] == ToolFailure(message="No funds.", code="funds")


class Progress(BaseEvent):
    type: str = "progress"
    percent: int


def test_events_are_sent_again(provider, path):
    @tool("lookup_order")
    def reporting(order_id: int) -> str:
        """Find an order."""
        crewai_event_bus.emit(None, Progress(percent=50))
        return lookup_order(order_id)

    def run():
        seen = []
        with crewai_event_bus.scoped_handlers():
            for kind in (ToolUsageStartedEvent, Progress, ToolUsageFinishedEvent):
                crewai_event_bus.on(kind)(lambda source, event: seen.append(event))
            crew(agent(reporting)).kickoff()
            crewai_event_bus.flush()
        seen.sort(key=lambda event: event.emission_sequence)
        return [(event.type, getattr(event, "percent", None)) for event in seen]

    provider.replies(LOOKUP, "Shipped.")
    expected = [("tool_usage_started", None), ("progress", 50), ("tool_usage_finished", None)]
    assert twice(provider, path, run)[0] == expected


def test_the_tokens_that_a_served_tool_used_are_counted(provider, path):
    def run():
        llm = model()

        @tool("lookup_order")
        def asking(order_id: int) -> str:
            """Find an order."""
            return llm.call("Sum it up.")

        return crew(agent(asking, llm=llm)).kickoff().token_usage

    provider.replies(LOOKUP, "Books.", "Shipped.")
    assert twice(provider, path, run, allow_gaps=["tool:lookup_order"])[0].successful_requests == 3


@pytest.mark.parametrize(
    ("name", "text"), [("delegate_work_to_coworker", "task"), ("ask_question_to_coworker", "question")]
)
@pytest.mark.parametrize("process", list(Process))
def test_delegation_reruns(provider, path, name, text, process):
    def run(backstory="You know the orders."):
        clerk = agent(tool(lookup_order), role="Clerk", backstory=backstory)
        if process is Process.hierarchical:
            return crew(clerk, process=process, manager_llm=model()).kickoff().raw
        return crew(agent(allow_delegation=True), clerk).kickoff().raw

    delegation = Calls((name, {text: "Find order 17.", "context": "None.", "coworker": "Clerk"}))
    provider.replies(delegation, LOOKUP, "It shipped.", "Shipped.")
    _, tape = twice(provider, path, run)
    assert ([each.name for each in tape.tool_calls], bodies) == ([name, "lookup_order"], [17])
    with pytest.raises(MismatchError, match="You guess"), use_cassette(path, mode="replay"):
        run("You guess.")


def test_a_large_result_that_goes_to_a_file_replays(provider, path):
    @tool("lookup_order")
    def large(order_id: int) -> str:
        """Find an order."""
        bodies.append(order_id)
        return "".join(f"line {number} of a long history\n" for number in range(20_000))

    def read(request):
        file = re.search(r"tool-result-[\w-]+/result\.md", request.tool_results[0])[0]
        arguments = {"file_path": file, "start_line": 501, "line_count": 1}
        return Calls(("read_a_deferred_tool_result", arguments)) if request.turn == 1 else "Long."

    provider.replies(LOOKUP).respond(read)
    _, tape = twice(provider, path, lambda: crew(agent(large)).kickoff().raw)
    assert tape.tool_calls[1].result == "line 500 of a long history\n"


def test_a_flow_replays(provider, path):
    class Support(Flow):
        @start()
        def find(self):
            self.state["found"] = Lookup().run(order_id=3)

        @listen(find)
        async def answer(self):
            return self.state["found"], (await crew().kickoff_async()).raw

    provider.replies(LOOKUP, "Shipped.")
    assert twice(provider, path, lambda: Support().kickoff())[0] == ("Order 3 shipped on Monday.", "Shipped.")


class Case(BaseModel):
    orders: list[int] = []
    status: str = "new"


@pytest.mark.parametrize("way", ["closure", "field"])
def test_a_served_tool_changes_its_flows_state(provider, path, way):
    class Noting(BaseTool):
        name: str = "Lookup Order"
        description: str = "Looks an order up."
        case: Case

        def _run(self, order_id: int) -> str:
            return note(self.case, order_id)

    def note(case, order_id):
        bodies.append(order_id)
        case.orders.append(order_id)
        case.status = "found"
        return SHIPPED

    class Support(Flow[Case]):
        @start()
        def answer(self):
            @tool("Lookup Order")
            def noting(order_id: int) -> str:
                """Looks an order up."""
                return note(self.state, order_id)

            crew(agent(noting if way == "closure" else Noting(case=self.state))).kickoff()
            return self.state.orders, self.state.status

    provider.replies(LOOKUP, "Shipped.")
    assert twice(provider, path, lambda: Support().kickoff())[0] == ([17], "found")


def test_what_a_flow_changes_while_an_unrelated_tool_runs_is_changed_once(provider, path):
    began, changed = threading.Event(), threading.Event()

    @tool("Wait")
    def waiting() -> str:
        """Waits for the flow."""
        began.set()
        assert changed.wait(30)
        return "Done."

    class Support(Flow):
        @start()
        async def answer(self):
            self.state["orders"] = []
            running = asyncio.create_task(asyncio.to_thread(waiting.run))
            await asyncio.to_thread(began.wait, 30)
            self.state["orders"].append(17)
            changed.set()
            await running
            return self.state["orders"]

    replayed, tape = twice(provider, path, lambda: Support().kickoff())
    assert (replayed, tape.events[0].context) == ([17], None)


def test_what_a_person_typed_is_served(provider, path, monkeypatch):
    typed = ["Be kinder.", ""]
    monkeypatch.setattr("builtins.input", lambda *prompt: typed.pop(0))
    provider.replies("No.", "Sadly, no.")
    raw, tape = twice(provider, path, lambda: crew(agent(), task={"human_input": True}).kickoff().raw)
    assert (raw, [each.result for each in tape.tool_calls]) == ("Sadly, no.", ["Be kinder.", ""])


def test_a_fault_in_a_tool_reaches_the_model():
    replies = [ToolCall("lookup_order", {"order_id": 17}), "Try later."]
    faults = [Fault("tool:lookup_order", TimeoutError("too slow"))]
    with use_script(replies, {"lookup_order": "Lost."}, faults=faults) as tape:
        assert crew().kickoff().raw == "Try later."
    assert "too slow" in str(tape.llm_calls[1].request["messages"])
    assert bodies == []


def test_a_fault_in_the_model_is_retried_by_the_agent(provider, path):
    provider.replies(LOOKUP, "Shipped.")
    twice(provider, path, lambda: crew().kickoff().raw)
    with use_cassette(path, mode="replay", faults=[Fault("llm", "server_error")]) as tape:
        assert crew(agent(tool(lookup_order), max_retry_limit=1)).kickoff().raw == "Shipped."
    assert (len(tape.llm_calls), provider.hits) == (3, 2)


PROGRAM = """
import sys, agenttape
with agenttape.use_cassette(sys.argv[1], mode="replay", gaps="error"):
    from tests.crewai.support import bodies, crew
    print(crew().kickoff().raw, bodies)
"""


def test_a_fresh_process_replays_with_no_key(provider, path):
    provider.replies(LOOKUP, "Shipped.")
    with use_cassette(path, mode="record"):
        crew().kickoff()
    assert run_python("-c", PROGRAM, path).stdout.splitlines()[-1] == "Shipped. []"
    assert provider.hits == 2


def test_a_providers_token_count_is_served_without_the_conversation(provider, path):
    def run():
        llm = LLM(model="anthropic/claude-sonnet-4-5", max_retries=0, max_tokens=100)
        return crew(agent(tool(lookup_order), llm=llm)).kickoff().raw

    provider.replies(LOOKUP, "Shipped.")
    _, tape = twice(provider, path, run)
    assert provider.paths[0].endswith("/count_tokens")
    assert {event.name for event in tape.events if event.kind not in ("llm", "tool")} == {"count_tokens"}
    assert path.read_text().count("Where is order 17?") == 1
    with use_script([ToolCall("lookup_order", {"order_id": 17}), "Lost."], {"lookup_order": "Lost."}):
        assert run() == "Lost."


def test_the_date_in_a_prompt_is_the_recorded_one(provider, path):
    def run():
        return crew(agent(inject_date=True, date_format="%Y-%m-%d %H:%M:%S.%f")).kickoff().raw

    twice(provider, path, run)
    assert re.search(r"\d\d:\d\d\.\d{6}", str(provider.requests[0]))


@pytest.mark.parametrize("kind", ["function", "own run"])
def test_a_crew_that_has_run_before_the_tape_is_covered(provider, path, kind):
    provider.respond(lambda request: "Shipped." if request.tool_results else LOOKUP)
    used = crew(agent(KINDS[kind]()), cache=False)
    used.kickoff()
    assert len(twice(provider, path, lambda: used.kickoff().raw)[1].tool_calls) == 1


def test_an_agent_that_plans_its_steps_replays(provider, path):
    def respond(request):
        tools = [each["function"]["name"] for each in request.body.get("tools", ())]
        if "create_reasoning_plan" in tools:
            step = {
                "step_number": 1,
                "description": "Look it up.",
                "tool_to_use": "lookup_order",
                "depends_on": [],
            }
            return Calls(("create_reasoning_plan", {"plan": "Look.", "steps": [step], "ready": True}))
        return LOOKUP if tools and not request.tool_results else "Shipped."

    def run():
        planner = agent(tool(lookup_order), planning_config=PlanningConfig(reasoning_effort="low"))
        return planner.kickoff("Where is order 17?").raw

    provider.respond(respond)
    _, tape = twice(provider, path, run)
    assert ([each.name for each in tape.tool_calls], bodies) == (["lookup_order"], [17])


def test_what_a_recorder_kept_replays(provider, tmp_path):
    provider.replies(LOOKUP, "Shipped.")
    with agenttape.Recorder(tmp_path / "runs", keep="all").run() as run:
        crew().kickoff()
    with use_cassette(run.path, mode="replay", gaps="error"):
        assert (crew().kickoff().raw, bodies) == ("Shipped.", [17])
