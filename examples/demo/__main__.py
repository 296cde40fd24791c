"""Record a LangChain refund agent, replay it with the model gone, then change its prompt."""

import argparse
import os
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import openai

import agenttape
from examples.demo.server import ScriptedServer
from examples.langchain_refund.agent import INSTRUCTIONS, QUESTIONS, Ledger, converse

CASSETTE = "refund.yaml"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m examples.demo", description=__doc__)
    parser.add_argument(
        "--base-url",
        default=os.environ.get("OPENAI_BASE_URL"),
        help="a real OpenAI-compatible endpoint (default: OPENAI_BASE_URL, else a bundled scripted server)",
    )
    parser.add_argument("--model", default="gpt-4o-mini", help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the cassette in this folder")
    options = parser.parse_args()
    keep = options.keep and options.keep.resolve()
    unset = dict.fromkeys(("AGENTTAPE_LOCKED", "AGENTTAPE_LIVE", "OPENAI_API_BASE"))

    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        agenttape.env(LANGSMITH_TRACING="false", **unset),
    ):
        ledger = Ledger(Path(folder, "ledger.db"))
        try:
            answers = record(ledger, options.base_url, options.model)
        except openai.APIError as error:
            print(f"\nThe model at {options.base_url} did not answer: {error}", file=sys.stderr)
            print(
                "With no --base-url and no OPENAI_BASE_URL, the demo uses its scripted server.",
                file=sys.stderr,
            )
            return 1
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            (keep / CASSETTE).write_bytes(Path(CASSETTE).read_bytes())
        with agenttape.env(OPENAI_API_KEY=None):
            return 0 if replay(ledger, options.model, answers) and miss(ledger, options.model) else 1


def record(ledger: Ledger, url: str | None, model: str) -> list[str]:
    with ExitStack() as stack:
        key = os.environ.get("OPENAI_API_KEY") if url else None
        print(
            f"1. Record, from {f'{model} at {url}' if url else 'a scripted server on loopback (not a real model)'}"
        )
        url = url or stack.enter_context(ScriptedServer()).url
        stack.enter_context(agenttape.env(OPENAI_BASE_URL=url, OPENAI_API_KEY=key or "made-up-key"))
        with agenttape.use_cassette(CASSETTE, mode="record") as tape:
            answers = converse(ledger, model=model)
    show(tape, answers)
    print(f"   ledger: {ledger.refunds()}\n\n   {CASSETTE} begins:\n")
    print(textwrap.indent("\n".join(beginning()), "     "))
    return answers


def replay(ledger: Ledger, model: str, recorded: list[str]) -> bool:
    print("\n2. Replay, with no server, no key and no network")
    before, began = ledger.refunds(), time.perf_counter()
    with agenttape.use_cassette(CASSETTE, mode="replay") as tape:
        answers = converse(ledger, model=model)
    took = (time.perf_counter() - began) * 1000
    show(tape, answers)
    unchanged = ledger.refunds() == before
    print(f"   ledger: {ledger.refunds()} ({'unchanged: no tool ran' if unchanged else 'CHANGED'})")
    print(f"   {len(tape.events)} calls replayed in {took:.0f} ms")
    return unchanged and answers == recorded


def miss(ledger: Ledger, model: str) -> bool:
    print('\n3. Change "Be brief" to "Be generous" in the prompt, and replay\n')
    try:
        with agenttape.use_cassette(CASSETTE, mode="replay"):
            converse(ledger, instructions=INSTRUCTIONS.replace("brief", "generous"), model=model)
    except agenttape.MismatchError as error:
        print(textwrap.indent(f"MismatchError: {error}", "   "))
        return True
    print("   The change went unnoticed.")
    return False


def show(tape: agenttape.Tape, answers: list[str]) -> None:
    turns = iter(zip(QUESTIONS, answers, strict=True))
    for event in tape.events:
        if event.kind == "tool":
            print(f"   tool:   {event.name}({event.arguments}) -> {event.result}")
            continue
        if event.request["messages"][-1]["role"] == "user":
            question, answer = next(turns)
            print(f"   user:   {question}")
        if not event.response.get("tool_calls"):
            print(f"   agent:  {answer}")


def beginning() -> list[str]:
    """The cassette's first two events."""
    text = Path(CASSETTE).read_text("utf-8")
    return [*text.partition("  - seq: 3\n")[0].splitlines(), "  ..."]


if __name__ == "__main__":
    sys.exit(main())
