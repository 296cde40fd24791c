"""Keeping the checkout's place out of what `SimpleDirectoryReader` reads.

A document's `file_path` is embedded and put into prompts, and its length moves the ends of chunks. So it cannot be
masked afterwards: it has to be the same on every machine from the start.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from llama_index.core.readers.file import base
from llama_index.core.schema import Document

from agenttape.adapter import Hook, Needs, Seams, may_intervene
from agenttape_llamaindex.handler import handler_for


def _on_a_tape() -> bool:
    return may_intervene() or handler_for(None) is not None


def with_short_paths(original: Any, wanted: Callable[[], bool] = _on_a_tape) -> Any:
    """Wraps the step that every way of loading ends with. A `file_metadata` of the user's own is left alone."""

    def exclude_metadata(reader: Any, documents: list[Document]) -> Any:
        if isinstance(reader.file_metadata, base._DefaultFileMetadataFunc) and wanted():
            folder, files = getattr(reader, "input_dir", None), set(map(str, reader.input_files))
            for document in documents:
                if (path := document.metadata.get("file_path")) in files:
                    document.metadata["file_path"] = _short(PurePath(path), folder)
        return original(reader, documents)

    return exclude_metadata


def _short(path: PurePath, folder: Any) -> str:
    """The path from the folder that is read, or else the file's name."""
    for root in (folder, folder.absolute(), folder.resolve()) if hasattr(folder, "resolve") else (folder,):
        if root is not None and path.is_relative_to(root):
            return path.relative_to(root).as_posix()
    return path.name


SEAMS = Seams(
    Hook("llama_index.core.readers.file.base:SimpleDirectoryReader._exclude_metadata", with_short_paths),
    Needs("llama_index.core.readers.file.base:_DefaultFileMetadataFunc"),
)
