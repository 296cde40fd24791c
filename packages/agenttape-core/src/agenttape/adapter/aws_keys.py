"""Which tapes give botocore placeholder credentials."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import cast

from agenttape.engine.engine import Engine
from agenttape.tape import Tape

_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".aws")


def uses_placeholders(tape: Tape) -> bool:
    """Whether no request of this tape can reach AWS.

    An empty `OPENAI_API_KEY` means that there is no key. botocore also looks in files and asks servers, and a
    placeholder would hide what it finds there from a call that is really sent.
    """
    options = tape.options
    if not options.offline or options.live or options.partial:
        return False
    hosts, recorded = options.allow_hosts.names(None), cast("Engine", tape).recorded
    if hosts and recorded and recorded.format == 1:
        return False  # Format 1 never taped boto3, so any of these may be a store that checks its keys.
    return not any(host.endswith(_DOMAINS) or fnmatchcase("s3.amazonaws.com", host) for host in hosts)
