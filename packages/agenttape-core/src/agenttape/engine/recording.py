"""A tape's file: what is read at the start, and where the run is written. A good cassette is never lost."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime as dt
import logging
import os
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from agenttape.cassette.event import Event
from agenttape.cassette.run import Cassette
from agenttape.config import pytest_run
from agenttape.config.options import Options
from agenttape.engine import recovery
from agenttape.engine.bad_recordings import refused_models, succeeded
from agenttape.engine.joining import joined
from agenttape.engine.journal import Journal
from agenttape.engine.ledger import Ledger
from agenttape.engine.redacting import redacted_draws, redacted_events
from agenttape.engine.replay.fork import before_fork
from agenttape.engine.served_events import as_recorded
from agenttape.errors import CassetteError, TapeWarning, file_error, shown
from agenttape.runtime.trial import trial
from agenttape.storage import blobs, cassettes
from agenttape.storage.documents import check_writable, is_private, no_collection, write_bytes
from agenttape.storage.old_lines import Original
from agenttape.text import printable

if TYPE_CHECKING:
    from agenttape.drift import Diff


class Recording:
    """Reads a tape's cassette, and decides whether the run replaces it or goes to `NAME.new.yaml`."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._original: bytes | None = None  # The file as this tape found it.
        self._written: bytes | None = None  # The file as this tape last left it.
        self._recorded: Cassette | None = None
        self._others: Cassette | None = None  # What other tests have put in a shared cassette.
        self._process = os.getpid()
        running = trial.get()
        self._trial_seed = abs(running.seed) if running and options.partial else None
        self.first_placeholder = 1
        self.diverted: Path | None = None
        """`NAME.new.yaml`, if that is where the run went."""
        self.notice: str | None = None
        """Says that an earlier run of the cassette was killed, and can be recovered."""
        self.unchanged: Cassette | None = None
        """The run, if it said nothing new and the old cassette was therefore kept."""
        self._reason = ""
        self._swept: dict[str, bytes] = {}

    def read(self) -> Cassette | None:
        """The cassette to serve from, if the mode has one."""
        path, mode = self._options.path, self._options.mode
        if path is None or mode == "passthrough":
            return None
        cassettes.catch_up(path)
        if notice := recovery.notice(path):
            self.notice = notice
            logging.getLogger("agenttape").warning("%s", notice)
        self._original = self._written = cassettes.content_of(path)
        if mode == "record":
            check_writable(path)  # Now, before the run has cost anything.
        if mode == "record" or (mode == "extend" and self._original is None):
            return None
        if self._original is None:
            new = cassettes.new_path(path)
            lines = [f"the cassette does not exist. To make it: {self._options.fixes.record()}"]
            if os.path.exists(new):
                lines.append(f"A failed run left {shown(new)}, which `agenttape accept` promotes.")
            if self.notice:
                lines.append(self.notice)
            raise file_error(path, None, "\n  ".join(lines))
        self._recorded = cassettes.parse(path, self._original)
        numbers = re.findall(rb"redacted[:-](\d{1,8})[>_]", self._original.replace(b"\0", b""))
        self.first_placeholder = 1 + max(map(int, numbers), default=0)
        return self._recorded

    def start_journal(self, ledger: Ledger) -> None:
        """Gives a journal to a run that may make real calls and save them."""
        path, mode = self._options.path, self._options.mode
        if path and mode != "passthrough" and not ledger.tape.sealed:
            start = [event.seq for event in self._before_fork()]
            ledger.journal = Journal(path, ledger.tape, ledger.log, self._original, before_fork=start)

    def drift(self, ledger: Ledger) -> Diff:
        from agenttape.drift import diff

        run = Cassette(self._run(ledger), draws=ledger.tape.draws.export()[0])
        return diff(self._baseline() or Cassette([]), run, match=self._options.match)

    @no_collection()
    def save(self, ledger: Ledger, *, raised: bool, failed: bool) -> None:
        path, mode = self._options.path, self._options.mode
        if path is None or mode == "passthrough" or os.getpid() != self._process:
            return
        left_out = None
        with cassettes.locked(path) if not ledger.tape.sealed else contextlib.nullcontext():
            if mode == "replay":
                if self._is_new_run(ledger):
                    left_out = self._divert(path, self._cassette(ledger, self._run(ledger)), "")
                elif self._options.partial and not self.diverted and self._trial_seed is None:
                    self._outdate(cassettes.new_path(path))
            elif ledger.log.live or not (raised or failed or (mode == "extend" and self._recorded)):
                left_out = self._write(path, ledger, raised, failed)
        if ledger.journal:
            ledger.journal.start_over(self._written)
        if left_out:
            raise ledger.tape.stick(left_out)

    def _is_new_run(self, ledger: Ledger) -> bool:
        """Whether a replay has made a run that is worth keeping beside its cassette."""
        if not (self._options.partial and self._recorded):
            return False
        if self._options.fork is not None and not ledger.tape.error:
            return bool(ledger.tape.calls)
        is_new = ledger.log.live or any(event.borrowed for event in ledger.tape.events)
        # The drift passes over some changes that a replay misses on, such as the spelling of a drawn time.
        return bool(is_new and (ledger.source.is_outdated or self.drift(ledger)))

    def _outdate(self, candidate: Path) -> None:
        """An earlier run's file is kept for what its calls cost, but must not pass for this run's."""
        if not cassettes.is_candidate(candidate):
            return
        if self._options.match.unplayed == "allow" and _recorded_in_this_run(candidate):
            return  # Another test of a shared cassette has just written it.
        with contextlib.suppress(CassetteError):  # What cannot be written cannot be accepted either.
            cassettes.add_caution(candidate, "a later run had nothing new to keep")

    def _write(self, path: Path, ledger: Ledger, raised: bool, failed: bool) -> CassetteError | None:
        current = cassettes.content_of(path)
        moved = current != self._written
        shared = self._options.match.unplayed == "allow" and current is not None
        first_save = self._options.mode == "record" and self._written is self._original
        if shared and (moved or (first_save and _recorded_in_this_run(path))):
            self._others, self._original, moved = cassettes.parse(path, current), current, False
        cassette = self._cassette(ledger, self._events(ledger))
        reason = "the run failed" if failed else self._why_worse(ledger, raised)
        if moved and not reason:
            reason = "another run wrote the cassette meanwhile"
        if not reason:
            rendered = self._render(path, cassette)
            if not rendered.left_out:
                kept = self._redated(path, rendered.loaded, ledger)
                write_bytes(path, kept or rendered.content)
                self._written, self.diverted = kept or rendered.content, None
                self.unchanged = rendered.loaded if kept else None
                if cassettes.is_candidate(cassettes.new_path(path)):
                    cassettes.new_path(path).unlink(missing_ok=True)
                return None
        if not moved and current != self._original:
            # An earlier run of the same handler has saved already.
            self._restore(path)
        return self._divert(path, cassette, reason)

    def _render(self, target: Path, cassette: Cassette, *, private: bool = False) -> cassettes.Rendered:
        # A run that was read back from its file has been through this already.
        is_served = self._options.mode != "record" and not self._others and cassette.path is None
        if not (is_served and self._recorded and self._original):
            return cassettes.render(target, cassette, private=private)
        events, labels = as_recorded(cassette.events, self._recorded)
        original = Original(self._recorded, self._original, labels)
        return cassettes.render(
            target, dataclasses.replace(cassette, _events=events), private=private, original=original
        )

    def _redated(self, path: Path, run: Cassette, ledger: Ledger) -> bytes | None:
        """The old cassette with a new date, if this run has only recorded it again."""
        old = self._original
        if pytest_run.current and self._options.match.unplayed == "allow" and old:
            old = pytest_run.current.shared_cassettes.setdefault(path, old)
        if old is None or self._options.mode != "record":
            return None
        from agenttape.engine.unchanged import redated  # A replay loads none of this.

        return redated(path, old, run, ledger.tape.redactor, ledger.tape.draws.ranges)

    def _why_worse(self, ledger: Ledger, raised: bool) -> str:
        """Why this run must not replace the cassette, if there is one."""
        if self._original is None:
            return ""
        if raised:
            return "its block raised"
        live = [event for event in ledger.tape.events if event in ledger.log.live]
        if not any(map(succeeded, live)) and (live or self._had_events()):
            return "none of its calls succeeded"
        if refused := refused_models(live):
            baseline = self._baseline()
            if newly := sorted(refused - refused_models(baseline.events if baseline else ())):
                return f"{printable(newly[0])} refused a call over credentials or quota"
        return ""

    def retract(self) -> None:
        """The test failed after its tape had closed: put the old cassette back, and the recording beside it."""
        path = self._options.path
        if path and (self.unchanged or self._written != self._original):
            with cassettes.locked(path):
                if cassettes.content_of(path) == self._written:
                    self._divert(path, self.unchanged or cassettes.parse(path), "")
                    self._restore(path)

    def _restore(self, path: Path) -> None:
        blobs.write(path, self._swept)
        if self._original is None:
            path.unlink()
        else:
            write_bytes(path, self._original)
        self._written, self.unchanged = self._original, None

    def _divert(self, path: Path, cassette: Cassette, reason: str) -> CassetteError | None:
        """Writes the run beside the cassette. Returns the error to raise if some of it cannot be written."""
        cassette.replaces = cassettes.fingerprint(self._original)
        target = self.diverted or cassettes.free_new_path(path, reuse=True, number=self._trial_seed)
        # What comes of a Recorder's file holds the same users' data.
        rendered = self._render(target, cassette, private=bool(cassette.start) and is_private(path))
        cassettes.write(target, rendered)
        self.diverted, self._reason = target, reason
        return rendered.error(target) if rendered.left_out else None

    def tidy(self) -> None:
        path = self._options.path
        if path and (self.diverted or self._written is not self._original):
            with cassettes.locked(path):
                if blobs.folder(path).is_dir():
                    self._baseline()  # For the drift, while its blobs are still there.
                self._swept = blobs.sweep(path)
        if path and self.diverted and self._reason:
            name = path if self.diverted == cassettes.new_path(path) else self.diverted
            with contextlib.suppress(TapeWarning):  # Made an error, it would hide the one that caused it.
                warnings.warn(
                    f"the recording went to {shown(self.diverted)}, because {self._reason}. "
                    f"To keep it: agenttape accept {shown(name)}",
                    TapeWarning,
                    stacklevel=5,
                )

    def _baseline(self) -> Cassette | None:
        """The cassette as it was, which a recording reads only if it has to."""
        path = self._options.path
        if self._recorded is None and path and self._original is not None:
            with contextlib.suppress(CassetteError):
                self._recorded = cassettes.parse(path, self._original)
        return self._recorded

    def _had_events(self) -> bool:
        baseline = self._baseline()
        return baseline is None or bool(baseline.events)

    def _run(self, ledger: Ledger) -> list[Event]:
        return [event for event in ledger.tape.events if event.has_ended and event not in ledger.log.injected]

    def _events(self, ledger: Ledger) -> list[Event]:
        """The run; and, where the cassette is extended or shared, what it held besides."""
        run = self._run(ledger)
        if self._others:
            return joined(self._others.events, [event for event in run if event in ledger.log.live], False)
        if self._options.mode != "extend" or self._recorded is None:
            return run
        played = {origin.seq for origin in ledger.log.origins.values()}
        rest = [event for event in self._recorded.events if event.seq not in played]
        return joined(rest, run, optional=self._options.match.unplayed == "error")

    def _cassette(self, ledger: Ledger, events: list[Event]) -> Cassette:
        draws, offset = ledger.tape.draws.export()
        for kind, sites in (self._others.draws if self._others else {}).items():
            draws[kind] = sites | draws.get(kind, {})
        has_note = re.search(rb'(?m)^\s{0,2}"?note"?:', self._original or b"")
        baseline = self._baseline() if has_note else None
        return Cassette(
            redacted_events(events, ledger.tape.redactor),
            recorded_at=dt.datetime.now().astimezone().isoformat(timespec="seconds"),
            note=ledger.tape.redactor.text(baseline.note) if baseline and baseline.note else None,
            utc_offset=offset or (self._others.utc_offset if self._others else None),
            draws=redacted_draws(draws, ledger.tape.redactor),
            start={key: ledger.tape.redactor.value(each) for key, each in ledger.tape.start.items()},
            forked_after=self._last_before_fork(ledger, events),
            caution="the run ended in a miss or another tape error" if ledger.tape.error else None,
        )

    def _before_fork(self) -> list[Event]:
        fork = self._options.fork
        return [] if fork is None or self._recorded is None else before_fork(self._recorded, fork)

    def _last_before_fork(self, ledger: Ledger, events: list[Event]) -> int | None:
        """The `seq` of the last outermost call that a fork served from the start of its cassette."""
        start, origins = set(self._before_fork()), ledger.log.origins
        served = [event.seq for event in events if event.parent is None and origins.get(event) in start]
        return served[-1] if served else None


def _recorded_in_this_run(path: Path) -> bool:
    run = pytest_run.current
    return run is not None and path.stat().st_mtime >= run.started
