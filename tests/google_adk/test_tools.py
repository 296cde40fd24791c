"""No kind of tool runs in replay, and all that a tool does through its context comes back."""

import asyncio
import dataclasses

import pytest
from fastapi.openapi.models import OAuth2, OAuthFlowAuthorizationCode, OAuthFlows
from google.adk import Event, Workflow
from google.adk.agents import LoopAgent, ParallelAgent, SequentialAgent
from google.adk.agents.run_config import RunConfig, StreamingMode, ToolThreadPoolConfig
from google.adk.auth import AuthConfig, AuthCredential, OAuth2Auth
from google.adk.code_executors import UnsafeLocalCodeExecutor
from google.adk.events import RequestInput
from google.adk.events.ui_widget import UiWidget
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.skills import Frontmatter, Skill
from google.adk.tools import (
    AgentTool,
    BaseTool,
    FunctionTool,
    LongRunningFunctionTool,
    ToolContext,
    exit_loop,
)
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.skill_toolset import SkillToolset
from google.adk.workflow import FunctionNode
from google.genai import errors, types
from pydantic import BaseModel

import agenttape
from agenttape import Fault, MismatchError, TapeError, TapeWarning, ToolCall, use_cassette, use_script
from tests.google_adk import bodies
from tests.google_adk.support import LOOKUP, SHIPPED, Chat, agent, ask, lookup_order, twice
from tests.support.process import run_python
from tests.support.server import Calls


def named(function):
    function.__name__, function.__doc__ = "lookup_order", "Find an order."
    return function


@named
async def async_lookup(order_id: int) -> str:
    return lookup_order(order_id)


@named
def generator(order_id: int, tool_context: ToolContext):
    tool_context.state["looking"] = True
    yield Event(message="Looking.")
    yield lookup_order(order_id)


@named
async def async_generator(order_id: int):
    yield Event(message="Looking.")
    yield lookup_order(order_id)


class Lookup(BaseTool):
    def __init__(self):
        super().__init__(name="lookup_order", description="Find an order.")

    def _get_declaration(self):
        return FunctionTool(lookup_order)._get_declaration()

    async def run_async(self, *, args, tool_context):
        return lookup_order(**args)


class Audited(FunctionTool):
    async def run_async(self, *, args, tool_context):
        bodies.append("audit")
        return await super().run_async(args=args, tool_context=tool_context)


class Orders(BaseToolset):
    async def get_tools(self, readonly_context=None):
        return [Lookup()]


class Order(BaseModel):
    order_id: int


def lookup_node(node_input: Order, ctx):
    ctx.state["looked"] = True
    return lookup_order(node_input.order_id)


KINDS = {
    "function": lambda: lookup_order,
    "async function": lambda: async_lookup,
    "generator": lambda: generator,
    "async generator": lambda: async_generator,
    "decorated": lambda: agenttape.tool(lookup_order),
    "subclass": Lookup,
    "subclass of FunctionTool": lambda: Audited(lookup_order),
    "toolset": Orders,
    "node": lambda: FunctionNode(func=lookup_order, parameter_binding="node_input"),
}


