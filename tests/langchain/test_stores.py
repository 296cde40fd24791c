"""Stores outside the process are served, stores in memory run, and retrievers that wrap others run."""

import asyncio
import importlib
from pathlib import Path

import pytest
from langchain_core.documents import Document
from langchain_core.indexing import index
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import PromptTemplate
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import OpenAIEmbeddings

import agenttape
from tests.langchain.kit import AgentExecutor, bodies, model, twice
from tests.langchain.test_retrieval import Library

pytestmark = pytest.mark.filterwarnings("ignore:.*langchain-community.*")

FORMAT_1 = Path(__file__).parent / "format1"
TEXTS = ["Refunds take five days.", "Shipping is free.", "The shop opens at nine."]
IDS = [f"{number:032x}" for number in (1, 2, 3)]


def embeddings():
    return OpenAIEmbeddings(model="small", dimensions=16, check_embedding_ctx_length=False)


def classic(module):
    return importlib.import_module(f"{AgentExecutor.__module__.partition('.')[0]}.{module}")


def files(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


@pytest.fixture
def qdrant():
    return pytest.importorskip("langchain_qdrant").QdrantVectorStore


@pytest.fixture
def faiss():
    pytest.importorskip("faiss")
    return pytest.importorskip("langchain_community.vectorstores.faiss").FAISS


def test_a_store_on_disk_is_neither_read_nor_written(path, provider, tmp_path, qdrant):
    store = qdrant.from_texts(TEXTS, embeddings(), ids=IDS, path=str(tmp_path / "db"), collection_name="shop")

    def run(text="Lamps are new."):
        added = store.add_documents([Document(text, metadata={"year": 2020})])
        more = asyncio.run(store.aadd_texts(each for each in ["Desks too."]))
        found = store.similarity_search_with_score("Lamps", k=1), store.as_retriever().invoke("Desks")
        return added, more, found, store.delete([IDS[0]]), asyncio.run(store.adelete(more))

    with agenttape.use_cassette(path, mode="record"):
        live = run()
    store.add_texts(TEXTS[:1], ids=IDS[:1])
    before = files(tmp_path / "db"), provider.hits
    with agenttape.use_cassette(path, gaps="error", rerun="retrieval:*") as tape:
        assert run() == live
    assert [
        event.name.removeprefix("QdrantVectorStore.") for event in tape.events if event.kind == "retrieval"
    ] == [
        *(
            "add_documents",
            "add_texts",
            "similarity_search_with_score",
            "VectorStoreRetriever",
            "delete",
            "delete",
        )
    ]
    with pytest.raises(agenttape.MismatchError, match="Chairs"), agenttape.use_cassette(path):
        run("Chairs are new.")
    store.embeddings.dimensions = 8
    with pytest.raises(agenttape.MismatchError, match="dimensions"), agenttape.use_cassette(path):
        run()
    assert (files(tmp_path / "db"), provider.hits, store.client.count("shop").count) == (*before, 4)
    store.client.close()


@pytest.mark.filterwarnings("ignore:the recording went to")
def test_from_texts_does_not_open_a_store_on_disk(path, provider, tmp_path, qdrant):
    def run(folder):
        store = qdrant.from_texts(
            TEXTS, embeddings(), path=str(folder), collection_name="a", force_recreate=True
        )
        return store, (
            store.as_retriever().invoke("Refunds"),
            store.similarity_search_with_relevance_scores("a"),
        )

    with agenttape.use_cassette(path, mode="record"):
        store, live = run(tmp_path / "db")
    store.client.close()
    with agenttape.use_cassette(path, gaps="error"):
        store, replayed = run(tmp_path / "elsewhere")
    assert (replayed, type(store), (tmp_path / "elsewhere").exists()) == (live, qdrant, False)
    assert str(tmp_path) not in path.read_text()
    with pytest.raises(agenttape.TapeError, match="does not exist in replay"), agenttape.use_cassette(path):
        run(tmp_path / "db")[0].client.count("a")
    with pytest.raises(agenttape.TapeError, match="stood in for the store"):
        with agenttape.use_cassette(tmp_path / "new.yaml", mode="once"):
            store.similarity_search("Refunds")


def test_a_replayed_fixture_fills_a_store_in_memory_for_a_new_recording(path, provider, tmp_path, qdrant):
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode, gaps="error"):
            store = qdrant.from_documents(list(map(Document, TEXTS)), embeddings(), location=":memory:")
    with agenttape.use_cassette(tmp_path / "new.yaml", mode="once"):
        assert len(store.as_retriever().invoke("Refunds")) == 3


def test_faiss_runs_and_saves_its_real_vectors(path, provider, tmp_path, faiss):
    def run():
        faiss.from_texts(TEXTS, embeddings(), ids=IDS).save_local(tmp_path / "index")
        store = faiss.load_local(tmp_path / "index", embeddings(), allow_dangerous_deserialization=True)
        return store.index.ntotal, store.as_retriever().invoke("Refunds")

    (count, _), tape = twice(path, provider, run, gaps="error")
    assert (count, [event.rerun for event in tape.events if event.kind == "retrieval"]) == (3, [True])


