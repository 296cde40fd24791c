"""Importing this fails if the unrelated PyPI project is installed into the same `agenttape` folder.

Its files may have replaced ours, `__init__.py` too, so the check hangs on packages that only we have.
"""

from __future__ import annotations

import os
import re
import sys


def _check() -> None:
    for folder in filter(lambda entry: entry.endswith("-packages"), sys.path):
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        if any(re.fullmatch(r"(?i)agenttape-\d[^-]*\.dist-info", name) for name in names if name[0] in "aA"):
            raise ImportError(
                f"Two projects named agenttape are installed in {folder}: AgentTape (agenttape-core) and the "
                "unrelated `agenttape` from PyPI. They overwrite each other's files. Run "
                "`pip uninstall agenttape agenttape-core`, then install AgentTape again from its repository."
            )


_check()
