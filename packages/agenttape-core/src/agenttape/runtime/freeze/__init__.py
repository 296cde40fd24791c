"""`freeze`: the times, UUIDs and random numbers that the user's code drew, given back in replay."""

from agenttape.runtime.freeze.draws import Draws
from agenttape.runtime.freeze.hooks import install

__all__ = ["Draws", "install"]
