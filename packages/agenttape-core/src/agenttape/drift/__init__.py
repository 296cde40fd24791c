"""What changed between two runs, and whether it breaks anything."""

from agenttape.drift.change import Change as Change
from agenttape.drift.report import Diff as Diff
from agenttape.drift.runs import diff as diff
