"""LiteLLM's sign-in to Vertex AI. Its model calls are taped at the SDK or the HTTP client that it uses."""

from __future__ import annotations

from typing import Any

from agenttape.adapter import Hook, Seams
from agenttape.clients import google_sign_in
from agenttape.clients.versions import if_present

_VERTEX = "litellm.llms.vertex_ai.vertex_llm_base:VertexBase"


def _token(vertex: Any, credentials: Any, project_id: str | None, *_: Any, **__: Any) -> tuple[str, str]:
    return google_sign_in.TOKEN, google_sign_in.project_or_placeholder(project_id)


# In a release that lacks these, the sign-in reaches the HTTP hooks, and a miss there explains it.
install = Seams(
    Hook(target, google_sign_in.answered_by(_token), when=if_present(target))
    for target in (f"{_VERTEX}.get_access_token", f"{_VERTEX}.get_access_token_async")
)
