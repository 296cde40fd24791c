"""LangChain and LangGraph."""

from typing import Annotated

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_classic.retrievers import MultiQueryRetriever
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import InjectedToolCallId, ToolException, tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import AzureChatOpenAI, ChatOpenAI, OpenAI, OpenAIEmbeddings
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from tests.compat.world import KEY, bodies, outcome
from tests.support.server import Calls, Status

# The integrations share a connection pool, which must not outlive a program's event loop.
CLIENT = {"api_key": KEY, "max_retries": 0, "default_headers": {"Connection": "close"}}
QUESTION = "Where is order 17?"
LOOKUP = Calls(("lookup", {"order_id": 17}), text="Looking.")
FULL = {
    "content": "Two words.",
    "reasoning": "Think first.",
    "tool_calls": [{"id": "call_1", "name": "lookup", "arguments": {"order_id": 17}}],
    "usage": {"input_tokens": 11, "output_tokens": 7},
}

# The names under which format 1 refers to a usual message, and to a usual chunk.
WHOLE_SHAPES = {
    "plain": ["whole", "counted"],
    "openai": ["whole", "response", "detailed", "old_whole", "old_whole_call"],
    "anthropic": ["whole", "detailed"],
}
CHUNK_SHAPES = {
    "plain": ["empty reasoning text call piece finish usage"],
    "openai": [
        "empty reasoning text call piece finish usage detailed_usage",
        "block block_call block_piece completed",
        "old_empty old_text old_call old_piece old_finish",
    ],
    "anthropic": ["start empty reasoning thinking text block call piece finish"],
}


class Order(BaseModel):
    order_id: int


class Parrot(BaseChatModel):
    model: str = "parrot"
    temperature: float = 0.0
    accent: str = "plain"

    @property
    def _llm_type(self):
        return "parrot"

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        bodies.append("generate")
        message = AIMessage("$5, please.", response_metadata={"accent": self.accent})
        return ChatResult(generations=[ChatGeneration(message=message)], llm_output={"cost": 0.5})

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        bodies.append("stream")
        for piece in ("$5,", " please."):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))


class Chunks(BaseCallbackHandler):
    """Keeps each chunk's `generation_info`, which only a callback sees."""

    def __init__(self):
        self.infos = []

    def on_llm_new_token(self, token, *, chunk=None, **kwargs):
        self.infos.append(chunk.generation_info)


@tool
def lookup(order_id: int) -> dict:
    """Find an order."""
    bodies.append(order_id)
    return {"order": order_id, "status": "shipped"}


def _openai(server, **fields):
    return ChatOpenAI(model="gpt-test", base_url=server.url, stream_usage=True, **CLIENT, **fields)


def _anthropic(server):
    return ChatAnthropic(model="claude-test", base_url=server.root, max_tokens=50, **CLIENT)


def _whole(model):
    result = model.generate([[HumanMessage(QUESTION)]])
    generation = result.generations[0][0]
    return [generation.message, generation.generation_info, result.llm_output]


def _streamed(model):
    chunks = Chunks()
    return [list(model.stream(QUESTION, {"callbacks": [chunks]})), chunks.infos]


def _conversation(world, model):
    world.provider.replies(LOOKUP, "It shipped.", LOOKUP, "It shipped.")
    model, question = model.bind_tools([lookup]), HumanMessage(QUESTION)
    first = model.invoke([question])
    result = lookup.invoke(first.tool_calls[0])
    chunks = list(model.stream([question, first, result]))
    return [first, result, chunks, list(model.stream([question])), model.invoke("And now?")]


def run_chat(world):
    return _conversation(world, _openai(world.provider))


def run_responses(world):
    return _conversation(world, _openai(world.provider, use_responses_api=True))


def run_anthropic(world):
    return _conversation(world, _anthropic(world.provider))


def run_usual_replies(world):
    seen = []
    for model in (_openai(world.site), _openai(world.site, use_responses_api=True), _anthropic(world.site)):
        world.site.say(**FULL)
        world.site.say(**FULL)
        seen += [_whole(model), _streamed(model)]
    return seen


def run_every_shape(world):
    seen = {}
    for style, names in WHOLE_SHAPES.items():
        for name in names:
            native = {"langchain": {"style": style, "id": "msg_1", "message": name}}
            world.typed.append({"response": {**FULL, "native": native}})
            seen[f"{style}: {name}"] = _whole(Parrot())
    for style, streams in CHUNK_SHAPES.items():
        for names in streams:
            native = {"langchain": {"style": style, "id": "msg_1", "stream": names.split()}}
            world.typed.append({"response": {**FULL, "native": native}})
            seen[f"{style}: {names}"] = _streamed(Parrot())
    return seen


