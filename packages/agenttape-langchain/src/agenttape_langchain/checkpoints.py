"""A LangGraph checkpointer as a run's starting state. In replay an `InMemorySaver` stands in for it."""

from __future__ import annotations

import sys
from typing import Any

from agenttape.adapter import Json, Needs, Patches, Seams, StartingState, StateCall, StateKeeper
from agenttape.adapter.subclasses import each_lookup
from agenttape_langchain.versions import LANGGRAPH, since

_BASE = "langgraph.checkpoint.base"
_MEMORY = "langgraph.checkpoint.memory"
_READS = ("get_tuple", "list", "get_delta_channel_history", "get_transcript")
_WRITES = ("put", "put_writes", "delete_thread")
_UPKEEP = ("delete_for_runs", "copy_thread", "prune")
_SEND = "langgraph_send"


def _thread(config: Any) -> list[str]:
    configurable = config["configurable"]
    return [str(configurable["thread_id"]), configurable.get("checkpoint_ns") or ""]


def _config(thread: list[str], checkpoint_id: str | None) -> Any:
    named = {"checkpoint_id": checkpoint_id} if checkpoint_id else {}
    return {"configurable": {"thread_id": thread[0], "checkpoint_ns": thread[1], **named}}


def _id(config: Any) -> Any:
    return config and config["configurable"].get("checkpoint_id")


def _dump_sends(value: Any) -> Any:
    """A `Send` that waits in a checkpoint has no form of its own in a cassette."""
    if type(value) is list:
        return [_dump_sends(item) for item in value]
    types = sys.modules.get("langgraph.types")
    return {_SEND: value.node, "arg": value.arg} if types and isinstance(value, types.Send) else value


def _load_sends(value: Any) -> Any:
    if type(value) is list:
        return [_load_sends(item) for item in value]
    if type(value) is dict and _SEND in value:
        from langgraph.types import Send

        return Send(value[_SEND], value["arg"])
    return value


def _dump(saved: Any) -> Json:
    values = {name: _dump_sends(value) for name, value in saved.checkpoint["channel_values"].items()}
    return {
        "checkpoint": {**saved.checkpoint, "channel_values": values},
        "metadata": saved.metadata,
        "parent": _id(saved.parent_config),
        "writes": [_dump_sends(list(write)) for write in saved.pending_writes or ()],
    }


