"""What cannot be replayed is refused by name."""

import agents
import pytest
from agents import (
    Agent,
    OpenAIConversationsSession,
    OpenAIResponsesCompactionSession,
    RunConfig,
    Runner,
    SQLiteSession,
    add_trace_processor,
)
from agents.realtime import RealtimeAgent, RealtimeRunner
from agents.realtime.testing import ScriptedRealtimeModel
from agents.sandbox import SandboxAgent, SandboxRunConfig
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from agenttape import TapeError, use_cassette
from agenttape_openai_agents import AgentTapeProcessor
from tests.openai_agents.support import client, model
from tests.support.process import run_python


def run(provider, api="responses", kind=Agent, **arguments):
    return Runner.run(kind(name="Support", model=model(api, provider)), "Hello", **arguments)


def voice(provider):
    voice = pytest.importorskip("agents.voice")
    workflow = voice.SingleAgentVoiceWorkflow(Agent(name="Support"))
    return voice.VoicePipeline(workflow=workflow).run(voice.StreamedAudioInput())


CASES = {
    "realtime session": lambda provider: RealtimeRunner(
        RealtimeAgent("A"), model=ScriptedRealtimeModel()
    ).run(),
    "voice pipeline": voice,
    "conversation_id": lambda provider: run(provider, conversation_id="conv_1"),
    "server-side conversation": lambda provider: run(provider, "own", conversation_id="conv_1"),
    "OpenAIConversationsSession": lambda provider: run(
        provider, session=OpenAIConversationsSession(openai_client=client(provider.url))
    ),
    "OpenAIResponsesCompactionSession": lambda provider: OpenAIResponsesCompactionSession(
        "one", SQLiteSession("one"), client=client(provider.url)
    ).run_compaction({"force": True}),
    "SandboxAgent": lambda provider: run(
        provider,
        kind=SandboxAgent,
        run_config=RunConfig(sandbox=SandboxRunConfig(client=UnixLocalSandboxClient())),
    ),
}


@pytest.mark.parametrize("name", CASES)
async def test_in_a_block(provider, path, name):
    with pytest.raises(TapeError, match=f"{name}.* cannot be recorded"), use_cassette(path, mode="record"):
        await CASES[name](provider)
    assert provider.hits == 0


@pytest.mark.parametrize("name", CASES)
async def test_under_a_processor(provider, path, name):
    path.write_text("{agenttape: 1, events: []}")
    add_trace_processor(processor := AgentTapeProcessor(path))
    with pytest.raises(TapeError, match=name):
        await CASES[name](provider)
    with pytest.raises(TapeError, match=name):
        processor.close()
    assert provider.hits == 0


def test_a_version_that_lacks_a_seam(path):
    script = (
        "import agents, agenttape, sys; del agents.run_internal.tool_actions.ShellAction\n"
        "agenttape.use_cassette(sys.argv[1], mode='record').__enter__()"
    )
    assert f"agents {agents.__version__}: " in (error := run_python("-c", script, path, check=False).stderr)
    assert "ShellAction.execute is missing" in error
