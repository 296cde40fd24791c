"""Which tapes sign in to a cloud, and which get placeholders in place of its credentials."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from fnmatch import fnmatchcase
from typing import NamedTuple, cast

from agenttape.adapter.drivers import untaped
from agenttape.engine.engine import Engine
from agenttape.runtime import scope
from agenttape.tape import Tape


class Cloud(NamedTuple):
    """A provider whose clients look for credentials in files and on servers, and renew them from time to time."""

    domains: tuple[str, ...]
    sample_host: str
    """Tells whether a pattern in `allow_hosts`, such as `*`, covers this cloud."""

    def uses_placeholders(self, tape: Tape) -> bool:
        """Whether no request of this tape can reach the cloud.

        An empty `OPENAI_API_KEY` means that there is no key. A cloud's client also looks elsewhere, and a
        placeholder would hide what it finds there from a call that is really sent.
        """
        options = tape.options
        if not options.offline or options.live or options.partial:
            return False
        hosts, recorded = options.allow_hosts.names(None), cast("Engine", tape).recorded
        if hosts and recorded and recorded.format == 1:
            return False  # Format 1 never taped boto3, so any of these may be a store that checks its keys.
        return not any(host.endswith(self.domains) or fnmatchcase(self.sample_host, host) for host in hosts)

    def is_keyless(self) -> bool:
        """Whether the caller gets placeholders."""
        return any(map(self.uses_placeholders, scope.possible_tapes()))


AWS = Cloud((".amazonaws.com", ".amazonaws.com.cn", ".aws"), "s3.amazonaws.com")
GOOGLE = Cloud((".googleapis.com",), "aiplatform.googleapis.com")


def signing_in() -> AbstractContextManager[None]:
    """The scope of a real request for credentials. A replay in which nothing is live keeps its guard on."""
    return nullcontext() if any(tape.sealed for tape in scope.possible_tapes()) else untaped()
