"""`agenttape diff`."""

from __future__ import annotations

import click

from agenttape.cli.secrets import redacted_diff
from agenttape.cli.terminal import FINDING, file_settings, json_option, paint, progress, say, say_json
from agenttape.drift import Diff
from agenttape.drift.runs import diff_with_progress
from agenttape.matching.match import Match

fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["any", "breaking"], case_sensitive=False),
    default="any",
    show_default=True,
    help="Which changes make the exit code 1.",
)
markdown_option = click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@fail_on_option
@click.option("--ignore", multiple=True, metavar="PATH", help="A path in requests to leave out, as in Match.")
@json_option
@markdown_option
def command(
    old: str, new: str | None, fail_on: str, ignore: tuple[str, ...], as_json: bool, markdown: bool
) -> None:
    """Show what changed between two cassettes or folders.

    Without NEW, OLD is compared with its NAME.new.yaml, and a folder with each one in it.
    """
    project = file_settings(old).get("match") or Match()
    match = Match(ignore=[*project.ignore, *ignore], fuzzy=project.fuzzy)
    changes = diff_with_progress(old, new, match, lambda pairs: progress(pairs, "Comparing"))
    report(redacted_diff(changes, old), fail_on, as_json, markdown)


def report(changes: Diff, fail_on: str, as_json: bool, markdown: bool, **more_json: object) -> None:
    """Print the changes, and exit with 1 if they are a finding."""
    if as_json and markdown:
        raise click.UsageError("give --json or --markdown, not both")
    if as_json:
        say_json(changes.to_dict() | more_json)
    else:
        say(changes.to_markdown() if markdown else changes.to_text(paint))
    if changes.breaking if fail_on == "breaking" else changes:
        raise SystemExit(FINDING)
