"""Recognising the requests in which tracing libraries upload what they have seen."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from agenttape.protocols import http

# OpenAI's, OpenTelemetry's, Langfuse's, LangSmith's and Sentry's.
_UPLOAD_PATH = re.compile(
    r".*/(v1/traces/ingest|v1/traces|api/public/ingestion|runs/(batch|multipart)|api/\d+/envelope)/?",
)
_LANGSMITH_PATH = re.compile(r"(/api)?(/v1)?/(info|runs(/[0-9a-f-]{36})?)/?")


def is_trace_upload(method: str, url: str) -> bool:
    path = urlsplit(url).path
    if _LANGSMITH_PATH.fullmatch(path) and f".{http.address(url)[0]}".endswith(".smith.langchain.com"):
        return True
    return method == "POST" and _UPLOAD_PATH.fullmatch(path) is not None
