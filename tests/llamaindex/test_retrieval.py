"""Embeddings, indexes, query and chat engines, remote stores and rerankers."""

import io
import shutil

import numpy
import pytest
from llama_index.core import Document, Settings, SimpleDirectoryReader, StorageContext, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.callbacks import CBEventType, EventPayload
from llama_index.core.embeddings import MockEmbedding, MultiModalEmbedding
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.sparse_embeddings.mock_sparse_embedding import MockSparseEmbedding
from llama_index.core.tools import QueryEngineTool
from llama_index.core.vector_stores.types import BasePydanticVectorStore, VectorStoreQueryResult

import agenttape
from tests.llamaindex.support import ask_agent, chat_model, edit, embedder, run, twice
from tests.support.server import Calls

TEXTS = ["Refunds take five days.", "Shipping is free over fifty euros.", "The shop opens at nine."]
QUESTION = "How many days do refunds take?"
ran = []


@pytest.fixture(autouse=True)
def _models(settings, provider):
    ran.clear()
    settings.llm, settings.embed_model = chat_model(), embedder()


def make_index(**arguments):
    return VectorStoreIndex.from_documents([Document(text=text) for text in TEXTS], **arguments)


def found(nodes):
    return [(each.text, each.score, each.metadata) for each in nodes]


def test_query_and_chat_engines_search_in_memory_for_real(path, provider, witness):
    provider.respond(lambda request: "They take five days.")

    async def scenario():
        index = make_index()
        engine, streamer = index.as_query_engine(), index.as_query_engine(streaming=True)
        answers = [engine.query(QUESTION), await engine.aquery(QUESTION)]
        assert all(index.docstore.document_exists(each.node_id) for each in answers[0].source_nodes)
        pieces = list(streamer.query(QUESTION).response_gen)
        pieces += [piece async for piece in (await streamer.aquery(QUESTION)).async_response_gen()]
        chat = index.as_chat_engine(chat_mode="condense_plus_context")
        said = [chat.chat(QUESTION).response, (await chat.achat("And then?")).response]
        seen = witness.take()
        said += chat.stream_chat("Sure?").response_gen
        said += [piece async for piece in (await chat.astream_chat("Really?")).async_response_gen()]
        log, tokens = witness.take()  # These two streams are read in the background, in no fixed order.
        return (
            [found(each.source_nodes) for each in answers],
            pieces,
            said,
            chat.chat_history,
            sorted(log),
            tokens,
            seen,
        )

    sources, pieces, *_, (_, tokens) = twice(path, provider, scenario)
    assert (sources[0][0][0], "".join(pieces)) == (TEXTS[0], "They take five days." * 2)
    assert all(tokens)
    assert {event.kind for event in agenttape.load(path).events} == {"embedding", "llm"}


def test_embeddings_are_looked_up_per_text(path, provider):
    with agenttape.use_cassette(path, mode="record"):
        vectors = embedder(dimensions=8).get_text_embedding_batch(TEXTS)
    with agenttape.use_cassette(path):
        model = embedder(dimensions=8, embed_batch_size=2)
        assert model.get_text_embedding_batch(TEXTS[::-1]) == vectors[::-1]
        assert model.get_query_embedding(TEXTS[0]) == vectors[0]
    with pytest.raises(agenttape.MismatchError, match="dimensions"), agenttape.use_cassette(path):
        embedder(dimensions=9).get_text_embedding(TEXTS[0])
    assert provider.hits == 1


def test_questions_passages_images_and_sparse_vectors_are_kept_apart(path):
    class Pictures(MockEmbedding, MultiModalEmbedding):
        async def _aget_image_embedding(self, img_file_path):
            raise NotImplementedError

        def _get_query_embedding(self, query):
            ran.append(query)
            return [0.1, 0.2]

        def _get_image_embedding(self, img_file_path):
            ran.append(img_file_path.read())
            return list(numpy.array([0.25, len(ran[-1])], "float32"))

    class Sparse(MockSparseEmbedding):
        def _get_text_embedding(self, text):
            ran.append(text)
            return {7: 0.1, 250_000: 2.0}

    def scenario():
        model, images = Pictures(embed_dim=2), [io.BytesIO(b"a"), io.BytesIO(b"bb")]
        vectors = [model.get_query_embedding("x"), model.get_text_embedding("x")]
        return vectors, model.get_image_embedding_batch(images), Sparse().get_text_embedding("x")

    vectors, images, sparse = twice(path, None, scenario)
    assert (vectors[0] != vectors[1], images, sparse) == (
        True,
        [[0.25, 1], [0.25, 2]],
        {7: 0.1, 250_000: 2.0},
    )
    assert ran == ["x", b"a", b"bb", "x"]


