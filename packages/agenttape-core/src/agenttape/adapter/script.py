"""The core of each adapter's scripted model class."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator
from typing import Any, NoReturn

from agenttape.adapter import drivers
from agenttape.adapter.drivers import Describe
from agenttape.config.options import Arguments, checked
from agenttape.config.precedence import decide
from agenttape.engine.engine import Engine
from agenttape.engine.fakes.script import Scripted, checked_replies
from agenttape.runtime import scope

__tracebackhide__ = True


class Script:
    """Answers a model's calls from replies, as `use_script` does, on a tape that hooks nothing.

    Each method takes the same `describe` as the driver of its name. `arguments` may give `faults`, `latency`
    and `limits`.
    """

    def __init__(self, replies: Any, *, repeat_last: bool = True, **arguments: Any) -> None:
        # This tape sees only the model. A cassette's tape around it serves the tools, and reports any that it cannot.
        arguments = {"allow_gaps": ["untaped_tool"], **arguments}
        options = decide(None, checked(Arguments(**arguments)), False)  # type: ignore[typeddict-item]
        self.tape = Engine(options, script=Scripted(checked_replies(replies), {}, repeat_last, options))
        self._frame = scope.Frame(self.tape)

    def call(self, describe: Describe) -> Any:
        with scope.Entered(self._frame):
            return drivers.call(describe, _never)

    async def acall(self, describe: Describe) -> Any:
        with scope.Entered(self._frame):
            return await drivers.acall(describe, _never)

    def iterate(self, describe: Describe) -> Generator[Any, Any, Any]:
        with scope.Entered(self._frame):
            return drivers.iterate(describe, _never)

    def aiterate(self, describe: Describe) -> AsyncGenerator[Any, Any]:
        with scope.Entered(self._frame):
            return drivers.aiterate(describe, _never)

    def __deepcopy__(self, memo: Any) -> Script:
        return self  # A copy of a model goes on with the same script.


def _never() -> NoReturn:
    raise TypeError("a scripted model has no real model behind it, so it takes no `live`")