@pytest.mark.parametrize("pool", [None, ToolThreadPoolConfig()], ids=["loop", "pool"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_of_tool_runs_in_replay(provider, path, kind, pool):
    provider.replies(LOOKUP, "Shipped.")
    config = RunConfig(tool_thread_pool_config=pool)
    chat, tape = twice(provider, path, lambda: ask(agent(KINDS[kind]()), run_config=config))
    assert (chat.text, bodies[-1], [each.name for each in tape.tool_calls]) == (
        "Shipped.",
        17,
        ["lookup_order"],
    )
    assert SHIPPED in str(tape.llm_calls[1].request["messages"])


def test_a_workflow_as_a_tool_is_served_with_its_state(provider, path):
    provider.replies(LOOKUP, "Shipped.")
    for mode in ("record", "replay"):
        flow = Workflow(
            name="lookup_order", description="Find.", input_schema=Order, edges=[("START", lookup_node)]
        )
        with use_cassette(path, mode=mode, gaps="error"):
            chat = asyncio.run(ask(agent(flow)))
        assert (chat.text, asyncio.run(chat.state()), bodies) == ("Shipped.", {"looked": True}, [17])


@pytest.mark.parametrize("way", ["workflow", "run_node"])
def test_a_served_tool_sends_the_events_of_its_nodes(provider, path, way):
    def announce(node_input: Order):
        yield Event(message="Looking.")
        yield node_input

    def flow():
        edges = [("START", announce, lookup_node)]
        return Workflow(name="lookup_order", description="Find.", input_schema=Order, edges=edges)

    @named
    async def running(order_id: int, tool_context: ToolContext) -> str:
        return await tool_context.run_node(flow(), Order(order_id=order_id))

    chats = []

    async def run():
        chats.append(await ask(agent(flow() if way == "workflow" else running)))
        return chats[-1]

    def places(chat):
        asked = chat.events[0].get_function_calls()[0].id
        return [f"{each.branch} {each.node_info}".replace(asked, "ID") for each in chat.events]

    provider.replies(LOOKUP, "Shipped.")
    chat, _ = twice(provider, path, run)
    assert (chat.events[1].content.parts[0].text, chat.final_state) == ("Looking.", {"looked": True})
    assert places(chat) == places(chats[0])
    assert len({each.invocation_id for each in chat.events}) == 1


class LocalModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        call = types.Part.from_function_call(name="exit_loop", args={})
        yield LlmResponse(content=types.Content(role="model", parts=[call]))


def test_a_model_that_makes_no_taped_call_gets_a_warning(path):
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode), pytest.warns(TapeWarning, match="LocalModel.* runs in replay"):
            asyncio.run(ask(agent(exit_loop, model=LocalModel(model="local"))))


@pytest.mark.parametrize("model", ["gemini-2.5-flash", "gemini-3-flash"])
def test_a_stream_with_parallel_calls_replays(provider, path, model):
    provider.replies(
        Calls(*(("lookup_order", {"order_id": each}) for each in (1, 2, 2))), "All have shipped."
    )
    config = RunConfig(streaming_mode=StreamingMode.SSE)
    chat, _ = twice(provider, path, lambda: ask(agent(async_lookup, model=model), run_config=config))
    assert (chat.text, bodies) == ("All have shipped.", [1, 2, 2])
    assert any(event.partial for event in chat.events)


@dataclasses.dataclass
class Basket:
    items: int = 0


def test_state_comes_back_however_it_was_written(provider, path):
    baskets = []

    @named
    async def writing(order_id: int, tool_context: ToolContext) -> str:
        state = tool_context.state
        state["seen"].append(order_id)
        await asyncio.sleep(0)
        state.update({f"order {order_id}": "found", "user:name": "Ann", "same": 1, "temp:last": order_id})
        state["basket"].items += 1
        return lookup_order(order_id)

    def after(tool, args, tool_context, tool_response):
        baskets.append(tool_context.state["basket"])
        return {"result": tool_response, "last": tool_context.state["temp:last"]}

    provider.replies(Calls(("lookup_order", {"order_id": 1}), ("lookup_order", {"order_id": 2})), "Done.")
    support = agent(writing, after_tool_callback=after, instruction="You have seen {seen}.")
    chat, _ = twice(provider, path, lambda: ask(support, {"seen": [], "same": 1, "basket": Basket()}))
    assert (chat.final_state["seen"], chat.final_state["user:name"], baskets[-1]) == (
        [1, 2],
        "Ann",
        Basket(2),
    )


def test_actions_come_back_from_a_tool_that_raises_too(provider, path):
    @named
    def acting(order_id: int, tool_context: ToolContext) -> str:
        tool_context.actions.skip_summarization = True
        tool_context.render_ui_widget(UiWidget(id="card", provider="shop", payload={"order": order_id}))
        raise PermissionError(lookup_order(order_id))

    def on_error(tool, args, tool_context, error):
        return {"error": repr(error)}

    provider.replies(LOOKUP)
    chat, _ = twice(provider, path, lambda: ask(agent(acting, on_tool_error_callback=on_error)))
    assert chat.events[-1].actions.render_ui_widgets[0].payload == {"order": 17}
    assert "PermissionError" in str(chat.events[-1].content)


def test_a_served_tool_can_transfer_and_end_the_invocation(provider, path):
    @named
    def escalating(order_id: int, tool_context: ToolContext) -> str:
        tool_context.actions.transfer_to_agent = "clerk"
        return lookup_order(order_id)

    def closing(tool_context: ToolContext) -> str:
        tool_context._invocation_context.end_invocation = True
        return "Closed."

    provider.replies(LOOKUP, Calls(("closing", {})), "Bye.")
    chat, _ = twice(provider, path, lambda: ask(agent(escalating, sub_agents=[agent(closing, name="clerk")])))
    assert chat.events[-1].author == "clerk"


@named
def asking_first(order_id: int, tool_context: ToolContext) -> str:
    if not tool_context.tool_confirmation:
        bodies.append("asked")
        tool_context.request_confirmation(hint="May I?", payload={"order": order_id})
        return "Waiting."
    return lookup_order(order_id)


@pytest.mark.parametrize(
    ("tool", "confirmed", "expected"),
    [
        (FunctionTool(lookup_order, require_confirmation=True), True, [17]),
        (FunctionTool(lookup_order, require_confirmation=True), False, []),
        (asking_first, True, ["asked", 17]),
    ],
)
def test_a_confirmation_is_asked_for_again(provider, path, tool, confirmed, expected):
    async def run():
        return await (await ask(agent(tool))).answer({"confirmed": confirmed})

    provider.replies(LOOKUP).respond(lambda request: "Done.")
    chat, _ = twice(provider, path, run)
    assert (chat.text, bodies) == ("Done.", expected)


def test_a_confirmation_that_was_taken_away_is_noticed(provider, path):
    provider.replies(LOOKUP)
    twice(provider, path, lambda: ask(agent(FunctionTool(lookup_order, require_confirmation=True))))
    with pytest.raises(MismatchError), use_cassette(path, mode="replay"):
        asyncio.run(ask(agent(lookup_order)))
    assert bodies == []


def test_a_long_running_tool_is_answered_later(provider, path):
    @named
    def starting(order_id: int) -> None:
        bodies.append(order_id)

    async def run():
        return await (await ask(agent(LongRunningFunctionTool(starting)))).answer({"result": SHIPPED})

    provider.replies(LOOKUP, "Shipped.")
    assert (twice(provider, path, run)[0].text, bodies) == ("Shipped.", [17])


@pytest.mark.parametrize("model", ["gemini-2.5-flash", "gemini-3-flash"])
def test_a_call_that_a_callback_answers_is_no_gap(provider, path, model):
    provider.replies(LOOKUP, "No.")
    support = agent(lookup_order, model=model, before_tool_callback=lambda **_: {"error": "Blocked."})
    assert (twice(provider, path, lambda: ask(support))[1].tool_calls, bodies) == ([], [])


def clerk(instruction, **more):
    return agent(lookup_order, name="clerk", description="Knows orders.", instruction=instruction, **more)


DELEGATIONS = {
    "transfer": (
        lambda text: agent(sub_agents=[clerk(text)]),
        [Calls(("transfer_to_agent", {"agent_name": "clerk"})), LOOKUP, "Shipped."],
    ),
    "AgentTool": (
        lambda text: agent(AgentTool(clerk(text, output_key="found"))),
        [Calls(("clerk", {"request": "Find 17."})), LOOKUP, "It shipped.", "Shipped."],
    ),
    "single turn": (
        lambda text: agent(sub_agents=[clerk(text, mode="single_turn")]),
        [Calls(("clerk", {"request": "Find 17."})), LOOKUP, "It shipped.", "Shipped."],
    ),
    "task": (
        lambda text: agent(sub_agents=[clerk(text, mode="task")]),
        [
            Calls(("clerk", {"request": "Find 17."})),
            LOOKUP,
            Calls(("finish_task", {"result": "Sent."})),
            "Shipped.",
        ],
    ),
    "loop": (
        lambda text: LoopAgent(name="loop", sub_agents=[clerk(text), agent(exit_loop)]),
        [LOOKUP, "Shipped.", Calls(("exit_loop", {}))],
    ),
    "sequence": (
        lambda text: SequentialAgent(name="steps", sub_agents=[agent(), clerk(text)]),
        ["Over to you.", LOOKUP, "Shipped."],
    ),
    "graph": (lambda text: Workflow(name="graph", edges=[("START", clerk(text))]), [LOOKUP, "Shipped."]),
}


@pytest.mark.parametrize("way", DELEGATIONS)
def test_a_subagent_runs_over_served_calls(provider, path, way):
    build, replies = DELEGATIONS[way]
    provider.replies(*replies)
    chat, _ = twice(provider, path, lambda: ask(build("You check.")))
    assert (chat.text, bodies) == ("Shipped.", [17])
    with pytest.raises(MismatchError, match="You guess"), use_cassette(path, mode="replay"):
        asyncio.run(ask(build("You guess.")))


def test_parallel_agents_replay_in_their_recorded_order(provider, path):
    provider.respond(lambda request: "Shipped." if request.tool_results else LOOKUP)

    def build():
        return ParallelAgent(name="both", sub_agents=[clerk("Check."), agent(lookup_order)])

    twice(provider, path, lambda: ask(build()))
    assert bodies == [17, 17]


def test_a_tool_in_a_graph_is_served(provider, path):
    def order():
        return {"order_id": 17}

    def build():
        return Workflow(name="graph", edges=[("START", order, FunctionTool(lookup_order))])

    chat, _ = twice(provider, path, lambda: ask(build()))
    assert (chat.events[-1].output, bodies) == (SHIPPED, [17])


def test_the_models_code_does_not_run(provider, path, tmp_path):
    file = tmp_path / "written"
    provider.replies(f"```python\nopen({str(file)!r}, 'a').write('once')\nprint(6 * 7)\n```", "It is 42.")
    chat, tape = twice(provider, path, lambda: ask(agent(code_executor=UnsafeLocalCodeExecutor())))
    assert (chat.text, file.read_text(), tape.tool_calls[0].result["stdout"]) == ("It is 42.", "once", "42\n")


def test_a_script_and_faults_drive_an_agent():
    replies = [ToolCall("lookup_order", {"order_id": 17}), "Lost."]
    with use_script(replies, {"lookup_order": "Gone."}, gaps="error"):
        assert asyncio.run(ask(agent(lookup_order))).text == "Lost."
    with (
        use_script(["Unused."], faults=[Fault("llm", "rate_limit")]),
        pytest.raises(errors.ClientError, match="429"),
    ):
        asyncio.run(ask(agent(lookup_order)))
    faults = [Fault("tool:lookup_order", TimeoutError("too slow"))]
    with use_script(replies[:1], faults=faults), pytest.raises(TimeoutError, match="too slow"):
        asyncio.run(ask(agent(lookup_order)))


def test_a_live_session_is_refused(path):
    with pytest.raises(TapeError, match="a live session"), use_cassette(path, mode="record"):
        Chat(agent()).runner.run_live(user_id="ann", session_id="1", live_request_queue=None)


PROGRAM = """
import asyncio, sys, agenttape
with agenttape.use_cassette(sys.argv[1], mode="replay", gaps="error"):
    from google.adk.agents import LlmAgent
    from tests.google_adk.support import agent, ask, bodies, lookup_order
    print(asyncio.run(ask(agent(lookup_order))).text, bodies)
"""


def test_a_fresh_process_replays_with_no_key(provider, path):
    provider.replies(LOOKUP, "Shipped.")
    with use_cassette(path, mode="record"):
        asyncio.run(ask(agent(lookup_order)))
    assert (run_python("-c", PROGRAM, path).stdout, provider.hits) == ("Shipped. []\n", 2)


@named
def asking_a_person(order_id: int, tool_context: ToolContext):
    if "why" in tool_context.resume_inputs:
        yield lookup_order(order_id)
    else:
        bodies.append("asked")
        yield RequestInput(interrupt_id="why", message="Why?")


def test_a_generator_that_waits_for_a_person_is_served_both_times(provider, path):
    provider.replies(LOOKUP, "Shipped.")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error"):
            chat = asyncio.run(asyncio.run(ask(agent(asking_a_person))).answer({"result": "It is late."}))
        assert (chat.text, bodies) == ("Shipped.", ["asked", 17])


def test_a_request_for_credentials_comes_back_and_secrets_stay_out(provider, path):
    secrets = ["k3Jx9QvLm2Zp7RtYw4Nc8HbD", "Zp7RtYw4Nc8HbDk3Jx9QvLm2"]
    flow = OAuthFlowAuthorizationCode(
        authorizationUrl=f"{provider.root}/auth", tokenUrl=f"{provider.root}/token"
    )
    credential = AuthCredential(
        auth_type="oauth2", oauth2=OAuth2Auth(client_id="shop", client_secret=secrets[0])
    )
    config = AuthConfig(
        auth_scheme=OAuth2(flows=OAuthFlows(authorizationCode=flow)), raw_auth_credential=credential
    )

    @named
    def signing_in(order_id: int, tool_context: ToolContext) -> str:
        tool_context.state["access_token"] = secrets[1]
        tool_context.request_credential(config)
        return lookup_order(order_id)

    provider.replies(LOOKUP)
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error"):
            events = asyncio.run(ask(agent(signing_in))).events
        asked, request = [call for event in events for call in event.get_function_calls()]
        assert (request.name, request.args["functionCallId"], bodies) == (
            "adk_request_credential",
            asked.id,
            [17],
        )
    assert not any(each in path.read_text() for each in secrets)


def test_a_body_that_was_set_on_an_instance_is_a_gap(provider, path):
    async def run_async(*, args, tool_context):
        return lookup_order(**args)

    patched = Lookup()
    patched.run_async = run_async
    provider.replies(LOOKUP, "Shipped.")
    with use_cassette(path, mode="record") as tape:
        asyncio.run(ask(agent(patched)))
    assert [gap.subject for gap in tape.gaps] == ["tool:lookup_order"]


def test_a_changed_skill_is_a_mismatch(provider, path):
    def run(instructions="Be kind."):
        skill = Skill(
            frontmatter=Frontmatter(name="refunds", description="On refunds."), instructions=instructions
        )
        return ask(agent(SkillToolset([skill])))

    provider.replies(Calls(("load_skill", {"skill_name": "refunds"})), "Gladly.")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error"):
            assert asyncio.run(run()).text == "Gladly."
    with pytest.raises(MismatchError, match="stern"), use_cassette(path, mode="replay"):
        asyncio.run(run("Be stern."))


def test_what_a_recorder_kept_replays(provider, tmp_path):
    async def run():
        chat = Chat(agent(generator), session_service=SqliteSessionService(str(tmp_path / "sessions.db")))
        await (await chat.start(session_id="one")).say()
        return chat.text, await chat.state()

    provider.replies(LOOKUP, "Shipped.")
    with agenttape.Recorder(tmp_path / "runs", keep="all").run() as recorded:
        live = asyncio.run(run())
    with use_cassette(recorded.path, mode="replay", gaps="error"):
        assert (asyncio.run(run()), bodies) == (live, [17])
