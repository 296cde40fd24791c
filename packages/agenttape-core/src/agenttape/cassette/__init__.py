"""The cassette format: its models, its typed values and its references. Nothing here touches a file."""

from agenttape import _clash  # noqa: F401
