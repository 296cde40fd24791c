"""The methods that a subclass of the suite implements, and how the tests call them."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, ClassVar

import pytest

from agenttape.conformance.server import Server
from agenttape.conformance.stage import Stage
from agenttape.engine.fakes.replies import ToolCall

Tools = list[Callable[..., str]]

QUESTION = "Where is order 17?"
ANSWER = "It left our store early on Monday morning, by road."
LOOKUP = ToolCall("lookup_order", {"order_id": 17})

shapes = pytest.mark.parametrize("shape", ["ask", "aask", "stream", "astream"])
streams = pytest.mark.parametrize("shape", ["stream", "astream"])
agents = pytest.mark.parametrize("shape", ["run_agent", "arun_agent"])


class AgentMethods:
    """Holds what every adapter's author fills in. It has no tests of its own."""

    packages: ClassVar[tuple[str, ...]] = ()
    """The framework's top-level packages, in which the adapter must leave nothing behind."""
    opt_out: ClassVar[dict[str, str]] = {}
    """Tests, or methods below, that cannot apply to this framework, each with the reason."""
    model_api: ClassVar[str] = "openai"
    """The API that `run_agent` speaks: `"openai"`, `"anthropic"`, `"gemini"` or `"bedrock"`."""
    other_api: ClassVar[str | None] = None
    """Optional. A second one of these, which `run_on_other_api` speaks."""

    def run_agent(self, url: str, prompt: str, tools: Tools) -> str:
        """Run the framework's agent, with these functions as its tools. Returns its last answer."""
        raise NotImplementedError

    async def arun_agent(self, url: str, prompt: str, tools: Tools) -> str:
        raise NotImplementedError

    def run_with_context(
        self, url: str, prompt: str, body: Callable[[MutableMapping[str, Any], int], str]
    ) -> Mapping[str, Any]:
        """Optional. Runs an agent whose tool `note_order(order_id: int)` returns `body(context, order_id)`.

        `context` is a mapping that the framework hands to its tools. Returns it, after the run.
        """
        pytest.skip("run_with_context is not implemented, so a tool's context is not tested")

    def run_on_other_api(self, url: str, prompt: str, tools: Tools) -> str:
        """As `run_agent`, on a model for `other_api`. It is needed only if that is set."""
        raise NotImplementedError

    @pytest.fixture
    def stage(self, request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Stage]:
        parameters = getattr(getattr(request.node, "callspec", None), "params", {})
        self._needs(request.node.originalname, *parameters.values())
        server = Server(self.model_api)
        yield Stage(tmp_path / "cassette.yaml", server)
        server.stop()

    def _needs(self, *names: str) -> None:
        """Skips the test if the subclass has opted out of one of these tests or methods."""
        for name in self.opt_out.keys() & names:
            assert self.opt_out[name].strip(), f"opting out of {name} needs a reason"
            pytest.skip(self.opt_out[name])

    def _pieces(self, stage: Stage, shape: str, prompt: str = QUESTION, each: Any = None) -> list[str]:
        """Make a call of any shape. `each` sees a stream's pieces so far, and returns True to leave it."""
        method, pieces = getattr(self, shape), []

        def take(piece: str) -> bool:
            pieces.extend([piece] if piece else [])
            return bool(piece and each and each(pieces))

        async def read() -> None:
            async with contextlib.aclosing(method(stage.url, prompt)) as stream:
                async for piece in stream:
                    if take(piece):
                        break

        if shape == "astream":
            asyncio.run(read())
        elif shape == "stream":
            with contextlib.closing(method(stage.url, prompt)) as stream:
                any(take(piece) for piece in stream)
        else:
            result = method(stage.url, prompt, *([stage.tools] if shape.endswith("agent") else []))
            take(asyncio.run(result) if shape in ("aask", "arun_agent") else result)
        return pieces

    def _outcome(self, stage: Stage, shape: str) -> Any:
        try:
            return self._pieces(stage, shape)
        except Exception as error:
            return type(error), str(error), getattr(error, "status_code", None)


class SuiteMethods(AgentMethods):
    """Holds what the author of an adapter that also hooks models fills in."""

    def ask(self, url: str, prompt: str) -> str:
        """One model call. Returns the answer's text."""
        raise NotImplementedError

    async def aask(self, url: str, prompt: str) -> str:
        raise NotImplementedError

    def stream(self, url: str, prompt: str) -> Generator[str, None, None]:
        """One streamed model call. Yields each piece of text, and closes the framework's stream when closed."""
        raise NotImplementedError

    def astream(self, url: str, prompt: str) -> AsyncGenerator[str, None]:
        raise NotImplementedError

    def ask_with(
        self, url: str, prompt: str, *, temperature: float, timeout: float, headers: dict[str, str]
    ) -> str:
        """Optional. As `ask`, on a model that has this temperature, this timeout and these extra headers."""
        pytest.skip("ask_with is not implemented, so the model's settings and headers cannot be varied")

    def damaged(self, native: dict[str, Any]) -> dict[str, Any]:
        """Optional. Takes the `native` of a reply to `ask`, which may be empty. Returns one that cannot be loaded."""
        pytest.skip("damaged is not implemented, so it is not known what this adapter's native must hold")
