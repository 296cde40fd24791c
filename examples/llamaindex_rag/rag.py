"""Answers questions from a folder of files. Run it with `python -m examples.llamaindex_rag.rag`."""

import os
from pathlib import Path

from llama_index.core import Settings, SimpleDirectoryReader, VectorStoreIndex
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai_like import OpenAILike

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
POLICIES = Path(__file__).with_name("policies")
QUESTION = "Within how many days are refunds paid?"


def make_engine(folder=POLICIES):
    endpoint = {"api_base": os.environ.get("OPENAI_BASE_URL"), "timeout": 600}
    Settings.llm = OpenAILike(model=MODEL, is_chat_model=True, temperature=0, **endpoint)
    Settings.embed_model = OpenAIEmbedding(model_name=EMBEDDING_MODEL, **endpoint)
    index = VectorStoreIndex.from_documents(SimpleDirectoryReader(folder).load_data())
    return index.as_query_engine(similarity_top_k=1)


if __name__ == "__main__":
    print(make_engine().query(QUESTION))
