"""Saves a test that opens hundreds of tapes from putting the hooks in for each."""

import contextlib

from agenttape.adapter import activation


@contextlib.contextmanager
def hooks_kept_in():
    """A run that is to show what happens without AgentTape belongs outside this block."""
    activation.acquire()
    try:
        yield
    finally:
        activation.release()
