"""Runs pytest for a throwaway project inside this process, where the frameworks are loaded already."""

import sys

# What other tests leave to the garbage collector can end up in this run's warnings and logs.
# The plugin for unraisable exceptions collects garbage several times a run, which is slow in a large process.
_OPTIONS = "-p agenttape.pytest_plugin -W ignore --show-capture=no -p no:unraisableexception"


class InnerPytest:
    def __init__(self, pytester, monkeypatch):
        self._pytester = pytester
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setattr(sys, "dont_write_bytecode", True)  # A file may be edited within the second.
        monkeypatch.syspath_prepend(pytester.path)
        # pytester would take away the modules and import hooks that a run adds, which later tests rely on.
        for snapshot in ("SysModulesSnapshot", "SysPathsSnapshot"):
            monkeypatch.setattr(f"_pytest.pytester.{snapshot}.restore", lambda snapshot: None)
        pytester.makeini(f"[pytest]\naddopts = {_OPTIONS}")

    def __call__(self, *flags):
        try:
            return self._pytester.runpytest_inprocess(*flags)
        finally:
            for file in self._pytester.path.glob("*.py"):
                sys.modules.pop(file.stem, None)
