"""`agenttape diff`."""

from __future__ import annotations

import click

from agenttape.cli.terminal import FINDING, json_option, paint, progress, project_setting, say, say_json
from agenttape.drift.runs import diff_with_progress
from agenttape.matching.match import Match


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--fail-on",
    type=click.Choice(["any", "breaking"], case_sensitive=False),
    default="any",
    show_default=True,
    help="Which changes make the exit code 1.",
)
@click.option("--ignore", multiple=True, metavar="PATH", help="A path in requests to leave out, as in Match.")
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
def command(
    old: str, new: str | None, fail_on: str, ignore: tuple[str, ...], as_json: bool, markdown: bool
) -> None:
    """Show what changed between two cassettes or folders.

    Without NEW, OLD is compared with its NAME.new.yaml, and a folder with each one in it.
    """
    if as_json and markdown:
        raise click.UsageError("give --json or --markdown, not both")
    project = project_setting("match", old) or Match()
    match = Match(ignore=[*project.ignore, *ignore], fuzzy=project.fuzzy)
    changes = diff_with_progress(old, new, match, lambda pairs: progress(pairs, "Comparing"))
    if as_json:
        say_json(changes.to_dict())
    else:
        say(changes.to_markdown() if markdown else changes.to_text(paint))
    if changes.breaking if fail_on == "breaking" else changes:
        raise SystemExit(FINDING)
