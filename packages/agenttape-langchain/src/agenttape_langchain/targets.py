"""LangChain's base classes, as declarations name them, and how it names async methods."""

import re

CHAT_MODELS = "langchain_core.language_models.chat_models"
CHAT_MODEL = f"{CHAT_MODELS}:BaseChatModel"
TEXT_MODEL = "langchain_core.language_models.llms:BaseLLM"
TOOL = "langchain_core.tools.base:BaseTool"
RETRIEVER = "langchain_core.retrievers:BaseRetriever"
EMBEDDINGS = "langchain_core.embeddings:Embeddings"
CALLBACK_MANAGERS = tuple(f"langchain_core.callbacks.manager:{kind}CallbackManager" for kind in ("", "Async"))


def async_name(name: str) -> str:
    return re.sub("^(_?)", r"\1a", name)
