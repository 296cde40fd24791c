"""Logging what goes wrong in a Recorder, which must neither raise nor flood the log."""

from __future__ import annotations

import logging
import time

_QUIET_SECONDS = 60
_MOST_REMEMBERED = 200


class FaultLog:
    """Logs each fault as a warning of the `agenttape` logger, and its repeats once a minute."""

    def __init__(self) -> None:
        self._logged: dict[str, float] = {}

    def __call__(self, what: str, cause: object = "") -> None:
        now = time.monotonic()
        if what in self._logged and now - self._logged[what] < _QUIET_SECONDS:
            return
        if len(self._logged) >= _MOST_REMEMBERED:
            self._logged.clear()
        self._logged[what] = now
        logging.getLogger("agenttape").warning("Recorder: %s%s", what, f": {cause}" if cause else "")
