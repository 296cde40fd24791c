"""Stores outside the process are served, stores in memory run, and no replay damages an index on disk."""

import asyncio
import shutil
from pathlib import Path

import pytest
from llama_index.core import Document, SQLDatabase, StorageContext, VectorStoreIndex, load_index_from_storage
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory
from llama_index.core.storage.docstore.keyval_docstore import KVDocumentStore
from llama_index.core.storage.kvstore import SimpleKVStore
from llama_index.core.tools import FunctionTool
from sqlalchemy import create_engine, text

import agenttape
from tests.llamaindex.support import chat_model, embedder
from tests.llamaindex.test_retrieval import QUESTION, TEXTS, FarStore

FORMAT_1 = Path(__file__).parent / "format1"


@pytest.fixture(autouse=True)
def _models(settings, provider):
    settings.llm, settings.embed_model = chat_model(), embedder(dimensions=16)


def files(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def build(store=None, texts=TEXTS):
    documents = [Document(text=each) for each in texts]
    return VectorStoreIndex.from_documents(documents, StorageContext.from_defaults(vector_store=store))


def best(index):
    return index.as_retriever(similarity_top_k=1).retrieve(QUESTION)[0].text


def faiss_store(folder=None):
    faiss = pytest.importorskip("faiss")
    store = pytest.importorskip("llama_index.vector_stores.faiss").FaissVectorStore
    return store.from_persist_dir(str(folder)) if folder else store(faiss.IndexFlatL2(16))


def qdrant_store(**where):
    store = pytest.importorskip("llama_index.vector_stores.qdrant").QdrantVectorStore
    return store("shop", client=pytest.importorskip("qdrant_client").QdrantClient(**where))


def build_save_and_load(folder):
    build(faiss_store()).storage_context.persist(str(folder))
    context = StorageContext.from_defaults(vector_store=faiss_store(folder), persist_dir=str(folder))
    return best(load_index_from_storage(context))


def test_faiss_runs_and_saves_its_real_vectors(path, provider, tmp_path):
    answers = set()
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode, gaps="error") as tape:
            answers.add(build_save_and_load(tmp_path / "index"))
        assert faiss_store(tmp_path / "index").client.ntotal == 3
    assert (len(answers), provider.hits, {event.kind for event in tape.events}) == (1, 2, {"embedding"})


def test_a_format_1_replay_leaves_a_saved_index_alone_and_fills_a_new_one(provider, tmp_path):
    build(faiss_store(), [*TEXTS, "A fourth."]).storage_context.persist(str(tmp_path / "real"))
    before, hits = files(tmp_path / "real"), provider.hits
    with agenttape.use_cassette(FORMAT_1 / "faiss.yaml", match=agenttape.Match(unplayed="allow")):
        build(faiss_store()).storage_context.persist(str(tmp_path / "real"))
    assert files(tmp_path / "real") == before
    with agenttape.use_cassette(FORMAT_1 / "faiss.yaml", gaps="error"):
        assert build_save_and_load(tmp_path / "new") in TEXTS
    assert (faiss_store(tmp_path / "new").client.ntotal, provider.hits) == (3, hits)


@pytest.mark.parametrize("make_store", [faiss_store, lambda: None])
def test_an_index_that_a_served_tool_filled_is_not_saved_empty(path, tmp_path, make_store):
    def scenario():
        index = build(make_store(), [])
        FunctionTool.from_defaults(lambda note: index.insert(Document(text=note)), name="learn")("A fact.")
        index.storage_context.persist(persist_dir=tmp_path / "index")

    with agenttape.use_cassette(path, mode="record"):
        scenario()
    before = files(tmp_path / "index")
    with agenttape.use_cassette(path):
        scenario()
    assert files(tmp_path / "index") == before
    shutil.rmtree(tmp_path / "index")
    with agenttape.use_cassette(path):
        scenario()
    assert files(tmp_path / "index") == {}