def learn_and_save(faiss, folder):
    store = faiss.from_texts(TEXTS[:1], embeddings(), ids=IDS[:1])

    @tool
    def learn(text: str) -> str:
        """Remember a text."""
        return store.add_texts([text], ids=IDS[1:2])[0]

    learn.invoke(TEXTS[1])
    store.save_local(folder)
    return store.as_retriever().invoke("Shipping")


@pytest.mark.parametrize("format_1", [False, True])
def test_a_store_that_a_served_tool_wrote_to_is_not_saved(path, provider, tmp_path, faiss, format_1):
    with agenttape.use_cassette(path, mode="record"):
        live = learn_and_save(faiss, tmp_path / "index")
    before = files(tmp_path / "index")
    with agenttape.use_cassette(FORMAT_1 / "faiss.yaml" if format_1 else path, gaps="error"):
        assert learn_and_save(faiss, tmp_path / "index") == live
    assert (files(tmp_path / "index"), len(live)) == (before, 2)


def test_a_call_that_format_1_never_taped_is_a_gap(provider, tmp_path, qdrant):
    store = qdrant.from_texts(TEXTS, embeddings(), ids=IDS, path=str(tmp_path / "db"), collection_name="shop")
    with pytest.raises(agenttape.GapError, match=r"QdrantVectorStore\.delete"):
        with agenttape.use_cassette(FORMAT_1 / "faiss.yaml", gaps="error"):
            store.delete(IDS)
    assert store.client.count("shop").count == 3
    store.client.close()


def test_a_subclass_of_a_store_in_memory_is_served_unless_it_is_rerun(path, provider):
    pytest.importorskip("numpy")

    class Mirrored(InMemoryVectorStore):
        def add_documents(self, documents, **kwargs):
            bodies.append("add")
            return super().add_documents(documents, **kwargs)

    def run():
        store = Mirrored(embeddings())
        return store.add_texts(TEXTS, ids=IDS), store.similarity_search("Refunds", k=1)

    live, _ = twice(path, provider, run)
    before = len(bodies), provider.hits
    with agenttape.use_cassette(path, rerun="retrieval:Mirrored.*"):
        assert run() == live
    assert (len(bodies) - 1, provider.hits) == before


def test_record_managers_byte_stores_and_histories_on_disk_are_served(path, provider, tmp_path):
    pytest.importorskip("numpy")
    histories = pytest.importorskip("langchain_community.chat_message_histories.file")
    folder = tmp_path / "data"
    folder.mkdir()
    manager = classic("indexes").SQLRecordManager("shop", db_url=f"sqlite:///{folder}/records.db")
    table, history = (
        classic("storage").LocalFileStore(folder),
        histories.FileChatMessageHistory(f"{folder}/h.json"),
    )

    def run():
        manager.create_schema()
        store = InMemoryVectorStore(embeddings())
        counts = index(map(Document, TEXTS), manager, store, cleanup="full", key_encoder="sha256")
        table.mset([("a", b"\xff"), ("b", b"2")])
        table.mdelete(["b"])
        history.add_messages([HumanMessage("Hi."), AIMessage("Hello.")])
        return counts, len(store.store), table.mget(["a", "b"]), sorted(table.yield_keys()), history.messages

    with agenttape.use_cassette(path, mode="record"):
        live = run()
    (folder / "a").write_bytes(b"newer")
    before = files(folder)
    with agenttape.use_cassette(path, gaps="error"):
        assert run() == live
    manager.engine.dispose()
    assert (files(folder), live[1:3], len(live[4])) == (before, (3, [b"\xff", None]), 2)


def test_a_multi_query_retrievers_prompt_is_compared(path, provider):
    provider.replies("lamps\ndesks")

    def run(prompt="Reword {question}"):
        multi = classic("retrievers.multi_query").MultiQueryRetriever
        return multi.from_llm(Library(), model(), PromptTemplate.from_template(prompt)).invoke("furniture")

    twice(path, provider, run, gaps="error")
    with pytest.raises(agenttape.MismatchError, match="Vary"), agenttape.use_cassette(path):
        run("Vary {question}")


def test_every_field_of_a_served_retriever_is_compared(path, provider):
    class Shelf(Library):
        index_name: str = "books"

    twice(path, provider, lambda: Shelf().invoke("a"))
    with pytest.raises(agenttape.MismatchError, match="index_name"), agenttape.use_cassette(path):
        Shelf(index_name="films").invoke("a")


def test_a_users_own_retriever_is_rerun_only_when_asked(path, provider):
    class Rewording(classic("retrievers.multi_query").MultiQueryRetriever):
        pass

    def run():
        return Rewording.from_llm(Library(), model()).invoke("furniture")

    provider.replies("lamps")
    _, tape = twice(path, provider, run)
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("unchecked_calls", "retrieval:Rewording")]
    with agenttape.use_cassette(path, rerun="retrieval:Rewording", gaps="error"):
        run()
