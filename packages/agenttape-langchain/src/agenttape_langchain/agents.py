"""The hooks around an agent's tools: what they do to the run, and what middleware does beside them."""

from agenttape.adapter import Seams
from agenttape_langchain import (
    callback_effects,
    decisions,
    deep_backends,
    graph_tasks,
    inner_runs,
    memory_stores,
    run_labels,
    safe_tools,
    shell,
    tool_middleware,
)

SEAMS = Seams(
    graph_tasks.SEAMS,
    memory_stores.SEAMS,
    callback_effects.SEAMS,
    run_labels.SEAMS,
    inner_runs.SEAMS,
    safe_tools.SEAMS,
    tool_middleware.SEAMS,
    decisions.SEAMS,
    shell.SEAMS,
    deep_backends.SEAMS,
)
