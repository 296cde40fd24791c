"""The service that benchmarks/recorder.py puts under load. Every call carries the mark of its request."""

import asyncio
import os

from fastapi import BackgroundTasks, FastAPI, Request
from fastapi.responses import PlainTextResponse, StreamingResponse
from openai import AsyncOpenAI, OpenAI

import agenttape
from agenttape import adapter

recorder = agenttape.Recorder(os.environ["RECORDER_FOLDER"], keep="all", sample=1 / 3, max_files=None)
app = FastAPI()
app.add_middleware(agenttape.RecorderMiddleware, recorder=recorder)
client, async_client = OpenAI(max_retries=0, timeout=300), AsyncOpenAI(max_retries=0, timeout=300)


@app.exception_handler(Exception)
async def explain(request: Request, error: Exception) -> PlainTextResponse:
    return PlainTextResponse(f"{error!r} from {error.__cause__!r}", 500)


@agenttape.tool
def look_up(mark: str) -> str:
    return f"order of {mark}"


def question(mark: str) -> dict:
    return {"model": "m", "messages": [{"role": "user", "content": look_up(mark)}]}


async def answer(mark: str) -> str:
    return (await async_client.chat.completions.create(**question(mark))).choices[0].message.content


@app.post("/awaited")
async def awaited(body: dict) -> str:
    return await answer(body["mark"])


@app.post("/threaded")
def threaded(body: dict) -> str:
    return client.chat.completions.create(**question(body["mark"])).choices[0].message.content


@app.post("/streamed")
async def streamed(body: dict) -> StreamingResponse:
    async def pieces():
        async for chunk in await async_client.chat.completions.create(**question(body["mark"]), stream=True):
            yield (chunk.choices and chunk.choices[0].delta.content) or ""

    return StreamingResponse(pieces())


@app.post("/background")
async def background(body: dict, tasks: BackgroundTasks) -> str:
    tasks.add_task(answer, body["mark"])
    return "queued"


@app.post("/failing")
async def failing(body: dict) -> str:
    raise RuntimeError(await answer(body["mark"]))


@app.post("/hanging")
async def hanging(body: dict) -> StreamingResponse:
    """Says which worker it is on, and never ends if it is being recorded."""

    async def lines():
        await answer(body["mark"])
        yield f"{os.getpid() if adapter.is_taping() else 0}\n"
        if adapter.is_taping():
            await asyncio.sleep(600)

    return StreamingResponse(lines())


@app.get("/memory")
async def memory() -> list[float]:
    """The worker's id and its resident megabytes. This needs Linux."""
    with open("/proc/self/statm") as file:
        return [os.getpid(), int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20]
