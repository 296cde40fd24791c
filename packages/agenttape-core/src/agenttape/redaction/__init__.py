"""Keeping keys and tokens out of cassettes and messages."""

from agenttape.redaction.redactor import Redactor

__all__ = ["Redactor"]
