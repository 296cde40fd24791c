"""What format 2 added under LangChain: a model's other fields, a tool's effects on its run, and stores."""

from langchain.agents import AgentState, create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.callbacks import dispatch_custom_event
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI
from langgraph.func import entrypoint
from langgraph.store.memory import InMemoryStore

from agenttape.adapter import untaped
from tests.compat.programs.langchain_runs import CLIENT, Parrot, lookup
from tests.compat.world import bodies
from tests.support.server import Calls


class Basket(AgentState):
    items: list


def run_settings(world):
    model = Parrot(accent=", ".join(["a little Scottish"] * 8))
    return [model.invoke(text).content for text in ("How much?", "And now?")]


def run_rejected_arguments(world):
    world.provider.replies(Calls(("lookup", {"order_id": "mine"})), "Which order?")
    model = ChatOpenAI(model="gpt-test", base_url=world.provider.url, **CLIENT)
    forgiving = lookup.model_copy(update={"handle_validation_error": "Give a number."})
    reply = model.invoke("Where is it?")
    return model.invoke(["Where is it?", reply, forgiving.invoke(reply.tool_calls[0])]).content


def run_effects(world):
    index = InMemoryVectorStore(DeterministicFakeEmbedding(size=2))

    @tool
    def buy(count: int, runtime: ToolRuntime) -> str:
        """Buy tea."""
        bodies.append(count)
        runtime.stream_writer({"progress": 50})
        runtime.stream_writer(object())
        dispatch_custom_event("bought", {"count": count})
        runtime.store.put(("orders",), "last", {"count": count})
        runtime.state["items"].append("tea")
        index.add_texts(["Bought tea."], ids=["1"])
        return "Bought."

    world.provider.replies(Calls(("buy", {"count": "many"})), Calls(("buy", {"count": 2})), "Done.")
    model, store = ChatOpenAI(model="gpt-test", base_url=world.provider.url, **CLIENT), InMemoryStore()
    agent = create_agent(model, [buy], state_schema=Basket, store=store)
    parts = list(agent.stream({"messages": "Buy tea.", "items": []}, stream_mode=["custom", "values"]))
    progress = [part for mode, part in parts if mode == "custom" and isinstance(part, dict)]
    state = parts[-1][1]
    return [progress, state["items"], state["messages"][-1].content, store.get(("orders",), "last").value]


class Archive(InMemoryVectorStore):
    """As a program's own subclass, it counts as a store outside the process."""

    def delete(self, ids=None, **kwargs):
        bodies.append("delete")
        return super().delete(ids)


def run_outside_store(world):
    archive = Archive(DeterministicFakeEmbedding(size=2))
    ids = archive.add_texts(["Tea.", "Coffee."], ids=["1", "2"])
    return [ids, archive.delete(["2"]), archive.similarity_search("Tea.", k=2)]


def run_starting_state(world):
    store = InMemoryStore()
    if world.mode == "record":
        with untaped():
            store.put(("orders",), "last", {"id": 17})

    @entrypoint(store=store)
    def check(key):
        return lookup.invoke({"order_id": store.get(("orders",), key).value["id"]})

    return check.invoke("last")


run_starting_state.inputs = {"key": "last"}
