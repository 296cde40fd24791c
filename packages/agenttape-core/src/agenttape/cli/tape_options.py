"""The arguments of a tape as flags, shared by `proxy`, `run`, `exec` and `mcp`."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from agenttape.cli.terminal import Failure

if TYPE_CHECKING:
    from agenttape.config.faults import Fault
    from agenttape.proxy.command_session import CommandSession
    from agenttape.proxy.gateway import Gateway

F = TypeVar("F", bound=Callable[..., Any])

_FUZZY = re.compile(r"(.+?)=(\w+|/.*/|\{.*\})", re.DOTALL)
_FAULT_SETTINGS = {"nth": int, "times": int, "rate": float, "retry_after": float}
_NO_LIMIT = ("none", "off", "0")

cassette_argument = click.argument("cassette", required=False, type=click.Path(path_type=Path))


def _repeated(*names: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(*names, multiple=True, metavar=metavar, help=f"{help} May be repeated.")


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def tape_options(function: F) -> F:
    return _together(
        click.option("--mode", metavar="MODE", help="replay (default), record, once, extend or passthrough."),
        click.option(
            "--script", type=click.Path(path_type=Path), help="Answer from this script; give no CASSETTE."
        ),
        _repeated(
            "--live", metavar="SELECTOR", help="Calls that run for real, such as llm or tool:search_*."
        ),
        click.option("--fork", type=int, metavar="N", help="Replay up to event N; then the model is live."),
        _repeated("--nearest", metavar="tool:NAME", help="A tool whose new calls get the closest result."),
        click.option("--order", type=click.Choice(["strict", "any"]), help="Whether order is enforced."),
        click.option("--unplayed", type=click.Choice(["error", "allow"]), help="What an unplayed event is."),
        _repeated("--ignore", metavar="PATH", help="A JSONPath in the request that is not compared."),
        _repeated("--fuzzy", metavar="PATH=RULE", help="RULE is uuid, timestamp, /REGEX/ or a JSON Schema."),
        click.option("--portable", is_flag=True, help="Compare only the conversation and the tool calls."),
        click.option(
            "--gaps",
            type=click.Choice(["warn", "error"]),
            help="Print what the tape cannot vouch for (default), or fail on it.",
        ),
        _repeated("--allow-gap", metavar="ENTRY", help="A gap to accept, such as tool:NAME or a whole kind."),
        _repeated("--redact", metavar="FIELD|/REGEX/", help="More to redact; !FIELD exempts a field."),
        _repeated("--fault", metavar="SELECTOR=FAULT", help="A fault, such as llm=rate_limit,nth=2,times=3."),
        click.option(
            "--latency", type=float, help="0 replays at once; 1 waits as long as the recording did."
        ),
        click.option("--max-calls", metavar="N|none", help="How many calls a run may make (10000)."),
        click.option("--max-repeats", metavar="N|none", help="How often a loop may go round (10)."),
    )(function)


def gateway_options(function: F) -> F:
    return _together(
        _repeated("--upstream", metavar="NAME[=URL]", help="Serve URL under /NAME. Replay needs no URL."),
        click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: a free one."),
        click.option(
            "--max-body",
            type=click.IntRange(1),
            default=64,
            metavar="MB",
            help="The largest body of a request or a reply (64).",
        ),
        program_options,
    )(function)


def program_options(function: F) -> F:
    return _together(
        _repeated("--allow-host", metavar="HOST[:PORT]", help="Plain HTTP to it passes through unrecorded."),
        _repeated("--match-header", metavar="NAME", help="A request header to store and compare."),
        _repeated(
            "--rerun", metavar="tool:NAME", help="A tool of the program that is safe to run in replay."
        ),
    )(function)


class Wrapping(click.Command):
    """A command whose own arguments end at `--`. What follows is passed to it as `program`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        own, program = args[:end], args[end + 1 :]
        if not program and own and not set(own) & set(ctx.help_option_names):
            raise click.UsageError("give the command to run after --", ctx)
        ctx.params["program"] = program
        return super().parse_args(ctx, own)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND [ARGS]..."]


