"""`agenttape.trials`: one scenario, many times, under seeded random faults."""

from __future__ import annotations

import inspect
import random
import re
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from agenttape.adapter import activation
from agenttape.adapter.drivers import run_apart
from agenttape.api.trial_report import Outcome, Report
from agenttape.config.faults import Fault
from agenttape.config.options import checked, listed
from agenttape.errors import TapeWarning, UsageError
from agenttape.runtime.trial import Trial, trial


def trials(
    function: Callable[..., Any],
    n: int = 1000,
    seed: int = 0,
    *,
    faults: Iterable[Fault] = (),
    progress: bool | None = None,
) -> Report:
    """Run a scenario `n` times, and report how it fares.

    `function`, sync or async, opens its own tape and fails by raising or by returning False. If it has a
    required parameter, that gets the trial's seed. Each trial seeds the `rate` of its tapes' faults, and of the
    further `faults` given here; latency and delays are counted, not waited. `trials(function, 1, seed)` with a
    failure's seed runs that trial again. `progress` prints to standard error; by default, on a terminal.
    """
    if type(n) is not int or n < 1:
        raise UsageError(f"n must be a whole number, 1 or more, not {n!r}")
    if type(seed) is not int:
        raise UsageError(f"seed must be a whole number, not {seed!r}")
    further = listed(checked({"faults": faults})["faults"])
    parameters = inspect.signature(function).parameters.values()
    seeded = any(p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters)
    show = sys.stderr.isatty() if progress is None else progress
    seeds = random.Random(f"trials {seed}")
    outcomes: list[Outcome] = []
    activation.acquire()  # Once, and not for every tape.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", TapeWarning)
            for number in range(1, n + 1):
                outcomes.append(_run(function, Trial(seed, further), seeded))
                seed = seeds.getrandbits(32)
                if show and (number % max(n // 100, 1) == 0 or number == n):
                    failed = sum(outcome.cause is not None for outcome in outcomes)
                    print(f"\rtrial {number}/{n}, {failed} failed", end="", file=sys.stderr, flush=True)
    finally:
        activation.release()
    report = Report.of(outcomes)
    if show:
        print(f"\n{report}", file=sys.stderr)
    return report


def _run(function: Callable[..., Any], this: Trial, seeded: bool) -> Outcome:
    token = trial.set(this)
    cause = message = None
    try:
        result = function(this.seed) if seeded else function()
        if (run_apart(result) if inspect.isawaitable(result) else result) is False:
            cause = message = "the scenario returned False"
    except UsageError:
        raise
    except BaseException as error:
        # pytest.fail and pytest.raises fail with a BaseException.
        if not isinstance(error, Exception) and type(error).__name__ != "Failed":
            raise
        message = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}".removesuffix(
            ": "
        )
        message = this.tapes[-1].redactor.text(message) if this.tapes else message
        cause = re.sub(r"(?<!code: )(?<![\w.])(?:0x[0-9a-f]+|\d[\d.]*)", "N", message)
    finally:
        trial.reset(token)
    return Outcome(
        this.seed,
        cause,
        message,
        calls=sum(len(tape.events) for tape in this.tapes),
        tokens=sum(tape.usage.total_tokens for tape in this.tapes),
        seconds=round(sum(sorted(this.waits)), 6),
        tokens_with_cache=sum(tape.usage.tokens_with_cache for tape in this.tapes),
    )
