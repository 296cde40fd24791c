"""A program that forbids blocking calls in its event loop, as `langgraph dev` does, cannot tell that it is taped."""

import asyncio
import os

import pytest

import agenttape

blockbuster = pytest.importorskip("blockbuster")


@agenttape.tool
async def double(number):
    return number * 2


def test_the_tapes_own_files_do_not_count_as_blocking(tmp_path):
    async def run(mode):
        async with agenttape.use_cassette(tmp_path / "run.yaml", mode=mode):
            results = [await double(1), await double(2)]
            with pytest.raises(blockbuster.BlockingError):
                os.listdir(tmp_path)
        return results

    with blockbuster.blockbuster_ctx():
        assert asyncio.run(run("record")) == asyncio.run(run("replay")) == [2, 4]


def test_a_mismatch_is_still_a_mismatch(tmp_path):
    with agenttape.use_cassette(tmp_path / "run.yaml", mode="record"):
        asyncio.run(double(1))
    with blockbuster.blockbuster_ctx(), pytest.raises(agenttape.MismatchError):
        with agenttape.use_cassette(tmp_path / "run.yaml"):
            with pytest.raises(agenttape.MismatchError, match="recorded 1"):
                asyncio.run(double(2))
