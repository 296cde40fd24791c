"""LlamaIndex."""

import dataclasses

from llama_index.core import StorageContext, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ThinkingBlock, ToolCallBlock
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CustomLLM,
    LLMMetadata,
    TextBlock,
)
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import FunctionTool, QueryEngineTool
from llama_index.core.vector_stores.types import BasePydanticVectorStore, VectorStoreQueryResult
from llama_index.core.workflow import Context
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI, OpenAIResponses
from pydantic import BaseModel

from tests.compat.world import KEY, bodies, outcome
from tests.support.server import Calls, Status

# A connection that is kept alive must not outlive a program's event loop.
CLIENT = {"api_key": KEY, "max_retries": 0, "default_headers": {"connection": "close"}}
QUESTION = [ChatMessage(content="Where is order 17?")]
LOOKUP = Calls(("lookup", {"order_id": 17}))
ANSWER = "@home it left our store early on Monday."
FULL = {
    "content": "Two words.",
    "reasoning": "Think first.",
    "tool_calls": [{"id": "call_1", "name": "lookup", "arguments": {"order_id": 17}}],
    "usage": {"input_tokens": 11, "output_tokens": 7},
    "finish_reason": "length",
}


class Raw(BaseModel):
    text: str
    usage: dict | None = None


class Parrot(CustomLLM):
    """Its responses are not OpenAI's, so a cassette keeps them as templates."""

    temperature: float = 0.2
    accent: str = "plain"

    @property
    def metadata(self):
        return LLMMetadata(model_name="parrot")

    def complete(self, prompt, formatted=False, **kwargs):
        bodies.append(prompt)
        raw = Raw(text=ANSWER, usage={"prompt_tokens": 5, "completion_tokens": 7})
        extras = {"tail": ANSWER[6:], "head": ANSWER[:18], "@odd": {1: (2,)}, "handle": "@parrot"}
        return CompletionResponse(text=ANSWER, raw=raw, additional_kwargs=extras)

    def stream_complete(self, prompt, formatted=False, **kwargs):
        bodies.append(prompt)
        for end in (14, 28, 42):
            delta = ANSWER[end - 14 : end]
            yield CompletionResponse(text=ANSWER[:end], delta=delta, raw={"all": ANSWER, "piece": delta})

    def chat(self, messages, **kwargs):
        bodies.append(messages)
        raw = {"spelt": '{"order_id":17}', "input": {"order_id": 17}, "stop_reason": "max_tokens"}
        return ChatResponse(message=_message("Think first.", "Looking.", {"order_id": 17}), raw=raw)

    def stream_chat(self, messages, **kwargs):
        bodies.append(messages)
        for thought, piece in (("Think", "Think"), ("Think first.", " first.")):
            yield ChatResponse(
                message=_message(thought), delta="", additional_kwargs={"thinking_delta": piece}
            )
        for text, piece in (("Look", "Look"), ("Looking.", "ing.")):
            yield ChatResponse(message=_message("Think first.", text), delta=piece)
        for arguments, piece in (({}, '{"order_id"'), ({"order_id": 17}, ":17}")):
            raw = {"delta": {"partial_json": piece}, "final": {"order_id": 17}}
            yield ChatResponse(message=_message("Think first.", "Looking.", arguments), delta="", raw=raw)


def _message(thought, text=None, arguments=None):
    blocks = [ThinkingBlock(content=thought)]
    if text:
        blocks.append(TextBlock(text=text))
    if arguments is not None:
        blocks.append(ToolCallBlock(tool_call_id="call_1", tool_name="lookup", tool_kwargs=arguments))
    return ChatMessage(role="assistant", blocks=blocks)


class Echo(Parrot):
    """Its responses equal the usual templates, so a cassette keeps next to nothing beside the text."""

    def complete(self, prompt, formatted=False, **kwargs):
        bodies.append(prompt)
        return CompletionResponse(text="Two words.")

    def stream_complete(self, prompt, formatted=False, **kwargs):
        bodies.append(prompt)
        yield CompletionResponse(text="Two", delta="Two")
        yield CompletionResponse(text="Two words.", delta=" words.")

    chat, stream_chat = CustomLLM.chat, CustomLLM.stream_chat


def lookup(order_id: int) -> dict:
    """Find an order."""
    bodies.append(order_id)
    return {"order": order_id, "status": "shipped"}


def _openai(world, cls=OpenAI):
    return cls(model="gpt-4o-mini", api_base=world.provider.url, **CLIENT)


def _copies(chunks):
    # Some LLMs go on changing a chunk after they have yielded it.
    return [chunk.model_copy(deep=True) for chunk in chunks]


def _four_ways(llm):
    return [
        llm.chat(QUESTION),
        _copies(llm.stream_chat(QUESTION)),
        llm.complete("Go."),
        _copies(llm.stream_complete("Go.")),
    ]


def run_chat(world):
    world.provider.replies(LOOKUP, LOOKUP, "It shipped.", "On Monday.", Status(400, "Too long."))
    llm = _openai(world)
    return [*_four_ways(llm), outcome(llm.chat, QUESTION)]


async def run_responses(world):
    world.provider.replies(LOOKUP, "It shipped.")
    llm = _openai(world, OpenAIResponses)
    first = await llm.achat(QUESTION)
    return [first, [chunk.model_copy(deep=True) async for chunk in await llm.astream_chat(QUESTION)]]


def run_templates(world):
    return [_four_ways(Parrot(temperature=0.7, accent="pirate")), _four_ways(Echo())]


def run_no_native(world):
    world.typed += [{"response": FULL}] * 6
    llm = _openai(world)
    return [*_four_ways(Parrot()), llm.chat(QUESTION), _copies(llm.stream_chat(QUESTION))[-1]]


