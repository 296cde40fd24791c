"""The hooks around an agent's tools: what they do to the run, and what middleware does beside them."""

from agenttape.adapter import Seams
from agenttape_langchain import (
    callback_effects,
    decisions,
    deep_backends,
    graph_tasks,
    memory_stores,
    safe_tools,
    shell,
)

SEAMS = Seams(
    graph_tasks.SEAMS,
    memory_stores.SEAMS,
    callback_effects.SEAMS,
    safe_tools.SEAMS,
    decisions.SEAMS,
    shell.SEAMS,
    deep_backends.SEAMS,
)
