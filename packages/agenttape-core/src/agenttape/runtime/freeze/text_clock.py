"""`time.ctime` and `time.asctime` read the system's clock themselves. Here they read the hooked one."""

from __future__ import annotations

import time
from typing import Any

from agenttape.runtime.patches import Patches


def hook(patches: Patches) -> None:
    patches.wrap(time, "ctime", _ctime)
    patches.wrap(time, "asctime", _asctime)


def _ctime(real: Any) -> Any:
    def ctime(seconds: float | None = None, /) -> Any:
        return real(time.time() if seconds is None else seconds)

    return ctime


def _asctime(real: Any) -> Any:
    def asctime(*moment: Any) -> Any:
        return real(*moment) if moment else real(time.localtime())

    return asctime
