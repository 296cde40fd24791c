"""A real model on the CPU behind an OpenAI-compatible loopback endpoint, to record examples from."""

from examples.local_model.models import CHAT_MODEL, EMBEDDING_MODEL
from examples.local_model.server import LocalModel

__all__ = ["CHAT_MODEL", "EMBEDDING_MODEL", "LocalModel"]
