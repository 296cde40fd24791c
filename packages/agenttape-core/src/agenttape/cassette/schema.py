"""The format as pydantic models. They check a file and give its JSON Schema; docs/format.md explains them."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, model_validator

Count = Annotated[int, Field(ge=0, lt=2**63)]
Milliseconds = Annotated[float, Field(ge=0, lt=1e12)]
Mapping = dict[str, Any]
Style = Literal["json", "ascii_json", "compact_json", "str"]
Text = str | Mapping  # A mapping is a typed value, such as text with a lone surrogate.


class Model(BaseModel):
    # Deferred, so that a run pays only for the kinds of event that it has.
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True, protected_namespaces=())


class SameAs(Model):
    same_as: int


class Usage(Model):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cached_input_tokens: Count = 0
    total_input_tokens: Count = 0


class ToolCall(Model):
    id: str | None = None
    name: str
    arguments: Mapping | str = Field(default_factory=dict)
    native: Any = None


class ToolDefinition(Model):
    name: str
    description: str | None = None
    parameters: Mapping | None = None
    native: Any = None


class Verbatim(Model):
    verbatim: Any


class Part(Model):
    prompt_of: int | None = None
    content_of: int | None = None
    result_of: int | None = None
    style: Style | None = Field(None, alias="as")


class Message(Model):
    role: str | None = None
    content: Text | list[Any] | None = None
    parts: list[str | Part] | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    name: str | None = None
    echoed: list[str] | None = None
    native: Any = None
    verbatim: Mapping | None = None
    response_of: int | None = None
    result_of: int | None = None
    style: Style | None = Field(None, alias="as")
    messages_of: int | None = None
    first: Count = 0
    count: Count = 1


class Request(Model):
    settings: Mapping | None = None
    headers: Mapping | None = None
    owner: str | None = Field(None, alias="class")
    shape: Any = None
    native: Any = None


class Response(Model):
    native: Mapping | None = None


class LlmRequest(Request):
    continues: int | None = None
    reply: Message | None = None
    params: Mapping | None = None
    tools: list[ToolDefinition | Verbatim] | SameAs | None = None
    messages: list[Message] | None = None


class LlmResponse(Response):
    content: Text | None = None
    reasoning: Text | None = None
    tool_calls: list[ToolCall] | None = None
    finish_reason: str | None = None
    model: str | None = None
    usage: Usage | None = None
    chunks: list[Count] | None = None


class ToolRequest(Request):
    answers: str | None = None
    arguments: Any = None


class ToolResponse(Response):
    result: Any = None
    items: list[Any] = Field(default_factory=list)


class EmbeddingRequest(Request):
    texts: list[Any]
    params: Mapping | None = None


class EmbeddingResponse(Response):
    vectors: list[InstanceOf[Mapping] | list[float]]  # Looking into a mapping would read its blob.
    model: str | None = None
    usage: Usage | None = None


class Document(Model):
    content: Any = None
    id: Any = None
    metadata: Mapping | None = None
    score: Any = None
    index: Count | None = None
    native: Any = None


class RetrievalRequest(Request):
    query: Any = None
    params: Mapping | None = None
    documents: list[Any] | None = None


class RetrievalResponse(Response):
    documents: list[Document] = Field(default_factory=list)
    result: Any = None
    items: list[Any] = Field(default_factory=list)


class HttpRequest(Request):
    method: str
    url: str
    json_body: Any = Field(None, alias="json")
    form: Any = None
    multipart: Any = None
    body: Any = None


class HttpResponse(Response):
    status: Annotated[int, Field(ge=100, le=999)] = 200
    reason: str | None = None
    headers: dict[str, str | int | list[str]] | None = None
    json_body: Any = Field(None, alias="json")
    body: Text | None = None
    events: list[Any] | None = None
    chunks: list[Count] | None = None


class RpcRequest(Request):
    params: Any = None
    url: str | None = None


class RpcResponse(Response):
    result: Any = None
    error: Any = None
    messages: list[Any] | None = None


class Error(Model):
    type: str | None = None
    message: str = ""
    status: Annotated[int, Field(ge=100, le=999)] | None = None
    headers: dict[str, str] = {}
    body: Any = None
    url: str = ""
    args: list[Any] = []
    attributes: Mapping = {}
    bases: list[str] = []
    variable: str | None = None
    notes: list[str] = []
    cause: Error | None = None
    context: Error | Literal["argument"] | None = None
    suppress_context: bool = False
    partial: Mapping | None = None
    native: Mapping | None = None


class Change(Model):
    """A change at a `path` in a tool's context, or an `effect` on its run."""

    path: Annotated[list[Any], Field(min_length=1)] | None = None
    of: str | None = None
    set: Any = None
    append: list[Any] = []
    delete: Literal[True] = True
    version: int = 0
    effect: str | None = None
    value: Any = None
    unkept: str | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Change:
        if (self.path is None) == (self.effect is None):
            raise ValueError("an entry of context has either a path or an effect")
        return self