class FarStore(BasePydanticVectorStore):
    stores_text: bool = True
    nodes: list = []

    @property
    def client(self):
        return None

    def add(self, nodes, **kwargs):
        ran.append("add")
        self.nodes += nodes
        return [node.node_id for node in nodes]

    def delete(self, ref_doc_id, **kwargs):
        ran.append("delete")

    def query(self, query, **kwargs):
        ran.append("query")
        best = self.nodes[: query.similarity_top_k]
        nodes = [node.model_copy(update={"embedding": None}) for node in best] if self.stores_text else None
        return VectorStoreQueryResult(nodes, [0.75] * len(best), [node.node_id for node in best])


@pytest.mark.parametrize("stores_text", [True, False])
def test_a_remote_store_is_neither_read_nor_written(path, provider, witness, stores_text):
    async def scenario(top_k=2):
        store, documents = FarStore(stores_text=stores_text), [Document(text=text) for text in TEXTS]
        index = VectorStoreIndex.from_documents(documents, StorageContext.from_defaults(vector_store=store))
        retriever = index.as_retriever(similarity_top_k=top_k)
        nodes = [*retriever.retrieve(QUESTION), *await retriever.aretrieve(QUESTION)]
        assert nodes[0].node.ref_doc_id == documents[0].doc_id
        store.delete(documents[0].doc_id)
        return found(nodes), witness.take()

    assert [text for text, *_ in twice(path, provider, scenario)[0]] == TEXTS[:2] * 2
    with pytest.raises(agenttape.MismatchError, match="similarity_top_k"), agenttape.use_cassette(path):
        run(scenario, 3)
    assert ran == ["add", "query", "query", "delete"]


class WebSearch(BaseRetriever):
    def _retrieve(self, query_bundle):
        ran.append(query_bundle.query_str)
        node = TextNode(
            text="Refunds are instant.", metadata={"url": "a"}, excluded_llm_metadata_keys=["url"]
        )
        return [NodeWithScore(node=node, score=0.5)]


class Both(BaseRetriever):
    def __init__(self, *retrievers):
        super().__init__()
        self.retrievers = list(retrievers)

    def _retrieve(self, query_bundle):
        return [node for each in self.retrievers for node in each.retrieve(query_bundle)]


def test_a_retriever_of_ones_own_is_served_and_one_made_of_others_runs(path, provider, witness):
    def scenario():
        nodes = Both(WebSearch(), make_index().as_retriever(similarity_top_k=1)).retrieve(QUESTION)
        return nodes[0], found(nodes), witness.take()

    twice(path, provider, scenario)
    assert [event.name for event in agenttape.load(path).events if event.kind == "retrieval"] == ["WebSearch"]
    edit(path, "are instant", "never come")
    with agenttape.use_cassette(path):
        assert [text for text, *_ in scenario()[1]] == ["Refunds never come.", TEXTS[0]]
    assert ran == [QUESTION]


class Reranker(BaseNodePostprocessor):
    model: str = "far-away"
    top_n: int = 2

    def _postprocess_nodes(self, nodes, query_bundle=None):
        ran.append(len(nodes))
        payload = {EventPayload.NODES: nodes}
        with self.callback_manager.event(CBEventType.RERANKING, payload=payload) as event:
            best = [NodeWithScore(node=each.node, score=0.9 - n / 10) for n, each in enumerate(nodes[::-1])]
            best[0].node.metadata["first"] = True
            event.on_end(payload={EventPayload.NODES: best})
        return best[: self.top_n]