class Checkpoints(StateKeeper):
    """Keys are `[what, thread, namespace, id]`. All of a run's checkpointers count as one."""

    source = "langgraph.checkpointer"

    def __init__(self, state: StartingState, owner: Any) -> None:
        super().__init__(state, owner)
        if not state.is_replay:
            return
        from langgraph.checkpoint.memory import InMemorySaver

        self._saver: Any = InMemorySaver(serde=owner.serde)
        self._histories: dict[tuple[str, ...], Json] = {}
        for (what, *place), value in state.values(self.source):
            if what == "checkpoint":
                self._restore(place[:2], value)
            elif what == "history":
                self._histories[tuple(place)] = value
            else:
                self._restore_transcript(tuple(place[:3]), value)

    def _restore(self, thread: list[str], saved: Json) -> None:
        checkpoint, saver = saved["checkpoint"], self._saver
        versions = checkpoint["channel_versions"]
        bare = {**checkpoint, "channel_values": {}}
        config = saver.put(_config(thread, saved["parent"]), bare, saved["metadata"], {})
        # Past `put`, which would take a pointer to a transcript for a write to it.
        for name, value in checkpoint["channel_values"].items():
            if name in versions:
                saver.blobs[*thread, name, versions[name]] = saver.serde.dumps_typed(_load_sends(value))
        tasks: dict[str, list[tuple[str, Any]]] = {}
        for task, channel, value in saved["writes"]:
            tasks.setdefault(task, []).append((channel, _load_sends(value)))
        for position, (task, writes) in enumerate(tasks.items()):
            saver.put_writes(config, writes, task, f"{position:08}")

    def _restore_transcript(self, key: tuple[str, ...], entries: list[Any]) -> None:
        self._saver.transcripts[key] = None
        stored = self._saver.transcript_entries.setdefault(key, {})
        for seq, message_id, value in entries:
            stored[seq] = (message_id, self._saver.serde.dumps_typed(value))

    def before(self, call: StateCall) -> None:
        if call.name != "put":
            return
        thread, checkpoint = _thread(call.argument(0, "config")), call.argument(1, "checkpoint")
        self.state.written(self.source, ["checkpoint", *thread, checkpoint["id"]])
        self.state.written(self.source, ["thread", *thread])

    def after(self, call: StateCall, result: Any) -> None:
        if call.name not in _READS or result is None:
            return
        note = self.state.note
        if call.name in ("get_tuple", "list"):
            note(
                self.source,
                ["checkpoint", *_thread(result.config), _id(result.config)],
                lambda: _dump(result),
            )
            return
        config = call.kwargs["config"]
        thread = _thread(config)
        if call.name == "get_transcript":
            if not self.state.is_settled(self.source, ["thread", *thread]):
                entries = [list(entry[:3]) for entry in result.entries]
                note(
                    self.source, ["transcript", *thread, result.transcript_id, len(entries)], lambda: entries
                )
        elif any(key == ["checkpoint", *thread, _id(config)] for key in self.state.noted(self.source)):
            for channel, history in result.items():
                plain = {**history, "writes": [list(write) for write in history["writes"]]}
                note(self.source, ["history", *thread, _id(config), channel], plain.copy)

    def answer(self, call: StateCall) -> Any:
        if call.name in _UPKEEP:
            return None
        # A database takes any id for its text.
        args, kwargs = list(call.args), dict(call.kwargs)
        if call.name == "delete_thread":
            return self._saver.delete_thread(str(call.argument(0, "thread_id")))
        if (config := call.argument(0, "config")) and "thread_id" in config["configurable"]:
            given = config["configurable"]
            config = {**config, "configurable": {**given, "thread_id": str(given["thread_id"])}}
            if args:
                args[0] = config
            else:
                kwargs["config"] = config
        if call.name == "get_delta_channel_history":
            return {channel: self._history(config, channel) for channel in kwargs["channels"]}
        result = getattr(self._saver, call.name)(*args, **kwargs)
        return list(result) if call.name == "list" else result

    def _history(self, config: Any, channel: str) -> Json:
        """The writes to a channel since its last whole value: the recorded ones, then this run's."""
        writes: list[Any] = []
        saved = self._saver.get_tuple(config)
        while saved:
            if recorded := self._histories.get((*_thread(config), _id(saved.config), channel)):
                return {**recorded, "writes": [*map(tuple, recorded["writes"]), *writes]}
            saved = saved.parent_config and self._saver.get_tuple(saved.parent_config)
            if saved:
                writes[:0] = [write for write in saved.pending_writes if write[1] == channel]
                if channel in saved.checkpoint["channel_values"]:
                    return {"writes": writes, "seed": saved.checkpoint["channel_values"][channel]}
        return {"writes": writes}


_SUBSTITUTES = {
    each: [Checkpoints.hook(name, awaited=each != name, stream=name == "list")]
    for name in (*_READS, *_WRITES, *_UPKEEP)
    for each in (name, f"a{name}")
}


def _hook(patches: Patches) -> None:
    patches.when_imported(_BASE, lambda base: each_lookup(patches, base.BaseCheckpointSaver, _SUBSTITUTES))


_TRANSCRIPTS = since("langgraph-checkpoint", "4.4.2")

SEAMS = Seams(
    [
        Needs(f"{_BASE}:BaseCheckpointSaver.{name}", lazy=True, when=LANGGRAPH)
        for name in ("get_tuple", "list", "put", "put_writes")
    ],
    Needs(f"{_MEMORY}:InMemorySaver.blobs", lazy=True, when=LANGGRAPH),
    [
        Needs(f"{_MEMORY}:InMemorySaver.{name}", lazy=True, when=_TRANSCRIPTS)
        for name in ("transcripts", "transcript_entries")
    ],
    _hook,
)
