"""Snapshot format 1 as a pydantic model; docs/snapshots.md explains it."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from agenttape.cassette.schema import Mapping, Model, Text


class Tool(Model):
    name: str
    description: Text | None = None
    parameters: Mapping | None = None
    native: Mapping | None = None


class File(Model):
    agenttape_snapshot: Literal[1]
    name: str
    version: Annotated[int, Field(ge=1, lt=10**9)]
    description: str | None = None
    author: str | None = None
    created_at: str | None = None
    parent: str | None = None
    tags: list[str] = Field(default_factory=list)
    answered_by: str | None = None
    hash: str
    model: str | None = None
    params: Mapping | None = None
    system_prompt: Text | None = None
    tools: list[Tool] | None = None
    config: Mapping | None = None