def open_gateway(
    cassette: Path | None, flags: dict[str, Any]
) -> tuple[CommandSession, AbstractAsyncContextManager[Gateway]]:
    if find_spec("aiohttp") is None:
        raise Failure(
            "the proxy needs aiohttp, which comes with the `proxy` extra. In a checkout of AgentTape: "
            'pip install "./packages/agenttape-core[proxy]"'
        )
    from agenttape.proxy.serve import gateway
    from agenttape.proxy.upstreams import parse_upstreams

    upstreams = parse_upstreams(flags["upstream"])
    session = open_session(cassette, flags)
    return session, gateway(session, upstreams, flags["port"], flags["max_body"] << 20)


def open_session(cassette: Path | None, flags: dict[str, Any], *, in_program: bool = False) -> CommandSession:
    """Open the tape. A match rule or a limit that no flag gives keeps its value from `[tool.agenttape]`."""
    from agenttape.config.limits import Limits
    from agenttape.config.settings import tape_settings
    from agenttape.matching.match import Match
    from agenttape.proxy.command_session import CommandSession

    script = flags["script"]
    if (cassette is None) == (script is None):
        raise click.UsageError("give either a CASSETTE or --script")
    if script and flags["mode"]:
        raise click.UsageError("a script has no --mode")
    project = tape_settings(cassette)
    match = project.get("match") or Match()
    rules = {name: flags[name] for name in ("order", "unplayed", "portable") if flags[name]}
    if flags["ignore"]:
        rules["ignore"] = [*match.ignore, *flags["ignore"]]
    if flags["fuzzy"]:
        rules["fuzzy"] = {**match.fuzzy, **dict(map(_fuzzy, flags["fuzzy"]))}
    if flags["nearest"]:
        rules["nearest"] = [*match.nearest, *flags["nearest"]]
    if flags.get("match_header"):
        rules["headers"] = [*match.headers, *flags["match_header"]]
    limits = {name: _limit(name, text) for name in ("calls", "repeats") if (text := flags[f"max_{name}"])}
    return CommandSession(
        cassette,
        script,
        {
            "mode": flags["mode"],
            "match": dataclasses.replace(match, **rules) if rules else None,
            "live": ",".join(flags["live"]) or None,
            "fork": flags["fork"],
            "redact": [_pattern(rule, "--redact") for rule in flags["redact"]],
            "faults": [_fault(text) for text in flags["fault"]],
            "latency": flags["latency"],
            "limits": dataclasses.replace(project.get("limits") or Limits(), **limits),
            "allow_hosts": flags.get("allow_host") or None,
            "rerun": flags.get("rerun") or None,
            "gaps": flags["gaps"],
            "allow_gaps": flags["allow_gap"] or None,
        },
        in_program=in_program,
    )


def _pattern(text: str, flag: str) -> str | re.Pattern[str]:
    if len(text) < 3 or not (text.startswith("/") and text.endswith("/")):
        return text
    try:
        return re.compile(text[1:-1])
    except re.error as error:
        raise click.BadParameter(f"{text} is no regular expression: {error}", param_hint=flag) from None


def _fuzzy(text: str) -> tuple[str, Any]:
    found = _FUZZY.fullmatch(text)
    if not found:
        raise click.BadParameter(f"{text!r} is not like arguments.id=uuid", param_hint="--fuzzy")
    path, rule = found.groups()
    try:
        return path, json.loads(rule) if rule.startswith("{") else _pattern(rule, "--fuzzy")
    except ValueError as error:
        raise click.BadParameter(f"{rule} is not JSON: {error}", param_hint="--fuzzy") from None


def _limit(name: str, text: str) -> int | None:
    if text.lower() in _NO_LIMIT:
        return None
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number nor none", param_hint=f"--max-{name}")
    return int(text)


def _fault(text: str) -> Fault:
    from agenttape.config.faults import Fault

    target, _, rest = text.partition("=")
    error, *pairs = rest.split(",")
    given: dict[str, Any] = {}
    try:
        for pair in pairs:
            name, value = pair.strip().replace("retry-after", "retry_after").split("=")
            given[name] = None if name == "times" and value == "all" else _FAULT_SETTINGS[name](value)
    except (KeyError, ValueError):
        error = ""
    if not error:
        raise click.BadParameter(
            f"{text!r} is not like llm=rate_limit,nth=2; its settings are {', '.join(_FAULT_SETTINGS)}",
            param_hint="--fault",
        )
    return Fault(target, error, **given)
