"""Nodes as a cassette's documents."""

from __future__ import annotations

from typing import Any

from llama_index.core.schema import BaseNode, TextNode

from agenttape.adapter import Json
from agenttape_llamaindex import templates
from agenttape_llamaindex.native import native_of, with_native


def dump_node(node: BaseNode, score: Any = None) -> Json:
    content = node.get_content()
    rest = templates.flatten(node.model_copy(update={"metadata": {}}))
    del rest["id_"]
    rest = templates.refer(rest, lambda value, key: "content" if key == "text" and value == content else None)
    # A link to a neighbouring node repeats this one's metadata.
    metadata = templates.flatten(node.metadata)
    rest = templates.refer(
        rest, lambda value, key: "metadata" if key == "metadata" and value == metadata else None
    )
    if rest.get("@") == "TextNode":
        rest = {key: value for key, value in rest.items() if key != "@" and value != "@content"}
    document = {
        "content": content,
        "id": node.node_id,
        "metadata": node.metadata or None,
        "score": number(score),
    }
    return with_native({key: value for key, value in document.items() if value is not None}, rest)


def load_node(document: Json) -> BaseNode:
    content, metadata = document.get("content") or "", document.get("metadata") or {}
    node: BaseNode
    if rest := native_of(document):
        template = rest if "@" in rest else {"@": "TextNode", "text": "@content", **rest}
        node = templates.build(template, {"content": content, "metadata": metadata}.__getitem__)
        node.metadata = metadata
    else:
        node = TextNode(text=content, metadata=metadata)
    if document.get("id") is not None:
        node.id_ = str(document["id"])
    return node


def number(score: Any) -> Any:
    """A score as Python's own number, not numpy's."""
    return score.item() if hasattr(score, "item") else score
