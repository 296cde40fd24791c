"""What a model call says outside its body: in its path, its query and its headers."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import parse_qs, unquote

from agenttape.cassette.event import Json

_DEPLOYMENT = re.compile(r"/(?:deployments|models?)/([^/:?]+)")
# The API's version, the mark of Anthropic's beta client, and credentials, which may differ in every run.
_TRANSPORT_QUERY = re.compile(
    r"api[-_]version|beta|code|sig|x-(amz|goog)-.*|.*(apikey|signature|secret|password)|(.*[-_])?(key|token|auth)",
    re.IGNORECASE,
)


def deployment_in(path: str) -> str | None:
    """The deployment or model that a path names, as Azure's do."""
    found = _DEPLOYMENT.search(path.partition("?")[0])
    return unquote(found[1]) if found else None


def settings_of(name: str, path: str, headers: Mapping[str, str]) -> Json:
    """The `settings` of a call to the model `name`. `path` may end in a query."""
    if not (path or headers):
        return {}
    deployment = deployment_in(path)
    settings = {
        "deployment": None if deployment == name else deployment,
        "query": compared_query(path.partition("?")[2]),
        "betas": _betas(headers),
    }
    return {key: value for key, value in settings.items() if value}


def compared_query(query: str) -> Json:
    """The parameters of a query string that are not transport."""
    if not query:
        return {}
    return {
        key: values if len(values) > 1 else values[0]
        for key, values in sorted(parse_qs(query, keep_blank_values=True).items())
        if not _TRANSPORT_QUERY.fullmatch(key)
    }


def _betas(headers: Mapping[str, str]) -> list[str]:
    lists = [value for name, value in headers.items() if name.lower() == "anthropic-beta"]
    if not lists:
        return []
    betas = {beta.strip() for beta in ",".join(lists).split(",")}
    # The `oauth` beta only says how the client signs in.
    return sorted(beta for beta in betas if beta and not beta.startswith("oauth-"))
