"""Sessions run in replay, as a part of the program. One that would write to a lasting database is a gap.

The network guard stops those that talk through a Python socket, such as Redis's. It sees no file and no
native driver.
"""

from __future__ import annotations

import functools
import os
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from agenttape.adapter import Hook
from agenttape_openai_agents.processor import active_tape

if TYPE_CHECKING:
    from agenttape.runtime.scope import ScopedTape

__tracebackhide__ = True

_WRITES = ("add_items", "pop_item", "clear_session")


def _lasting_file(path: object) -> str | None:
    """The path of a SQLite database, unless that is in memory or in the folder for temporary files."""
    if not path or ":memory:" in str(path):
        return None
    # Resolving links would block the event loop.
    full = os.path.abspath(str(path))
    return None if full.startswith(_temporary_folders) else str(path)


def _file_of(session: Any) -> str | None:
    return _lasting_file(session.db_path)


def _database_of(session: Any) -> str | None:
    url = session.engine.url
    if url.get_backend_name() == "sqlite":
        return _lasting_file(url.database)
    return f"the {url.get_backend_name()} database {url.database}"


def _reporting(place_of: Callable[[Any], str | None], original: Any) -> Any:
    async def write(session: Any, /, *args: Any, **kwargs: Any) -> Any:
        tape = cast("ScopedTape | None", active_tape())
        if tape and tape.options.offline and (place := place_of(session)):
            name = type(session).__name__
            tape.report_gap(
                "untaped_tool",
                f"tool:{name}",
                f"{name} writes to {place} for real, because a session runs in replay",
                "In tests, give it a database in memory or in a temporary folder.",
            )
        return await original(session, *args, **kwargs)

    return write


_temporary_folders = tuple(
    os.path.join(resolve(tempfile.gettempdir()), "") for resolve in (os.path.abspath, os.path.realpath)
)

_SESSIONS = {
    "agents.memory.sqlite_session:SQLiteSession": _file_of,
    "agents.extensions.memory.async_sqlite_session:AsyncSQLiteSession": _file_of,
    "agents.extensions.memory.sqlalchemy_session:SQLAlchemySession": _database_of,
}

SEAMS = [
    Hook(f"{session}.{name}", functools.partial(_reporting, place_of), subclasses=True, lazy=True)
    for session, place_of in _SESSIONS.items()
    for name in _WRITES
]
