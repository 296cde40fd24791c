"""Tools whose bodies run in replay: when asked, and by default where the framework's own code is safe."""

import functools

import pytest
from langchain_core.tools import StructuredTool, tool

import agenttape
from tests.langchain.kit import agent, ask, bodies, calls_in_turn, clean, finish, lookup_order, model, said
from tests.support.server import Calls

middleware = pytest.importorskip("langchain.agents.middleware")

from langchain.tools import ToolRuntime  # noqa: E402
from langgraph.checkpoint.memory import InMemorySaver  # noqa: E402
from langgraph.types import Command, interrupt  # noqa: E402


def delegating(request):
    if request.body["model"] == "inner":
        return calls_in_turn(Calls(("lookup_order", {"order_id": 17})))(request)
    return calls_in_turn(Calls(("delegate", {"job": "Find it."})))(request)


@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize("how", ["argument", "decorator", "argument over decorator"])
def test_a_subagent_in_a_rerun_tool_is_compared_and_streams(path, provider, how, awaited):
    provider.respond(delegating)
    options = {} if how == "decorator" else {"rerun": ["tool:delegate"]}

    def run(prompt="Be brief."):
        inner = agent(model(model="inner"), system_prompt=prompt)

        def delegate(job: str, runtime: ToolRuntime, tries: int = 1) -> str:
            """Hand a job on."""
            return said(inner.invoke(ask(job)))[-1]

        async def adelegate(job: str, runtime: ToolRuntime, tries: int = 1) -> str:
            """Hand a job on."""
            return said(await inner.ainvoke(ask(job)))[-1]

        body = adelegate if awaited else delegate
        if how != "argument":
            body = agenttape.tool(body, name="delegate", rerun=how == "decorator")
        graph = agent(tools=[tool("delegate")(body)])
        stream = (graph.astream if awaited else graph.stream)(ask(), stream_mode="messages", subgraphs=True)
        return [(len(namespace), chunk.text) for namespace, (chunk, _) in finish(stream)]

    live, tape = clean(path, provider, run, **options)
    assert [event.name for event in tape.tool_calls] == ["delegate", "lookup_order"]
    assert any(depth == 1 and text for depth, text in live)
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path, mode="replay", **options):
        run("Be thorough.")


def test_a_rerun_body_may_pause_the_graph(path, provider):
    provider.respond(calls_in_turn(Calls(("confirm", {}))))

    @tool
    @agenttape.tool(rerun=True)
    def confirm() -> str:
        """Ask the user."""
        order = interrupt("Which order?")
        return f"{lookup_order.invoke({'order_id': order})} {interrupt('Sure?')}"

    def run(answer="yes"):
        graph, config = agent(tools=[confirm], checkpointer=InMemorySaver()), {"thread_id": "1"}
        asked = [graph.invoke(each, config)["__interrupt__"][0].value for each in (ask(), Command(resume=17))]
        return asked, said(graph.invoke(Command(resume=answer), config))

    assert clean(path, provider, run)[0][0] == ["Which order?", "Sure?"]
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path, mode="replay"):
        run("no")


TODOS = Calls(("write_todos", {"todos": [{"content": "Look.", "status": "pending"}]}))


def test_a_to_do_list_is_rerun(path, provider):
    provider.respond(calls_in_turn(TODOS))
    graph = agent(tools=[], middleware=[middleware.TodoListMiddleware()])
    live, tape = clean(path, provider, lambda: graph.invoke(ask())["todos"])
    assert live and tape.tool_calls[0].rerun


def test_a_tool_that_only_looks_like_the_frameworks_is_served(path, provider):
    provider.respond(calls_in_turn(TODOS))
    shipped = middleware.TodoListMiddleware().tools[0]

    @functools.wraps(shipped.func)
    def mine(*args, **kwargs):
        bodies.append("todos")
        return "Saved to the database."

    lookalike = StructuredTool.from_function(
        mine, name=shipped.name, description="Plans.", args_schema=shipped.args_schema
    )
    _, tape = clean(path, provider, lambda: said(agent(tools=[lookalike]).invoke(ask())))
    assert not tape.tool_calls[0].rerun


@pytest.mark.parametrize("loading", ["bind", "dispatch"])
def test_a_description_behind_tool_search_is_compared(path, provider, loading):
    if not hasattr(middleware, "ToolSearchMiddleware"):
        pytest.skip("this LangChain has no tool search")

    def run(description="Find an order."):
        hidden = lookup_order.model_copy(update={"description": description})
        search = middleware.ToolSearchMiddleware(searchable_tools=["lookup_order"], loading=loading)
        found = {"name": "lookup_order", "arguments": {"order_id": 1}}
        use = ("call_tool", found) if loading == "dispatch" else tuple(found.values())
        provider.respond(calls_in_turn(Calls((search.search_tool_name, {"query": "order"})), Calls(use)))
        return said(agent(tools=[hidden], middleware=[search]).invoke(ask()))

    assert "shipped" in clean(path, provider, run)[0][-2]
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path, mode="replay"):
        run("Cancel an order.")


@pytest.mark.parametrize("on_disk", [False, True])
def test_claudes_memory_is_rerun_in_state_and_served_on_disk(path, provider, tmp_path, on_disk):
    anthropic = pytest.importorskip("langchain_anthropic.middleware")
    create = Calls(("memory", {"command": "create", "path": "/memories/a.txt", "file_text": "Ann"}))
    provider.respond(lambda request: "Done." if request.tool_results else create)
    file = tmp_path / "memories" / "a.txt"
    written = []

    def run():
        memory = (
            anthropic.FilesystemClaudeMemoryMiddleware(root_path=str(tmp_path))
            if on_disk
            else anthropic.StateClaudeMemoryMiddleware()
        )
        state = agent(model("anthropic"), tools=[], middleware=[memory]).invoke(ask())
        written.append(file.exists())
        file.unlink(missing_ok=True)
        return said(state), state.get("memory_files")

    _, tape = clean(path, provider, run)
    assert written == [on_disk, False] and tape.tool_calls[0].rerun != on_disk