def test_an_unknown_stores_persist_is_served_and_its_docstore_is_kept(path, tmp_path):
    class OnFile(FarStore):
        def persist(self, persist_path, fs=None):
            Path(persist_path).write_text(" ".join(node.node_id for node in self.nodes))

    def scenario():
        build(OnFile(stores_text=False)).storage_context.persist(tmp_path / "index")

    with agenttape.use_cassette(path, mode="record"):
        scenario()
    before = files(tmp_path / "index")
    with agenttape.use_cassette(path, gaps="error") as tape:
        scenario()
    assert files(tmp_path / "index") == before
    assert [event.name for event in tape.events[1:]] == ["OnFile.add", "OnFile.persist"]
    assert str(tmp_path) not in path.read_text()


@pytest.mark.filterwarnings("ignore:Payload indexes have no effect")
def test_qdrant_on_disk_is_served(path, tmp_path):
    store = qdrant_store(path=str(tmp_path / "db"))

    def scenario():
        index = build(store)
        found = best(index)
        store.delete_nodes([store.get_nodes()[0].node_id])
        return found

    with agenttape.use_cassette(path, mode="record"):
        live = scenario()
    before = files(tmp_path / "db")
    with agenttape.use_cassette(path, gaps="error"):
        assert scenario() == live
    assert (files(tmp_path / "db"), store.client.count("shop").count) == (before, 2)
    store.collection_name = "other"
    with pytest.raises(agenttape.MismatchError, match="collection_name"), agenttape.use_cassette(path):
        scenario()
    store.client.close()


@pytest.mark.filterwarnings("ignore:Payload indexes have no effect")
@pytest.mark.parametrize("format_1", [False, True])
def test_a_replayed_fixture_fills_qdrant_in_memory_for_a_new_recording(path, tmp_path, format_1):
    with agenttape.use_cassette(path, mode="record"):
        index = build(qdrant_store(location=":memory:"))
    expected = best(index)
    with agenttape.use_cassette(FORMAT_1 / "qdrant.yaml" if format_1 else path):
        index = build(qdrant_store(location=":memory:"))
    with agenttape.use_cassette(tmp_path / "new.yaml", mode="once"):
        assert best(index) == expected
    assert index.vector_store.client.count("shop").count == 3


@pytest.mark.filterwarnings("ignore:the recording went to")
def test_a_store_whose_writes_were_replayed_is_not_saved_by_a_later_recording(path, tmp_path):
    class OnFile(FarStore):
        def persist(self, persist_path, fs=None):
            Path(persist_path).write_text("empty")

    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            store = build(OnFile()).vector_store
    with pytest.raises(agenttape.TapeError, match="only replayed"):
        with agenttape.use_cassette(tmp_path / "new.yaml", mode="once"):
            store.persist(tmp_path / "index")
    assert not (tmp_path / "index").exists()


def test_memory_on_a_database_and_sql_are_served(path, tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/shop.db")
    with engine.begin() as connection:
        connection.execute(text("create table orders (id integer)"))

    async def chat():
        memory = Memory.from_defaults("ann", async_database_uri=f"sqlite+aiosqlite:///{tmp_path}/shop.db")
        await memory.aput(ChatMessage(content="Hello."))
        messages = await memory.aget_all()
        if memory.sql_store._async_engine:
            await memory.sql_store._async_engine.dispose()
        return messages

    def scenario():
        database = SQLDatabase(engine, include_tables=["orders"])
        database.insert_into_table("orders", {"id": 17})
        return database.run_sql("select id from orders"), asyncio.run(chat())

    with agenttape.use_cassette(path, mode="record"):
        live = scenario()
    before = (tmp_path / "shop.db").read_bytes()
    with agenttape.use_cassette(path, gaps="error"):
        assert scenario() == live
    engine.dispose()
    assert (live[0][0], live[1][0].content, (tmp_path / "shop.db").read_bytes()) == (
        "[(17,)]",
        "Hello.",
        before,
    )


def test_a_document_store_outside_the_process_is_reported(path):
    class Far(SimpleKVStore):
        pass

    def scenario():
        KVDocumentStore(table).add_documents([Document(text="A text.")])

    table = Far()
    with agenttape.use_cassette(path, mode="record") as tape:
        scenario()
    assert [(gap.kind, gap.subject) for gap in tape.gaps] == [("untaped_tool", "retrieval:Far")]
    table = Far()
    with pytest.raises(agenttape.GapError), agenttape.use_cassette(path, gaps="error"):
        scenario()
    assert table.to_dict() == {}
