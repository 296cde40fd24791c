"""`go test` of the Go helper and of the example agent."""

import os
import shlex
import shutil
import subprocess

import pytest

from tests.proxy.support import warm_agenttape
from tests.support.process import ROOT

GO = shutil.which("go") or shutil.which("go", path=ROOT / ".tools/go/bin")


@pytest.mark.skipif(not GO, reason="Go is not installed: run .ci/other-languages")
@pytest.mark.parametrize("module", ["packages/agenttape-go", "examples/go_agent"])
def test_go(module, tmp_path):
    program = tmp_path / "agenttape"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(warm_agenttape())} "$@"\n')
    program.chmod(0o755)
    env = os.environ | {
        "AGENTTAPE_BIN": str(program),
        "CGO_ENABLED": "0",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
    }
    done = subprocess.run(
        [GO, "test", "-count=1", "-v", "./..."],
        cwd=ROOT / module,
        env=env,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0 and "--- PASS" in done.stdout, done.stdout + done.stderr
