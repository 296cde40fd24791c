"""What a series of trials found."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

_Z = 1.959964  # 95% confidence.


class Outcome(NamedTuple):
    """The result of one trial."""

    seed: int
    cause: str | None
    """The error with its numbers taken out; None for a pass."""
    message: str | None
    calls: int
    tokens: int
    seconds: float
    tokens_with_cache: int = 0


@dataclass(frozen=True)
class Spread:
    """How a figure varied over the trials."""

    min: float
    median: float
    mean: float
    p95: float
    max: float

    @classmethod
    def of(cls, values: list[float]) -> Spread:
        ordered = sorted(values)
        p95 = ordered[math.ceil(len(ordered) * 0.95) - 1]
        return cls(ordered[0], statistics.median(ordered), statistics.fmean(ordered), p95, ordered[-1])

    def __str__(self) -> str:
        return f"min {self.min:g}  median {self.median:g}  p95 {self.p95:g}  max {self.max:g}"


@dataclass(frozen=True)
class Failure:
    """The trials that failed in one way. `seed` runs the first of them again."""

    cause: str
    count: int
    seed: int


@dataclass(frozen=True)
class Report:
    """The result of `agenttape.trials`. Print it."""

    n: int
    passed: int
    calls: Spread
    tokens: Spread
    seconds: Spread
    """Simulated: the time of a trial's calls, added up."""
    failures: list[Failure]
    histogram: dict[int, int]
    """How many trials made each number of calls."""
    tokens_with_cache: Spread | None = None
    """As `tokens`, with the cached input that some providers count apart."""

    @classmethod
    def of(cls, outcomes: list[Outcome]) -> Report:
        groups: dict[str, list[Outcome]] = {}
        for outcome in outcomes:
            if outcome.cause is not None:
                groups.setdefault(outcome.cause, []).append(outcome)
        failures = [Failure(str(group[0].message), len(group), group[0].seed) for group in groups.values()]
        return cls(
            n=len(outcomes),
            passed=sum(outcome.cause is None for outcome in outcomes),
            calls=Spread.of([outcome.calls for outcome in outcomes]),
            tokens=Spread.of([outcome.tokens for outcome in outcomes]),
            seconds=Spread.of([outcome.seconds for outcome in outcomes]),
            failures=sorted(failures, key=lambda failure: -failure.count),
            histogram=dict(sorted(Counter(outcome.calls for outcome in outcomes).items())),
            tokens_with_cache=Spread.of([outcome.tokens_with_cache for outcome in outcomes]),
        )

    @property
    def failed(self) -> int:
        return self.n - self.passed

    @property
    def pass_rate(self) -> float:
        return self.passed / self.n

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the pass rate."""
        rate, spread = self.pass_rate, _Z**2 / self.n
        centre = (rate + spread / 2) / (1 + spread)
        margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
        return (centre - margin if self.passed else 0.0, centre + margin if self.failed else 1.0)

    def __str__(self) -> str:
        low, high = self.confidence_interval
        lines = [
            f"{self.passed} of {self.n} trials passed: {self.pass_rate:.1%} (95% confidence: {low:.1%} to {high:.1%})",
            f"  calls              {self.calls}",
            f"  tokens             {self.tokens_with_cache or self.tokens}",
            f"  simulated seconds  {self.seconds}",
            "trials by number of calls",
            *self._bars(),
        ]
        if self.failures:
            lines.append("failures, each with a seed that reproduces it")
            lines += [f"  {each.count:>5}  seed={each.seed}  {each.cause}" for each in self.failures]
        return "\n".join(lines)

    def _bars(self) -> list[str]:
        first = min(self.histogram)
        width = math.ceil((max(self.histogram) - first + 1) / 12)
        bins: Counter[int] = Counter()
        for calls, count in self.histogram.items():
            bins[calls - (calls - first) % width] += count
        labels = {start: str(start) if width == 1 else f"{start}-{start + width - 1}" for start in bins}
        tallest = max(bins.values())
        return [
            f"  {labels[at]:>7}  {'#' * math.ceil(40 * count / tallest)} {count}"
            for at, count in bins.items()
        ]
