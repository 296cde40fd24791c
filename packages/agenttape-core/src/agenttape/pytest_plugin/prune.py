"""`--tape-prune`: removing the cassettes that no test uses."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from agenttape.pytest_plugin import naming

_NARROWING = (
    "keyword",
    "markexpr",
    "lf",
    "stepwise",
    "ignore",
    "ignore_glob",
    "collectonly",
    "setuponly",
    "setupplan",
)
_CASSETTE = re.compile(rb"""(?m)(?:^|[{,]\s*)["']?agenttape["']?\s*:\s*\d""")


class Usage:
    """Which cassettes a run used, and whether it saw enough of the suite to tell."""

    def __init__(self, config: pytest.Config) -> None:
        self.used: set[str] = set()
        self.modules: set[str] = set()
        self.spared: set[str] = set()
        """Modules with a test that did not run to its end, and may open any cassette."""
        self.doubts: set[str] = set()
        self._config = config
        self._files: dict[str, str] = {}
        if any(config.getoption(name, None) for name in _NARROWING) or any(
            "::" in arg for arg in config.args
        ):
            self.doubts.add("only some tests were selected")

    def pytest_deselected(self) -> None:
        self.doubts.add("only some tests were selected")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        file = os.path.realpath(self._config.rootpath / report.fspath)
        if file.endswith(".py"):
            self.modules.add(file)
        if report.skipped:
            self.spared.add(file)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        from agenttape.storage.cassettes import cassette_path

        self.modules.add(os.path.realpath(item.path))
        if item.get_closest_marker("agenttape") or "_agenttape" in getattr(item, "fixturenames", ()):
            self.used.add(os.path.realpath(cassette_path(naming.cassette_for(item))))
        else:
            self._files[item.nodeid] = os.path.realpath(item.path)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped and report.nodeid in self._files:
            self.spared.add(self._files[report.nodeid])

    def export(self) -> dict[str, list[str]]:
        return {name: sorted(getattr(self, name)) for name in ("used", "modules", "spared", "doubts")}

    def merge(self, exported: Any) -> None:
        for name, values in (exported or {"doubts": ["a worker did not finish"]}).items():
            getattr(self, name).update(values)

    def prune(self, session: pytest.Session) -> list[str]:
        """Remove what is unused, and return the lines that say so."""
        from agenttape.errors import shown
        from agenttape.storage import blobs

        folders = sorted({Path(module).parent for module in self.modules})
        if any(
            self._is_test(file) and str(file) not in self.modules
            for folder in folders
            for file in folder.glob("*.py")
        ):
            self.doubts.add("only some test files were run")
        if session.exitstatus != pytest.ExitCode.OK or session.testsfailed:
            self.doubts = {"the run did not pass"}
        if self.doubts:
            return [f"nothing was pruned, because {' and '.join(sorted(self.doubts))}"]
        unused = [file for folder in folders for file in self._unused(folder)]
        for file in unused:
            file.unlink()
            blobs.sweep(file)
            if not any(file.parent.iterdir()):
                file.parent.rmdir()
        return [f"pruned {shown(file)}" for file in unused] or ["nothing to prune: every cassette is in use"]

    def _is_test(self, module: Path) -> bool:
        return any(fnmatch(module.name, pattern) for pattern in self._config.getini("python_files"))

    def _unused(self, folder: Path) -> list[Path]:
        """Only in the folders that the plugin names after test modules, and only what is a cassette."""
        from agenttape.storage.cassettes import baseline_of
        from agenttape.storage.documents import SUFFIXES

        unused = []
        for file in sorted(folder.glob("cassettes/*/*")):
            module = folder / f"{file.parent.name}.py"
            baseline = baseline_of(file) or file
            if (
                file.suffix in SUFFIXES
                and (self._is_test(module) or str(module) in self.modules)
                and str(module) not in self.spared
                and os.path.realpath(file) == str(file)
                and not {str(file), str(baseline)} & self.used
                and file.is_file()
                and _CASSETTE.search(file.read_bytes().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"))
            ):
                unused.append(file)
        return unused
