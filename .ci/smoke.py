"""Uses the installed packages: `smoke.py [ADAPTER...]`, once to record and once to replay."""

import asyncio
import os
import sys

import agenttape

assert "site-packages" in agenttape.__file__
ran = []


def refund(amount: int) -> str:
    """Refund an amount."""
    ran.append(amount)
    return f"Refunded {amount}."


def core() -> str:
    return agenttape.tool(refund)(40)


def langchain() -> str:
    from langchain_core.tools import tool

    from agenttape_langchain import ScriptedChatModel

    reply = ScriptedChatModel(SCRIPT[:1]).invoke("Refund me.")
    return str(tool(refund).invoke(reply.tool_calls[0]).content)


def llamaindex() -> str:
    from llama_index.core.agent.workflow import FunctionAgent

    from agenttape_llamaindex import ScriptedLLM

    async def run() -> str:
        return str(await FunctionAgent(llm=ScriptedLLM(SCRIPT), tools=[refund]).run("Refund me."))

    return asyncio.run(run())


def openai_agents() -> str:
    import agents

    from agenttape_openai_agents import ScriptedModel

    agents.set_tracing_disabled(True)
    agent = agents.Agent(name="support", model=ScriptedModel(SCRIPT), tools=[agents.function_tool(refund)])
    return str(agents.Runner.run_sync(agent, "Refund me.").final_output)


SCRIPT = [agenttape.ToolCall("refund", {"amount": 40}), lambda request: request.messages[-1].content]

for name in ("core", *sys.argv[1:]):
    ran.clear()
    # Each framework is first imported inside its tape.
    with agenttape.use_cassette(f"cassettes/{name}.yaml") as tape:
        assert globals()[name]() == "Refunded 40."
    tape.assert_tool_calls(["refund"])
    assert ran == ([40] if os.environ["AGENTTAPE_MODE"] == "record" else [])
