"""The seam of decision models. The state is the prompt, the questions are settings, and the answers are the reply."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

from agenttape import adapter
from agenttape.adapter import Call, Json, Seam, Seams
from agenttape_langchain import settings, versions
from agenttape_langchain.messages import neutral_messages
from agenttape_langchain.templates import native_of

_MODEL = "langchain_core.decisions.base:BaseDecisionModel"
_COUNTS = ("input_tokens", "output_tokens")


class DecisionCall(Call):
    """Stands for one call of a decision model. Its result is a `ClassifierResponse`."""

    def __init__(self, model: Any, state: Any, questions: Json) -> None:
        self.provider = settings.provider_of(model)
        self.credentials = adapter.credentials_of(model)
        text = state if isinstance(state, str) else json.dumps(_plain(state), ensure_ascii=False, default=str)
        request = {
            "params": {"questions": _plain(questions)},
            "messages": [{"role": "user", "content": text}],
        }
        super().__init__("llm", model.model, request)
        adapter.add_settings(self, model)

    def as_format_1(self) -> None:
        return None

    def dump(self, result: Any) -> Json:
        fields = result.model_dump(mode="json", exclude_unset=True)
        answers = {name: answer.model_dump(mode="json") for name, answer in result.answers.items()}
        response: Json = {"content": json.dumps(answers, ensure_ascii=False), "model": result.model}
        if usage := fields.get("usage"):
            response["usage"] = {key: usage.pop(key) for key in _COUNTS}
        rest = {key: value for key, value in fields.items() if key not in ("answers", "model")}
        return response | ({"native": {"langchain": rest}} if rest else {})

    def load(self, response: Json) -> Any:
        fields = native_of(response)
        if usage := response.get("usage"):
            fields["usage"] = (fields.get("usage") or {}) | {key: usage.get(key) for key in _COUNTS}
        return sys.modules["langchain_core.decisions.types"].ClassifierResponse(
            **fields, model=response.get("model") or self.name, answers=json.loads(response["content"])
        )


def _plain(value: Any) -> Any:
    if isinstance(value, BaseMessage):
        return neutral_messages([value])[0]
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


SEAMS = Seams(
    Seam(f"{_MODEL}.{name}", DecisionCall, instances=True, lazy=True, when=versions.has_decisions)
    for name in ("_classify", "_aclassify")
)