@dataclasses.dataclass
class Counts:
    usage: dict


class Searcher(Parrot):
    """It streams two texts at once, and then the arguments of a tool that its provider runs."""

    def complete(self, prompt, formatted=False, **kwargs):
        bodies.append(prompt)
        return CompletionResponse(text="Counted.", raw=Counts(dict(zip(prompt.split(), (5, 7), strict=True))))

    def stream_chat(self, messages, **kwargs):
        bodies.append(messages)
        for thought, text, pieces in (
            ("Hm", "Look", ("Hm", "Look")),
            ("Hm, yes.", "Looking.", (", yes.", "ing.")),
        ):
            extras = {"thinking_delta": pieces[0]}
            yield ChatResponse(message=_message(thought, text), delta=pieces[1], additional_kwargs=extras)
        for piece in ('{"query"', ': "shop"}'):
            raw = {"delta": {"partial_json": piece}}
            yield ChatResponse(message=_message("Hm, yes.", "Looking."), delta="", raw=raw)


def run_templates_of_rare_parts(world):
    names = [
        "input_tokens output_tokens",
        "prompt_token_count candidates_token_count",
        "inputTokens outputTokens",
    ]
    return [[Searcher().complete(prompt) for prompt in names], _copies(Searcher().stream_chat(QUESTION))]


def run_no_native_cuts(world):
    responses = [{"content": "Two words.", "chunks": [2, 8], "usage": {"input_tokens": 3}}, {}]
    world.typed += [{"response": response} for response in responses]
    return [_copies(Parrot().stream_chat(QUESTION)) for _ in responses]


async def run_agent_and_context(world):
    async def remember(ctx: Context, item: str) -> str:
        """Put an item into the basket."""
        bodies.append(item)
        await ctx.store.set("basket", [item])
        return "Added."

    world.provider.replies(LOOKUP, Calls(("remember", {"item": "pen"})), "Done.")
    agent = FunctionAgent(llm=_openai(world), tools=[lookup, remember], system_prompt="Be brief.")
    context = Context(agent)
    result = await agent.run("Go.", ctx=context)
    return [
        result.response,
        [call.tool_output for call in result.tool_calls],
        await context.store.get("basket"),
    ]


def run_function_tool(world):
    def fail(reason: str):
        """Fail."""
        bodies.append(reason)
        raise ValueError(reason)

    found = FunctionTool.from_defaults(lookup).call(order_id=17)
    return [found, outcome(FunctionTool.from_defaults(fail).call, reason="Closed.")]


class Letters(BaseEmbedding):
    def _get_text_embedding(self, text):
        bodies.append(text)
        return [text.count("e") + 0.5, len(text) / 8]

    def _get_query_embedding(self, query):
        bodies.append(query)
        return [1.5, 0.25]

    async def _aget_query_embedding(self, query):
        return self._get_query_embedding(query)


def _nodes():
    return [TextNode(id_="refunds", text="Refunds take five days."), TextNode(id_="tea", text="Tea.")]


def run_embeddings(world):
    world.site.say(vectors=[[0.5, -0.25], [1.0, 0.125]])
    world.site.say(vectors=[[0.75, 0.0]])
    model = OpenAIEmbedding(model="text-embedding-3-small", api_base=world.site.url, dimensions=2, **CLIENT)
    return [model.get_text_embedding_batch(["one", "two"]), model.get_query_embedding("three")]


def run_in_memory_index(world):
    world.provider.replies("Five days.", "Five days.")
    index, llm = VectorStoreIndex(_nodes(), embed_model=Letters()), _openai(world)
    answer = index.as_query_engine(llm=llm).query("How long?")
    return [answer, list(index.as_query_engine(llm=llm, streaming=True).query("Sure?").response_gen)]


async def run_query_engine_tool(world):
    world.provider.replies(Calls(("policy", {"input": "How long?"})), "Five days.", "It takes five days.")
    llm = _openai(world)
    engine = VectorStoreIndex(_nodes(), embed_model=Letters()).as_query_engine(llm=llm)
    tool = QueryEngineTool.from_defaults(engine, name="policy", description="Ask the policy.")
    result = await FunctionAgent(llm=llm, tools=[tool], streaming=False).run("Go.")
    return [result.response, [call.tool_output for call in result.tool_calls]]


class WebSearch(BaseRetriever):
    def _retrieve(self, query_bundle):
        bodies.append(query_bundle.query_str)
        node = TextNode(id_="web", text="At once.", metadata={"url": "a"}, excluded_llm_metadata_keys=["url"])
        return [NodeWithScore(node=node, score=0.5), NodeWithScore(node=_nodes()[0])]


class Reranker(BaseNodePostprocessor):
    top_n: int = 1

    def _postprocess_nodes(self, nodes, query_bundle=None):
        bodies.append("rerank")
        return [NodeWithScore(node=nodes[-1].node, score=0.875)]


def run_retriever_and_reranker(world):
    found = WebSearch().retrieve("How long?")
    return [found, Reranker().postprocess_nodes(found, query_str="How long?")]


class FarStore(BasePydanticVectorStore):
    stores_text: bool = True

    @property
    def client(self):
        return None

    def add(self, nodes, **kwargs):
        bodies.append("add")
        return [node.node_id for node in nodes]

    def delete(self, ref_doc_id, **kwargs):
        bodies.append("delete")

    def query(self, query, **kwargs):
        bodies.append("query")
        return VectorStoreQueryResult(_nodes()[:1], [0.75], ["refunds"])


def run_remote_store(world):
    store = FarStore()
    storage = StorageContext.from_defaults(vector_store=store)
    index = VectorStoreIndex(_nodes(), storage_context=storage, embed_model=Letters())
    return [index.as_retriever(similarity_top_k=1).retrieve("How long?"), store.delete("tea")]
