"""The secrets that a framework's object sends outside its requests, for `Call.credentials`."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from agenttape.redaction.headers import credentials

_KEY_FIELDS = ("api_key", "auth_token", "access_token", "admin_api_key", "_azure_ad_token")


def credentials_of(*holders: Any) -> list[str]:
    """The keys and secret headers in some model objects, clients, or mappings of a call's keywords."""
    # Importing pydantic is slow, and there can be no SecretStr before something else has imported it.
    secret_type = getattr(sys.modules.get("pydantic.types"), "SecretStr", None)
    found: list[str] = []
    for holder in holders:
        is_mapping = type(holder) is dict or isinstance(holder, Mapping)
        for name, value in (holder if is_mapping else getattr(holder, "__dict__", {})).items():
            if value is None:
                continue
            cls = type(value)
            if cls is secret_type:
                found.append(value.get_secret_value())
            elif cls is str:
                if value and name in _KEY_FIELDS:
                    found.append(value)
            elif str(name).endswith("headers") and isinstance(value, Mapping) and value:
                found += credentials((key, item) for key, item in value.items() if isinstance(item, str))
    return found
