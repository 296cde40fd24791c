"""LangChain's own way in: a callback handler."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Unpack
from uuid import UUID

from agenttape import TapeError
from agenttape.adapter import Arguments
from agenttape_langchain.handler_runs import HandlerTape, TapedHandler

if TYPE_CHECKING:
    from agenttape import Tape

__tracebackhide__ = True


class AgentTapeCallbackHandler(TapedHandler):
    """Records or replays each run that has it among its callbacks. It takes the arguments of `use_cassette`.

    One handler is one tape over all its runs. It saves, or raises a mismatch, as each run ends. Events left
    unplayed are reported by `close`, else at the end of the pytest test, else when the process exits.
    """

    run_inline = True
    raise_error = True

    def __init__(self, path: str | os.PathLike[str], **arguments: Unpack[Arguments]) -> None:
        self._handler_tape = HandlerTape(path, **arguments)

    @property
    def tape(self) -> Tape:
        """The one tape of all its runs."""
        return self._handler_tape.tape

    def close(self) -> None:
        """Save for the last time, and raise for a mismatch or an unplayed event."""
        self._handler_tape.close()

    def __deepcopy__(self, memo: Any) -> AgentTapeCallbackHandler:
        return self

    def _started(self, *args: Any, run_id: UUID, parent_run_id: UUID | None = None, **kwargs: Any) -> None:
        handler_tape = self._handler_tape
        if handler_tape.tape.closed:
            raise TapeError(
                f"the handler for {handler_tape.tape.label} is closed, so this run did not start. Make a new one."
            )
        if not handler_tape.is_current:
            handler_tape.loose_runs.add(run_id)

    def _ended(self, outcome: Any = None, *, run_id: UUID, **kwargs: Any) -> None:
        handler_tape = self._handler_tape
        if run_id in handler_tape.loose_runs:
            handler_tape.loose_runs.discard(run_id)
            handler_tape.run_ended(outcome if isinstance(outcome, BaseException) else None)

    on_chain_start = on_chat_model_start = on_llm_start = on_tool_start = on_retriever_start = _started
    on_chain_end = on_llm_end = on_tool_end = on_retriever_end = _ended  # type: ignore[assignment]
    on_chain_error = on_llm_error = on_tool_error = on_retriever_error = _ended  # type: ignore[assignment]
