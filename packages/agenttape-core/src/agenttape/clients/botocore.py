"""What botocore needs beyond the hook on urllib3: its credentials stay off the tape, and so do its random tokens.

A recording fetches credentials as it likes, with no event. A replay in which nothing is live fetches none.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
import uuid
from types import SimpleNamespace
from typing import Any

from agenttape.adapter import Hook, Needs, Patches, Seams
from agenttape.adapter.cloud_keys import AWS, signing_in
from agenttape.clients.urllib3_response import real_response
from agenttape.clients.versions import if_present
from agenttape.config import placeholder_keys
from agenttape.protocols import aws
from agenttape.runtime import scope

__tracebackhide__ = True

_USES_CRT = "boto3.s3.transfer:_should_use_crt"


def _from_environment() -> Any:
    """Returns the keys in the environment, which are placeholders unless the user has set them."""
    keys = [os.environ.get(name) or placeholder_keys.placeholder(name) for name in placeholder_keys.AWS]
    return sys.modules["botocore.credentials"].Credentials(*keys, os.environ.get("AWS_SESSION_TOKEN") or None)


@functools.cache
def _deferred_class() -> Any:
    class DeferredCredentials(sys.modules["botocore.credentials"].Credentials):  # type: ignore[misc]
        """A session keeps its credentials, and may outlive the replay. These look for real ones only then."""

        def __init__(self, resolver: Any) -> None:
            self._resolver, self._real = resolver, None

        def _current(self) -> Any:
            if AWS.is_keyless():
                return _from_environment()
            self._real = self._real or self._resolver.load_credentials()
            if self._real is None:
                raise sys.modules["botocore.exceptions"].NoCredentialsError
            return self._real

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self._current(), name)

        def get_frozen_credentials(self) -> Any:
            return self._current().get_frozen_credentials()

    return DeferredCredentials


def _loader(original: Any) -> Any:
    def load_credentials(resolver: Any) -> Any:
        if AWS.is_keyless():
            return _deferred_class()(resolver)
        with signing_in():
            return original(resolver)

    async def aload_credentials(resolver: Any) -> Any:
        """aiobotocore has credentials of its own classes. In a replay it finds the placeholders first."""
        with contextlib.nullcontext() if AWS.is_keyless() else signing_in():
            return await original(resolver)

    return aload_credentials if inspect.iscoroutinefunction(original) else load_credentials


def _fetcher(original: Any) -> Any:
    """Hooks a method that may ask a server, and whose result a replay can do without."""

    def fetch(*args: Any, **kwargs: Any) -> Any:
        if AWS.is_keyless():
            return None
        with signing_in():
            return original(*args, **kwargs)

    async def afetch(*args: Any, **kwargs: Any) -> Any:
        if AWS.is_keyless():
            return None
        with signing_in():
            return await original(*args, **kwargs)

    return afetch if inspect.iscoroutinefunction(original) else fetch


def _freezer(original: Any) -> Any:
    def get_frozen_credentials(credentials: Any) -> Any:
        return _from_environment().get_frozen_credentials() if AWS.is_keyless() else original(credentials)

    async def aget_frozen_credentials(credentials: Any) -> Any:
        return (
            _from_environment().get_frozen_credentials() if AWS.is_keyless() else await original(credentials)
        )

    return aget_frozen_credentials if inspect.iscoroutinefunction(original) else get_frozen_credentials


def _signer(original: Any) -> Any:
    def get_auth_instance(signer: Any, *args: Any, **kwargs: Any) -> Any:
        if signer._credentials is not None or not AWS.is_keyless():
            return original(signer, *args, **kwargs)
        # The client was built before the tape opened, and found no credentials.
        stand_in = object.__new__(type(signer))
        vars(stand_in).update(vars(signer), _credentials=_from_environment())
        return original(stand_in, *args, **kwargs)

    return get_auth_instance


def _timeout_setter(original: Any) -> Any:
    def set_socket_timeout(raw: Any, timeout: float) -> None:
        if (real := real_response(raw)) is not None:
            original(real, timeout)

    return set_socket_timeout


def _note_tokens(patches: Patches) -> None:
    """Each session holds the function that makes up tokens, so the hook goes on the module that it calls."""

    def uuid4() -> uuid.UUID:
        token = uuid.uuid4()
        aws.note_token(str(token))
        return token

    patches.set(sys.modules["botocore.handlers"], "uuid", SimpleNamespace(**{**vars(uuid), "uuid4": uuid4}))


def _transfer_chooser(original: Any) -> Any:
    def should_use_crt(config: Any) -> bool:
        """The Common Runtime's transfers cannot be recorded. The classic ones move the same bytes through urllib3."""
        if not original(config):
            return False
        tape = scope.responsible()
        return tape is None or tape.mode == "passthrough"

    return should_use_crt


# Without this hook, the network guard stops such a transfer.
install_boto3 = Seams(Hook(_USES_CRT, _transfer_chooser, when=if_present(_USES_CRT)))

install = Seams(
    Hook("botocore.credentials:CredentialResolver.load_credentials", _loader, subclasses=True),
    Hook("botocore.credentials:RefreshableCredentials._refresh", _fetcher, subclasses=True),
    Hook("botocore.credentials:RefreshableCredentials.get_frozen_credentials", _freezer, subclasses=True),
    Hook("botocore.tokens:DeferredRefreshableToken._refresh", _fetcher),
    Hook("botocore.utils:IMDSRegionProvider.provide", _fetcher),
    Hook("botocore.signers:RequestSigner.get_auth_instance", _signer),
    Needs("botocore.signers:RequestSigner._credentials"),
    Hook("botocore.response:set_socket_timeout", _timeout_setter),
    Needs("botocore.handlers:generate_idempotent_uuid.uuid4"),
    _note_tokens,
)
