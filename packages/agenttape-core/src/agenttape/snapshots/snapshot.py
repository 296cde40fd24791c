"""One configuration, with what is known about it."""

from __future__ import annotations

import copy
import datetime as dt
import getpass
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical, dotted, unnumbered
from agenttape.cassette.values import BadValue, decode, encode
from agenttape.config.settings import redactor_under, settings
from agenttape.errors import UsageError
from agenttape.redaction import Redactor
from agenttape.snapshots import parts

FORMAT = 1
MARK = "agenttape_snapshot"
SHORT = 12
DETAILS = ("name", "version", "description", "author", "created_at", "parent", "tags", "answered_by")


class Snapshot:
    """A configuration from plain values. Secrets are redacted at once.

    A part that is None is not held: applying the snapshot leaves it alone. Reading a part gives a copy.
    """

    version: int | None = None
    """Its number under its name, once it is in a store."""
    path: Path | None = None
    answered_by: str | None = None
    """The model that answered for `model`, where a recording showed it to be another."""

    def __init__(
        self,
        name: str | None = None,
        *,
        model: str | None = None,
        params: Mapping[str, Any] | None = None,
        system_prompt: str | None = None,
        tools: Iterable[Any] | None = None,
        config: Any = None,
        description: str | None = None,
        author: str | None = None,
        parent: Snapshot | str | None = None,
        tags: str | Iterable[str] = (),
        redact: Iterable[str | re.Pattern[str]] = (),
    ) -> None:
        redactor = redactor_for(redact)
        given = dict(zip(parts.PARTS, (model, params, system_prompt, tools, config), strict=True))
        try:
            self._content: Json = redactor.value(encode(parts.normal(given)))
        except BadValue as error:
            raise UsageError(f"{dotted(error.path[:8])} cannot be kept in a snapshot: {error}") from None
        self.name = None if name is None else label("name", name, redactor)
        self.description = _text("description", description, redactor)
        self.author = _text("author", author or _user(), redactor)
        self.parent = parent.hash if isinstance(parent, Snapshot) else _text("parent", parent, redactor)
        """The hash of the snapshot that this one follows."""
        self.tags = labels(tags, redactor)
        self.created_at: str | None = dt.datetime.now().astimezone().isoformat(timespec="seconds")

    @classmethod
    def _restored(cls, stored: Json, path: Path) -> Snapshot:
        """As it stands in a file. Redacting again could change its hash."""
        snapshot = cls.__new__(cls)
        vars(snapshot).update({key: stored.get(key) for key in DETAILS}, path=path)
        snapshot.tags = tuple(snapshot.tags or ())
        snapshot._content = {part: stored[part] for part in parts.PARTS if stored.get(part) is not None}
        return snapshot

    @property
    def model(self) -> str | None:
        return self._part("model")  # type: ignore[no-any-return]

    @property
    def params(self) -> Json | None:
        return self._part("params")  # type: ignore[no-any-return]

    @property
    def system_prompt(self) -> str | None:
        return self._part("system_prompt")  # type: ignore[no-any-return]

    @property
    def tools(self) -> list[Json] | None:
        return self._part("tools")  # type: ignore[no-any-return]

    @property
    def config(self) -> Json | None:
        return self._part("config")  # type: ignore[no-any-return]

    def _part(self, name: str) -> Any:
        try:
            return decode(self._content.get(name))
        except BadValue as error:
            raise UsageError(f"the {name} of snapshot {self.label} cannot be read: {error}") from None

    @property
    def hash(self) -> str:
        """SHA-256 of the five parts. The name, the tags and the other details are not in it."""
        return hashlib.sha256(canonical(unnumbered(self._content)).encode("utf-8", "replace")).hexdigest()

    @property
    def label(self) -> str:
        """Such as `support@2`."""
        return f"{self.name}@{self.version}" if self.version else self.name or self.hash[:SHORT]

    def to_dict(self) -> Json:
        """Plain values, as its file holds them."""
        details = {key: getattr(self, key) for key in DETAILS} | {"tags": list(self.tags)}
        known = {key: value for key, value in details.items() if value}
        return {MARK: FORMAT, **known, "hash": self.hash, **copy.deepcopy(self._content)}

    def __eq__(self, other: object) -> bool:
        return self.hash == other.hash if isinstance(other, Snapshot) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.hash)

    def __repr__(self) -> str:
        return f"<Snapshot {self.label}: {self.hash[:SHORT]}>"


def redactor_for(extra: Iterable[str | re.Pattern[str]] = ()) -> Redactor:
    """Returns a redactor with the `redact` setting of the working directory's project."""
    # A JWT's claims change with each token, and would change the snapshot's hash.
    return redactor_under(settings(Path.cwd()), extra, keep_claims=False)


def label(what: str, text: Any, redactor: Redactor) -> str:
    if not isinstance(text, str) or not text.strip() or not text.isprintable() or len(text) > 200:
        raise UsageError(f"a snapshot's {what} must be one line of at most 200 characters, not {text!r:.220}")
    if what == "name" and re.search(r"@\d+$", text):
        raise UsageError(f"{text!r} cannot be a name: @ and a number stand for a version")
    return redactor.text(str.__str__(text))


def labels(tags: str | Iterable[str], redactor: Redactor) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label("tag", tag, redactor) for tag in _listed(tags)))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _text(what: str, text: Any, redactor: Redactor) -> str | None:
    if text is not None and not isinstance(text, str):
        raise UsageError(f"a snapshot's {what} must be text, not a {type(text).__name__}")
    return redactor.text(text.encode("utf-8", "replace").decode()) if text else None


def _user() -> str | None:
    try:
        return os.environ.get("GIT_AUTHOR_NAME") or getpass.getuser()
    except (KeyError, OSError):
        return None
