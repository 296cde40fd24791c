import pytest
from agents import tracing

from tests.openai_agents.support import Spans


@pytest.fixture(autouse=True)
def spans():
    """Tracing is on, with this collector in place of the exporter."""
    before, collector = tracing.get_trace_processors(), Spans()
    tracing.set_trace_processors([collector])
    tracing.set_tracing_disabled(False)
    yield collector
    tracing.set_tracing_disabled(True)
    tracing.set_trace_processors(list(before))
