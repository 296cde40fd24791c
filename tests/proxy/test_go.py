"""`go test` of the Go helper and of the example agent."""

import os
import shutil
import subprocess

import pytest

from tests.proxy.support import AGENTTAPE
from tests.support.process import ROOT

GO = shutil.which("go") or shutil.which("go", path=ROOT / ".tools/go/bin")


@pytest.mark.skipif(not GO, reason="Go is not installed: run .ci/other-languages")
@pytest.mark.parametrize("module", ["packages/agenttape-go", "examples/go_agent"])
def test_go(module):
    env = os.environ | {
        "AGENTTAPE_BIN": AGENTTAPE,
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