def test_a_reranker_is_served_with_this_runs_nodes(path, provider, witness):
    async def scenario():
        index = make_index()
        steps = [Reranker(), SimilarityPostprocessor(similarity_cutoff=0.85)]
        engine = index.as_query_engine(similarity_top_k=3, node_postprocessors=steps)
        nodes = [*engine.query(QUESTION).source_nodes, *(await engine.aquery(QUESTION)).source_nodes]
        assert all(index.docstore.document_exists(each.node_id) for each in nodes)
        return found(nodes), witness.take()

    nodes, (log, _) = twice(path, provider, scenario)
    assert [(score, metadata) for _, score, metadata in nodes] == [(0.9, {"first": True})] * 2
    assert (ran, log.count("callback start reranking")) == ([3, 3], 2)
    path.write_text(path.read_text().replace("index: 2", "index: 9"))
    with pytest.raises(agenttape.CassetteError, match="index 9, but only 3"), agenttape.use_cassette(path):
        run(scenario)


def test_all_that_a_postprocessor_does_to_a_node_comes_back_and_its_threshold_is_compared(path):
    class Hider(BaseNodePostprocessor):
        threshold: float = 0.5

        def _postprocess_nodes(self, nodes, query_bundle=None):
            ran.append(self.threshold)
            nodes[0].node.excluded_llm_metadata_keys.append("owner")
            del nodes[0].node.metadata["price"]
            return nodes

    def scenario(**fields):
        node = TextNode(text="A text.", id_="1", metadata={"owner": "Ann", "price": 2, "year": 2020})
        return Hider(**fields).postprocess_nodes([NodeWithScore(node=node, score=1)], query_str="?")

    assert twice(path, None, scenario)[0].node.get_content("llm") == "year: 2020\n\nA text."
    with pytest.raises(agenttape.MismatchError, match="threshold"), agenttape.use_cassette(path):
        scenario(threshold=0.9)
    assert ran == [0.5]


def test_a_retriever_over_an_index_gives_this_runs_nodes(path, provider):
    class OverIndex(BaseRetriever):
        def __init__(self):
            super().__init__()
            self.index = make_index()

        def _retrieve(self, query_bundle):
            return self.index.as_retriever().retrieve(query_bundle)

    def scenario():
        retriever = OverIndex()
        return [
            retriever.index.docstore.document_exists(each.node_id) for each in retriever.retrieve(QUESTION)
        ]

    assert twice(path, provider, scenario) == [True, True]


def test_a_query_engine_as_a_tool_is_served_whole_or_runs_over_served_calls(path, provider, witness):
    provider.replies(Calls(("docs", {"input": QUESTION})), "Five days, it says here.", "Five days.")

    def scenario():
        tool = QueryEngineTool.from_defaults(make_index().as_query_engine(), name="docs")
        output = ask_agent(FunctionAgent(tools=[tool], streaming=False))
        response = output.tool_calls[0].tool_output.raw_output
        return str(output), response.response, found(response.source_nodes)

    live = twice(path, provider, scenario)
    assert path.read_text().count("it says here") <= 2
    with agenttape.use_cassette(path, mode="record"):
        provider.replies(Calls(("docs", {"input": QUESTION})), "Five days, it says here.", "Five days.")
        witness.take()
        scenario()
    seen, hits = witness.take(), provider.hits
    with agenttape.use_cassette(path, live="tool:docs"):
        assert scenario() == live
    assert (witness.take(), provider.hits) == (seen, hits)


class TestWithoutTheFixtures:
    @pytest.fixture
    def llamaindex_settings(self, monkeypatch):
        monkeypatch.setattr(Settings, "__dict__", vars(type(Settings)()))
        return Settings

    def test_files_that_were_read_in_one_folder_replay_from_another(self, path, provider, tmp_path):
        here, there = tmp_path / "a", tmp_path / ("a-much-longer-name-" * 4)
        (here / "rules").mkdir(parents=True)
        (here / "rules" / "all.txt").write_text(" ".join(TEXTS * 12))
        shutil.copytree(here, there)
        folders = [there, here]

        def scenario():
            documents = SimpleDirectoryReader(folders.pop(), recursive=True).load_data()
            splitter = SentenceSplitter(chunk_size=90, chunk_overlap=0)
            index = VectorStoreIndex.from_documents(documents, transformations=[splitter])
            return [
                (each.text, each.metadata["file_path"])
                for each in index.as_query_engine().query("?").source_nodes
            ]

        assert twice(path, provider, scenario)[0][1] == "rules/all.txt"
        assert str(tmp_path) not in path.read_text()
