"""A support agent behind FastAPI, with a Recorder. It talks to whatever OPENAI_BASE_URL names."""

import json
from pathlib import Path

from fastapi import FastAPI
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

import agenttape

DEPLOYED = 'You are a shop\'s support agent. Answer in JSON, as {"text": ...}.'
FIXED = f"{DEPLOYED} Do so even when you have bad news."

ORDERS = {17: "cancelled"}
"""It stands for the shop's database."""


class Message(BaseModel):
    customer: str
    text: str


@tool
def order_status(order_id: int) -> str:
    """Look up an order."""
    return ORDERS[order_id]


def create_app(incidents: Path | None = None, instructions: str = DEPLOYED) -> FastAPI:
    """The conversations are kept in memory here. Any other checkpointer is recorded in the same way."""
    app = FastAPI()
    if incidents:
        app.state.recorder = agenttape.Recorder(incidents, redact=["email"])
        app.add_middleware(agenttape.RecorderMiddleware, recorder=app.state.recorder)
    model = ChatOpenAI(model="gpt-4o-mini")
    agent = create_agent(model, [order_status], system_prompt=instructions, checkpointer=InMemorySaver())

    @app.post("/chat")
    def chat(message: Message) -> str:
        thread = {"configurable": {"thread_id": message.customer}}
        reply = agent.invoke({"messages": [("user", message.text)]}, thread)["messages"][-1]
        return json.loads(reply.text)["text"]

    return app