def run_no_native(world):
    seen = []
    for model in (Parrot(), _openai(world.provider), _anthropic(world.provider)):
        world.typed += [{"response": FULL}, {"response": FULL}]
        seen += [_whole(model), _streamed(model)]
    for reason in ("stop", "length", "content_filter"):
        world.typed.append({"response": {"content": "Cut.", "finish_reason": reason}})
        seen.append(_whole(_anthropic(world.provider)))
    return seen


def run_fields_that_are_set(world):
    fields = {"temperature": 0.3, "seed": 7, "max_tokens": 20, "reasoning_effort": "low", "stop": ["END"]}
    own = Parrot(temperature=0.7, accent="pirate")
    return [
        _openai(world.provider, extra_body={"top_k": 3}, **fields).invoke(QUESTION),
        _whole(own),
        _streamed(own),
    ]


def run_azure_chat(world):
    model = AzureChatOpenAI(
        azure_endpoint=world.provider.root, azure_deployment="shop", api_version="2024-10-21", **CLIENT
    )
    return [model.invoke(QUESTION), list(model.stream(QUESTION))]


def run_text_model(world):
    world.provider.replies("It shipped.", "On Monday.")
    model = OpenAI(model="text-test", base_url=world.provider.url, **CLIENT)
    return [model.invoke(QUESTION), list(model.stream(QUESTION))]


def run_structured_output_and_error(world):
    world.provider.replies('{"order_id": 17}', Status(429, "Slow down."))
    model = _openai(world.provider)
    return [model.with_structured_output(Order).invoke(QUESTION), outcome(model.invoke, QUESTION)]


async def run_async_agent(world):
    world.provider.replies(LOOKUP, "It shipped.", "On Monday.")
    model = _openai(world.provider)
    state = await create_agent(model, [lookup], system_prompt="Be brief.").ainvoke({"messages": [QUESTION]})
    return [state, [chunk async for chunk in model.astream("When?")]]


def run_tool_results(world):
    @tool(response_format="content_and_artifact")
    def chart(title: str):
        """Draw a chart."""
        bodies.append(title)
        return "Drawn.", {"points": (1, 2)}

    @tool
    def refuse(reason: str):
        """Fail."""
        bodies.append(reason)
        raise ToolException(reason)

    def call(name, **arguments):
        return {"type": "tool_call", "id": "call_1", "name": name, "args": arguments}

    seen = [lookup.invoke({"order_id": 17}), chart.invoke(call("chart", title="Sales"))]
    seen.append(outcome(refuse.invoke, {"reason": "Closed."}))
    refuse.handle_tool_error = True
    return [*seen, refuse.invoke(call("refuse", reason="Closed."))]


def run_command_and_interrupt(world):
    @tool
    def note(text: str, call_id: Annotated[str, InjectedToolCallId]):
        """Take a note."""
        bodies.append(text)
        return Command(update={"messages": [ToolMessage("Noted.", tool_call_id=call_id)]})

    @tool
    def refund(order_id: int):
        """Refund an order."""
        bodies.append(order_id)
        return f"Refund: {interrupt({'approve': order_id})}"

    world.provider.replies(Calls(("note", {"text": "Angry."})), Calls(("refund", {"order_id": 17})), "Done.")
    agent = create_agent(_openai(world.provider), [note, refund], checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    paused = agent.invoke({"messages": [QUESTION]}, config)
    return [[each.value for each in paused["__interrupt__"]], agent.invoke(Command(resume="yes"), config)]


class Search(BaseRetriever):
    k: int = 2

    def _get_relevant_documents(self, query, *, run_manager):
        bodies.append(query)
        return [Document(f"About {query}", id="doc-1", metadata={"page": 3, "tags": ("a",)})]


class Letters(Embeddings):
    def embed_documents(self, texts):
        bodies.append(texts)
        return [[text.count("e") + 0.5, len(text) / 8] for text in texts]

    def embed_query(self, text):
        bodies.append(text)
        return [1.5, 0.25]


def run_retrievers(world):
    store = InMemoryVectorStore(Letters())
    store.add_texts(["Refunds take five days.", "Tea."], ids=["refunds", "tea"])
    return [Search().invoke("refunds"), store.as_retriever(search_kwargs={"k": 1}).invoke("How long?")]


def run_multi_query_retriever(world):
    world.provider.replies("refunds\nreturns")
    return MultiQueryRetriever.from_llm(Search(), _openai(world.provider)).invoke("Money back?")


def run_embeddings(world):
    world.site.say(vectors=[[0.5, -0.25], [1.0, 0.125]])
    world.site.say(vectors=[[0.75, 0.0]])
    model = OpenAIEmbeddings(
        base_url=world.site.url, check_embedding_ctx_length=False, dimensions=2, **CLIENT
    )
    return [model.embed_documents(["one", "two"]), model.embed_query("three")]
