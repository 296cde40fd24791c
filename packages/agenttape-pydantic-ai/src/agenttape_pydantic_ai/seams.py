"""Everything that the adapter hooks in Pydantic AI. The core records the model's traffic."""

from agenttape.adapter import Seams
from agenttape_pydantic_ai import effects, mcp, models, outputs, plumbing, telemetry, toolsets

install = Seams(
    models.SEAMS, toolsets.SEAMS, outputs.SEAMS, mcp.SEAMS, effects.SEAMS, plumbing.SEAMS, telemetry.SEAMS
)
