"""A stream that the program leaves early, and keeps, ends as quietly under a tape as without one."""

import asyncio
import gc

import pytest
from agents import Agent, Runner

from agenttape import use_cassette
from tests.openai_agents.support import model, models


@models
@pytest.mark.parametrize("keep", [True, False])
def test_leaving_stream_events_early_logs_no_error(provider, path, api, keep, caplog):
    kept = []

    async def leave():
        result = Runner.run_streamed(Agent(name="Support", model=model(api, provider)), "Hello.")
        kept.append(result.stream_events())
        async for _ in kept[-1]:
            break
        await result.run_loop_task
        if not keep:
            kept.clear()
            gc.collect()
            await asyncio.sleep(0)
        return result.final_output

    provider.replies("Hello there.")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            assert asyncio.run(leave()) == "Hello there."
    assert [record.getMessage() for record in caplog.records if record.name == "asyncio"] == []
