"""The real model classes under test, each with the arguments that point it at the loopback server."""

import functools
import importlib
from collections.abc import Callable
from typing import NamedTuple

import boto3
from llama_index.core.llms import ChatMessage

KEY = "made-up-provider-key"
_CLAUDE_ON_BEDROCK = "anthropic.claude-3-haiku-20240307-v1:0"


class Subject(NamedTuple):
    target: str
    arguments: Callable[[str], dict]
    """Takes the server's address."""
    ask: Callable

    @property
    def cls(self):
        module, _, name = self.target.partition(":")
        return getattr(importlib.import_module(module), name)

    def build(self, url, **changes):
        return self.cls(**self.arguments(url) | changes)


@functools.cache
def bedrock_client(url, service="bedrock-runtime"):
    return boto3.Session("dummy", "dummy", region_name="us-east-1").client(service, endpoint_url=url)


def _openai(model, **more):
    return lambda url: {"model": model, "base_url": f"{url}/v1", "api_key": KEY, **more}


def _azure(model, **more):
    return lambda url: {
        "model": model,
        "azure_deployment": "big",
        "azure_endpoint": url,
        "api_version": "2024-10-21",
        "api_key": KEY,
        **more,
    }


def _anthropic(url):
    return {"model": "claude-sonnet-4-5", "base_url": url, "api_key": KEY}


def _bedrock(model, name="model", control=True):
    return lambda url: {
        name: model,
        "region_name": "us-east-1",
        "endpoint_url": url,
        "client": bedrock_client(url),
        "aws_access_key_id": "dummy",
        "aws_secret_access_key": "dummy",
        **({"bedrock_client": bedrock_client(url, "bedrock")} if control else {}),
    }


def _ollama(name="model", **more):
    return lambda url: {name: "small", "base_url": url, **more}


def _google(model):
    return lambda url: {"model": model, "base_url": url, "google_api_key": KEY}


def _llamaindex(model, **more):
    return lambda url: {"model": model, "api_base": f"{url}/v1", "api_key": KEY, **more}


def invoke(model):
    return model.invoke("Hello")


def embed(model):
    return model.embed_documents(["Hello"])


def chat(model):
    return model.chat([ChatMessage(content="Hello")])


def complete(model):
    return model.complete("Hello")


def embed_text(model):
    return model.get_text_embedding("Hello")


# Counting tokens would fetch a vocabulary.
_UNCOUNTED = {"check_embedding_ctx_length": False}

SUBJECTS = [
    Subject("langchain_openai:ChatOpenAI", _openai("gpt-4o"), invoke),
    Subject("langchain_openai:AzureChatOpenAI", _azure("gpt-4o"), invoke),
    Subject("langchain_openai:OpenAI", _openai("gpt-3.5-turbo-instruct"), invoke),
    Subject("langchain_openai:AzureOpenAI", _azure("gpt-3.5-turbo-instruct"), invoke),
    Subject("langchain_openai:OpenAIEmbeddings", _openai("text-embedding-3-small", **_UNCOUNTED), embed),
    Subject("langchain_openai:AzureOpenAIEmbeddings", _azure("text-embedding-3-small", **_UNCOUNTED), embed),
    Subject("langchain_anthropic:ChatAnthropic", _anthropic, invoke),
    Subject("langchain_anthropic:AnthropicLLM", _anthropic, invoke),
    Subject("langchain_aws:ChatBedrockConverse", _bedrock(_CLAUDE_ON_BEDROCK), invoke),
    Subject("langchain_aws:ChatBedrock", _bedrock(_CLAUDE_ON_BEDROCK), invoke),
    Subject("langchain_aws:BedrockLLM", _bedrock("amazon.titan-text-express-v1"), invoke),
    Subject(
        "langchain_aws:BedrockEmbeddings", _bedrock("amazon.titan-embed-text-v2:0", "model_id", False), embed
    ),
    Subject("langchain_ollama:ChatOllama", _ollama(), invoke),
    Subject("langchain_ollama:OllamaLLM", _ollama(), invoke),
    Subject("langchain_ollama:OllamaEmbeddings", _ollama(), embed),
    Subject("langchain_google_genai:ChatGoogleGenerativeAI", _google("gemini-2.5-flash"), invoke),
    Subject("langchain_google_genai:GoogleGenerativeAI", _google("gemini-2.5-flash"), invoke),
    Subject("langchain_google_genai:GoogleGenerativeAIEmbeddings", _google("gemini-embedding-001"), embed),
    Subject("llama_index.llms.openai:OpenAI", _llamaindex("gpt-4o"), chat),
    Subject("llama_index.llms.openai:OpenAIResponses", _llamaindex("gpt-4o"), chat),
    Subject("llama_index.llms.openai_like:OpenAILike", _llamaindex("small"), complete),
    Subject("llama_index.llms.azure_openai:AzureOpenAI", _azure("gpt-4o", engine="big"), chat),
    Subject("llama_index.llms.ollama:Ollama", _ollama(context_window=4096), chat),
    Subject(
        "llama_index.embeddings.openai:OpenAIEmbedding", _llamaindex("text-embedding-3-small"), embed_text
    ),
    Subject("llama_index.embeddings.ollama:OllamaEmbedding", _ollama("model_name"), embed_text),
]


def subject(target):
    return next(each for each in SUBJECTS if each.target == target)
