import pytest
from click.testing import CliRunner

from agenttape.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `agenttape ARGS` in an empty folder, and checks its exit code. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)

    def run(*args, code=0, color=False):
        result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False, color=color)
        assert result.exit_code == code, result.output
        return result.output

    return run
