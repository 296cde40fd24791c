"""`random.gauss` makes two values at a time, so a call before the tape may have left one for the next."""

from __future__ import annotations

import random
import struct
from typing import Any

SHARED: Any = vars(random)["_inst"]  # The generator behind the functions of `random`.
SITE = "random:gauss"


def spare() -> int | None:
    """The value that is waiting, as its 64 bits."""
    return None if SHARED.gauss_next is None else int.from_bytes(struct.pack(">d", SHARED.gauss_next))


def set_spare(bits: object) -> None:
    known = isinstance(bits, int) and bits < 1 << 64
    SHARED.gauss_next = struct.unpack(">d", struct.pack(">Q", bits))[0] if known else None
