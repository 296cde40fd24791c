"""The OpenAI Agents SDK."""

import sys
import tempfile
from pathlib import Path

import agents
import openai
from agents.mcp import MCPServerStdio
from openai.types.responses import Response, ResponseCompletedEvent, ResponseOutputMessage, ResponseOutputText

from tests.compat.world import KEY, bodies
from tests.support.server import Calls

MCP_SERVER = '''
import sys
from mcp.server.mcpserver import MCPServer

open(sys.argv[1], "w").close()
server = MCPServer("orders")

@server.tool()
def lookup(order_id: int) -> str:
    """Find an order."""
    return "Shipped."

@server.resource("orders://policy")
def policy() -> str:
    return "Thirty days."

server.run()
'''
LOOKUP = Calls(("lookup", {"order_id": 17}))


@agents.function_tool
def lookup(order: agents.RunContextWrapper[dict], order_id: int) -> dict:
    """Find an order."""
    bodies.append(order_id)
    if order_id < 0:
        raise ValueError("no such order")
    order.context["looked_up"] = order_id
    return {"order": order_id, "status": "shipped"}


def _client(server):
    return openai.AsyncOpenAI(base_url=server.url, api_key=KEY, max_retries=0)


def _seen(result):
    return {
        "output": result.final_output,
        "items": [[item.type, item.raw_item, getattr(item, "output", None)] for item in result.new_items],
        "replies": [[reply.response_id, reply.request_id] for reply in result.raw_responses],
        "tokens": result.context_wrapper.usage.total_tokens,
        "context": result.context_wrapper.context,
    }


async def _run_and_stream(agent):
    whole = await agents.Runner.run(agent, "Go.", context={})
    streamed = agents.Runner.run_streamed(agent, "Again.", context={})
    events = []
    async for event in streamed.stream_events():
        if event.type == "raw_response_event":
            # The opening and closing events each repeat the whole response, which the items already show.
            events.append(
                event.data.type if hasattr(event.data, "response") else event.data.model_copy(deep=True)
            )
    return [_seen(whole), events, _seen(streamed)]


async def _with_tool(world, model_class):
    world.provider.replies(LOOKUP, "It shipped.", Calls(("lookup", {"order_id": -1})), "No luck.")
    async with _client(world.provider) as client:
        model = model_class("gpt-test", client)
        return await _run_and_stream(
            agents.Agent("Support", instructions="Be brief.", model=model, tools=[lookup])
        )


async def run_chat(world):
    return await _with_tool(world, agents.OpenAIChatCompletionsModel)


async def run_responses(world):
    return await _with_tool(world, agents.OpenAIResponsesModel)


class Parrot(agents.Model):
    def _output(self):
        bodies.append("parrot")
        text = ResponseOutputText(type="output_text", text="Two words.", annotations=[])
        return [
            ResponseOutputMessage(
                id="msg_1", type="message", role="assistant", status="completed", content=[text]
            )
        ]

    async def get_response(self, *args, **kwargs):
        usage = agents.Usage(requests=1, input_tokens=3, output_tokens=4, total_tokens=7)
        return agents.ModelResponse(self._output(), usage, "resp_1")

    async def stream_response(self, *args, **kwargs):
        fields = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": False, "object": "response"}
        reply = Response(id="resp_2", created_at=1, model="parrot", output=self._output(), **fields)
        yield ResponseCompletedEvent(type="response.completed", response=reply, sequence_number=0)


async def run_custom_model(world):
    settings = agents.ModelSettings(temperature=0.5)
    return await _run_and_stream(agents.Agent("Support", model=Parrot(), model_settings=settings))


async def run_handoff(world):
    world.provider.replies(Calls(("transfer_to_billing", {})), "Refunded.")
    async with _client(world.provider) as client:
        model = agents.OpenAIResponsesModel("gpt-test", client)
        agent = agents.Agent("triage", model=model, handoffs=[agents.Agent("billing", model=model)])
        return _seen(await agents.Runner.run(agent, "Go."))


def _body(result):
    def body(*args, **kwargs):
        bodies.append(args)
        return result

    return body


class Editor:
    create_file = update_file = delete_file = _body(agents.ApplyPatchResult("completed", "Patched."))


class Desktop(agents.Computer):
    environment, dimensions = "browser", (800, 600)
    screenshot = _body("c2NyZWVu")
    click = double_click = scroll = type = wait = move = keypress = drag = _body(None)


async def run_local_tools(world):
    click = {"type": "click", "x": 1, "y": 2, "button": "left"}
    items = [
        {"type": "shell_call", "action": {"commands": ["ls"], "timeout_ms": 500}},
        {"type": "local_shell_call", "action": {"type": "exec", "command": ["ls"], "env": {}}},
        {
            "type": "apply_patch_call",
            "operation": {"type": "update_file", "path": "a.txt", "diff": "-a\n+b\n"},
        },
        {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"},
        {"type": "computer_call", "pending_safety_checks": [], "actions": [click]},
    ]
    for number, item in enumerate(items):
        ids = {"id": f"item_{number}", "call_id": f"call_{number}", "status": "completed"}
        world.site.say_with(output=[{**item, **ids}])
    world.site.say(content="Done.")
    tools = [
        agents.ShellTool(_body(agents.ShellResult([agents.ShellCommandOutput("a.txt")]))),
        agents.LocalShellTool(_body("a.txt")),
        agents.ApplyPatchTool(Editor()),
        agents.CustomTool("sql", "Run a query.", _body("1")),
        agents.ComputerTool(Desktop()),
    ]
    async with _client(world.site) as client:
        agent = agents.Agent("Operator", model=agents.OpenAIResponsesModel("gpt-5.5", client), tools=tools)
        return _seen(await agents.Runner.run(agent, "Go."))


async def run_mcp(world):
    world.provider.replies(LOOKUP, "It shipped.")
    with tempfile.TemporaryDirectory() as folder:
        started = Path(folder, "started")
        command = {"command": sys.executable, "args": ["-c", MCP_SERVER, str(started)]}
        async with (
            _client(world.provider) as client,
            MCPServerStdio(command, name="orders", client_session_timeout_seconds=120) as server,
        ):
            model = agents.OpenAIResponsesModel("gpt-test", client)
            result = await agents.Runner.run(
                agents.Agent("Support", model=model, mcp_servers=[server]), "Go."
            )
            seen = [_seen(result), await server.list_tools(), await server.read_resource("orders://policy")]
        if started.exists():
            bodies.append("the MCP server")
    return seen
