"""Keeping keys and tokens out of cassettes and messages."""

from agenttape.redaction.headers import credentials
from agenttape.redaction.kept import KeptValues
from agenttape.redaction.redactor import Redactor

__all__ = ["KeptValues", "Redactor", "credentials"]