class Schedule(Model):
    order: Annotated[list[Count], Field(min_length=2, max_length=3)] | None = None
    task: str | None = None
    job: str | None = None
    timeouts: Count = 0
    cancelled: Literal["during", "after"] | None = None


class Event(Model):
    seq: int | None = None
    name: str
    parent: int | None = None
    after: list[int] | int | None = None
    optional: bool = False
    format: Literal[1] | None = None
    rerun: bool = False
    borrowed: bool = False
    plumbing: list[str] = Field(default_factory=list)
    wrote: list[str] = Field(default_factory=list)
    unset: str = ""
    unkept: str | None = None
    lacks: str = ""
    error: Error | None = None
    abandoned: Literal["closed", "cancelled"] | None = None
    context: list[Change] | None = None
    schedule: Schedule | None = None
    started_ms: Milliseconds | None = None
    duration_ms: Milliseconds | None = None
    hash: str | int | float | None = None


class LlmEvent(Event):
    kind: Literal["llm"]
    request: LlmRequest
    response: LlmResponse | None = None


class ToolEvent(Event):
    kind: Literal["tool"]
    request: ToolRequest
    response: ToolResponse | None = None


class EmbeddingEvent(Event):
    kind: Literal["embedding"]
    request: EmbeddingRequest
    response: EmbeddingResponse | None = None


class RetrievalEvent(Event):
    kind: Literal["retrieval"]
    request: RetrievalRequest
    response: RetrievalResponse | None = None


class HttpEvent(Event):
    kind: Literal["http"]
    request: HttpRequest
    response: HttpResponse | None = None


class RpcEvent(Event):
    kind: Literal["rpc"]
    request: RpcRequest
    response: RpcResponse | None = None


class Draws(Model):
    time: dict[str, list[Any]] = {}
    uuid: dict[str, list[Any]] = {}
    random: dict[str, list[Any]] = {}


class StateRead(Model):
    source: str
    read: list[Any]
    value: Any = None
    unkept: str | None = None


class Header(Model):
    agenttape: Literal[1, 2]
    recorded_at: str | None = None
    note: str | None = None
    utc_offset: Annotated[str, Field(pattern=r"^[+-]([01]\d|2[0-3]):[0-5]\d$")] | None = None
    caution: str | None = None
    replaces: str | None = None
    forked_after: int | None = None
    inputs: Any = None
    starting_state: list[StateRead] | None = None
    draws: Draws | None = None
    events: list[Any]


class Cassette(Header):
    """An AgentTape cassette."""

    events: list[
        Annotated[
            LlmEvent | ToolEvent | EmbeddingEvent | RetrievalEvent | HttpEvent | RpcEvent,
            Field(discriminator="kind"),
        ]
    ]


EVENTS: dict[str, type[Event]] = {
    "llm": LlmEvent,
    "tool": ToolEvent,
    "embedding": EmbeddingEvent,
    "retrieval": RetrievalEvent,
    "http": HttpEvent,
    "rpc": RpcEvent,
}

RESPONSES: dict[str, type[Response]] = {
    "llm": LlmResponse,
    "tool": ToolResponse,
    "embedding": EmbeddingResponse,
    "retrieval": RetrievalResponse,
    "http": HttpResponse,
    "rpc": RpcResponse,
}
