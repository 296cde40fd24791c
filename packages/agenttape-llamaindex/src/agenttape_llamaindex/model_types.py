"""The types that several of LlamaIndex's unrelated classes stand for here."""

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.types import ChatResponse, CompletionResponse
from llama_index.core.multi_modal_llms import MultiModalLLM

AnyLLM = BaseLLM | MultiModalLLM
Response = ChatResponse | CompletionResponse
