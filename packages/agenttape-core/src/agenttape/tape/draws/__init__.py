"""`freeze`: the times, UUIDs and random numbers that the user's code drew, given back in replay."""

from agenttape.tape.draws.draws import Draws
from agenttape.tape.draws.hooks import install

__all__ = ["Draws", "install"]
