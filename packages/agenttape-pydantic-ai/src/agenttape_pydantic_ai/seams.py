"""Everything that the adapter hooks in Pydantic AI."""

from agenttape.adapter import Seams

install = Seams()
