"""The service. It talks to whatever OPENAI_BASE_URL names, and knows nothing of AgentTape."""

import os
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import BackgroundTasks, FastAPI
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import BaseModel

POLICIES = ["A broken item is refunded in full.", "A damaged order is refunded on request."]


class Question(BaseModel):
    text: str


@tool
def refund(order_id: int) -> str:
    """Pay an order's money back."""
    with Path(os.environ.get("LEDGER", "ledger.txt")).open("a") as ledger:
        ledger.write(f"{order_id}\n")
    return f"Refunded order {order_id}."


def build_index() -> InMemoryVectorStore:
    embeddings = OpenAIEmbeddings(
        model="text-embedding-3-small", dimensions=8, check_embedding_ctx_length=False
    )
    return InMemoryVectorStore.from_texts(POLICIES, embeddings)


def answer(index: InMemoryVectorStore, question: str) -> str:
    (policy,) = index.similarity_search(question, k=1)
    instructions = f"You are a shop's support agent. The policy: {policy.page_content}"
    agent = create_agent(ChatOpenAI(model="gpt-4o-mini"), [refund], system_prompt=instructions)
    result = agent.invoke({"messages": [("user", question)]})
    return str(result["messages"][-1].text)


def create_app(index: InMemoryVectorStore | None = None) -> FastAPI:
    """Without an `index`, the app builds one as it starts."""
    tickets: dict[str, str | None] = {}

    @asynccontextmanager
    async def lifespan(app: FastAPI):
        app.state.index = index or build_index()
        yield

    app = FastAPI(lifespan=lifespan)

    @app.post("/ask")
    def ask(question: Question) -> dict:
        return {"answer": answer(app.state.index, question.text)}

    @app.post("/tickets", status_code=202)
    def open_ticket(question: Question, background: BackgroundTasks) -> dict:
        def work() -> None:
            tickets[ticket] = answer(app.state.index, question.text)

        ticket = uuid.uuid4().hex
        tickets[ticket] = None
        background.add_task(work)
        return {"ticket": ticket}

    @app.get("/tickets/{ticket}")
    def read_ticket(ticket: str) -> dict:
        return {"answer": tickets[ticket]}

    return app


app = create_app()
