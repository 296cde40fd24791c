"""A group that a body raises is its error, even with a cancellation in it."""

import asyncio

import pytest

import agenttape


def test_a_group_that_holds_a_cancellation_is_raised_again(tmp_path):
    bodies = []

    @agenttape.tool
    async def fetch():
        bodies.append("fetch")
        raise BaseExceptionGroup("Both failed.", [asyncio.CancelledError(), ValueError("Lost.")])

    for mode in ("record", "replay"):
        with agenttape.use_cassette(tmp_path / "run.yaml", mode=mode):
            with pytest.raises(BaseExceptionGroup) as raised:
                asyncio.run(fetch())
        assert [type(each) for each in raised.value.exceptions] == [asyncio.CancelledError, ValueError]
    assert bodies == ["fetch"]
