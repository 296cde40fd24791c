"""Retrievers and embeddings."""

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import OpenAIEmbeddings

import agenttape
from tests.langchain.kit import AgentExecutor, Log, bodies, edit, finish, twice


class Page(Document):
    number: int = 0


class Library(BaseRetriever):
    k: int = 2

    def _get_relevant_documents(self, query, *, run_manager):
        bodies.append(query)
        return [Document("Lamps ship on Monday.", id="a", metadata={"tags": ("x",)}), Page("Two.", number=2)]


def test_a_retriever_replays_with_its_callbacks_and_document_classes(path, provider):
    def run():
        log = Log()
        return Library().invoke("a", {"callbacks": [log]}), finish(Library().ainvoke("b")), log.seen

    _, tape = twice(path, provider, run)
    assert [(event.kind, event.name) for event in tape.events] == [("retrieval", "Library")] * 2
    assert tape.events[0].request == {"query": "a", "params": {"k": 2}}


def test_an_edited_document_wins_and_another_k_is_a_mismatch(path, provider):
    twice(path, provider, lambda: Library().invoke("a"))
    edit(path, "Monday", "Friday")
    with agenttape.use_cassette(path):
        assert Library().invoke("a")[0].page_content == "Lamps ship on Friday."
    with pytest.raises(agenttape.MismatchError, match=r"params\.k"), agenttape.use_cassette(path):
        Library(k=3).invoke("a")


def test_a_vector_store_over_openai_embeddings(path, provider):
    pytest.importorskip("numpy")
    embeddings = OpenAIEmbeddings(model="small", check_embedding_ctx_length=False)

    def run():
        store = InMemoryVectorStore.from_texts(["lamps", "desks"], embeddings, ids=["1", "2"])
        found = store.as_retriever(search_kwargs={"k": 1}).invoke("lamps")
        return (
            found,
            store.similarity_search_with_score("desks"),
            finish(embeddings.aembed_documents(["chairs"])),
        )

    _, tape = twice(path, provider, run)
    assert [event.kind for event in tape.events if not event.parent] == [
        "embedding",
        "retrieval",
        "embedding",
        "embedding",
    ]


def test_a_query_and_a_document_with_one_text_keep_their_own_vectors(path, provider):
    class Lopsided(Embeddings):
        def embed_documents(self, texts):
            bodies.append(texts)
            return [[0.1, len(text)] for text in texts]

        def embed_query(self, text):
            return [0.2, len(text)]

    twice(
        path,
        provider,
        lambda: [Lopsided().embed_documents(["a", "bb"]), finish(Lopsided().aembed_query("a"))],
    )
    with agenttape.use_cassette(path):
        assert Lopsided().embed_query("a") == [0.2, 1]
        assert [Lopsided().embed_documents([text]) for text in ("bb", "a")] == [[[0.1, 2]], [[0.1, 1]]]


def test_an_ensemble_runs_for_real_over_its_replayed_retrievers(path, provider):
    package = AgentExecutor.__module__.partition(".")[0]
    ensemble = pytest.importorskip(f"{package}.retrievers.ensemble").EnsembleRetriever

    def run():
        log = Log()
        return ensemble(retrievers=[Library(), Library(k=3)]).invoke("a", {"callbacks": [log]}), log.seen

    (_, seen), tape = twice(path, provider, run)
    assert (len(seen), [event.name for event in tape.events]) == (3, ["Library", "Library"])
