"""`make record`: records the examples from the local model, and times that suite live and replayed.

It runs in the model's environment. Its argument is the Python that has the frameworks.
"""

import os
import re
import subprocess
import sys
import time

from benchmarks import report
from examples.local_model.models import CHAT_MODEL, EMBEDDING_MODEL
from examples.local_model.server import LocalModel

EXAMPLES = ("langchain_refund", "llamaindex_refund", "llamaindex_rag", "openai_agents_refund")


def main(python: str) -> None:
    folders = [report.ROOT / "examples" / name for name in EXAMPLES]
    rows, times = [], []
    with LocalModel() as model:
        for label, mode in (("live, recording", "record"), ("replayed", "replay")):
            requests, tokens, began = model.requests, model.tokens, time.perf_counter()
            command = [python, "-m", "pytest", "-q", f"--tape-mode={mode}", *map(str, folders)]
            subprocess.run(command, env=os.environ | model.env, check=True)
            times.append(time.perf_counter() - began)
            rows.append([label, f"{times[-1]:.1f}", model.requests - requests, f"{model.tokens - tokens:,}"])
    for cassette in (file for folder in folders for file in folder.glob("cassettes/*/*.yaml")):
        text = re.sub(r"(?m)^note: .*\n", "", cassette.read_text("utf-8"))
        models = CHAT_MODEL + f" and {EMBEDDING_MODEL}" * ("kind: embedding" in text)
        cassette.write_text(
            text.replace("\nevents:", f"\nnote: Recorded from {models}, run locally.\nevents:", 1), "utf-8"
        )
    table = report.table(["the examples' tests", "seconds", "requests", "tokens"], rows)
    report.publish("model", f"{table}\n\nReplay is {times[0] / times[1]:.0f} times faster.")


if __name__ == "__main__":
    main(sys.argv[1])
