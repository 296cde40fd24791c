"""A release of LlamaIndex that lacks a name the adapter relies on is refused, and a fault in a hook sticks."""

import contextlib
import re
import sys
from pathlib import Path

import llama_index.core
import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.callbacks import CallbackManager
from llama_index.core.llms import MockLLM
from llama_index.core.tools import FunctionTool, function_tool

import agenttape
import agenttape_llamaindex
from agenttape_llamaindex import AgentTapeCallbackHandler, ScriptedLLM, seams
from tests.llamaindex.support import ask, ask_agent, run
from tests.support.private_names import undeclared
from tests.support.process import run_python
from tests.support.removal import applicable, removed

REFUSED = f"cannot hook llama_index.core {llama_index.core.__version__}"


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tool(ran):
    async def refund(amount: int) -> str:
        ran.append(amount)
        return "Refunded."

    return FunctionTool.from_defaults(refund)


@pytest.mark.parametrize("target", applicable(seams.install))
def test_a_missing_name_is_an_error_that_names_the_version(path, tool, ran, target):
    refusals = [REFUSED]
    if target.startswith("openai") and (agents := sys.modules.get("agents")):
        # That framework's adapter needs the same names, and may be the first to miss one.
        refusals.append(f"cannot hook agents {agents.__version__}")
    expected = "|".join(map(re.escape, refusals))
    with removed(target), pytest.raises(agenttape.TapeError, match=expected) as caught:
        with agenttape.use_cassette(path, mode="record"):
            tool.call(amount=5)
    assert " is missing" in str(caught.value)
    assert re.split("[.:]", target)[-1] in str(caught.value)
    assert ran == []


def test_every_private_name_in_the_source_is_declared():
    parts_of_names = {"_a", "_mimetype"}
    assert undeclared(agenttape_llamaindex, seams.install, allowed=parts_of_names) == []


RENAMED = """
import asyncio, importlib.util, sys

name = "llama_index.core.tools.function_tool"


class Copy:
    def find_spec(self, fullname, path=None, target=None):
        return importlib.util.spec_from_file_location(name, "renamed.py") if fullname == name else None


sys.meta_path.insert(0, Copy())

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.tools import FunctionTool

import agenttape
from agenttape_llamaindex import ScriptedLLM

ran = []
tool = FunctionTool.from_defaults(lambda: ran.append(1), name="refund")


async def main():
    await FunctionAgent(llm=ScriptedLLM([agenttape.ToolCall("refund", {}), "Done."]), tools=[tool]).run("Go.")


try:
    with agenttape.use_cassette("run.yaml", mode="record"):
        asyncio.run(main())
except agenttape.TapeError as error:
    print(error)
print("bodies:", len(ran))
"""


def test_a_release_that_renames_the_async_function_of_a_tool_is_refused(tmp_path):
    source = Path(function_tool.__file__).read_text()
    (tmp_path / "renamed.py").write_text(source.replace("._async_fn", "._coroutine_fn"))
    printed = run_python("-c", RENAMED, cwd=tmp_path).stdout
    assert f"{REFUSED}: llama_index.core.tools.FunctionTool._async_fn is missing" in printed
    assert "bodies: 0" in printed


@pytest.mark.parametrize("way_in", ["block", "handler"])
def test_a_fault_in_a_hook_fails_the_tape_though_the_agent_swallows_it(path, settings, tool, ran, way_in):
    del tool._async_fn
    llm = ScriptedLLM([agenttape.ToolCall("refund", {"amount": 5}), "Done."])
    with pytest.raises(agenttape.TapeError, match=f"{REFUSED}: its hook raised .*_async_fn"):
        with contextlib.ExitStack() as stack:
            if way_in == "block":
                stack.enter_context(agenttape.use_cassette(path, mode="record"))
            else:
                handler = AgentTapeCallbackHandler(path, mode="record")
                stack.callback(handler.close)
                settings.callback_manager = CallbackManager([handler])
            ask_agent(FunctionAgent(llm=llm, tools=[tool]))
    assert ran == []


def test_a_wrong_call_by_the_program_raises_its_own_error_and_does_not_fail_the_tape(path, tool):
    with agenttape.use_cassette(path, mode="record") as tape:
        with pytest.raises(TypeError, match="amount"):
            run(tool.acall)
        ask(MockLLM(), "complete")
    assert [event.kind for event in tape.events] == ["tool", "llm"]
