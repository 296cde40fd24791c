"""A fault under the user's urllib3 `Retry`, which works below the place where requests is taped."""

from __future__ import annotations

import sys
from typing import Any

__tracebackhide__ = True


class Retries:
    """Spends an adapter's `max_retries` on injected faults, as urllib3 would on real failures."""

    def __init__(self, adapter: Any, request: Any) -> None:
        self.left = adapter.max_retries
        self._request = request
        self._requests, self._low = sys.modules["requests"], sys.modules["urllib3"].exceptions

    def after_reply(self, raw: Any) -> bool:
        """Whether to send the request again. Raises if the retries are used up and the `Retry` says to."""
        request = self._request
        if not self.left.is_retry(request.method, raw.status, bool(raw.headers.get("Retry-After"))):
            return False
        try:
            self.left = self.left.increment(request.method, request.path_url, response=raw)
        except self._low.MaxRetryError as error:
            if self.left.raise_on_status:
                raise self._requests.exceptions.RetryError(error, request=request) from error
            return False
        self.left.sleep(raw)
        return True

    def after_error(self, error: BaseException) -> bool:
        """Whether to send the request again, after a failure before any reply."""
        request, cause = self._request, self._as_urllib3(error)
        if cause is None:
            return False
        try:
            self.left = self.left.increment(request.method, request.path_url, error=cause)
        except self._low.MaxRetryError as spent:
            is_connect_timeout = isinstance(error, self._requests.ConnectTimeout)
            made = self._requests.ConnectTimeout if is_connect_timeout else self._requests.ConnectionError
            raise made(spent, request=request) from spent
        except self._low.HTTPError:  # The `Retry` does not cover this failure, or this method.
            return False
        self.left.sleep()
        return True

    def _as_urllib3(self, error: BaseException) -> BaseException | None:
        if isinstance(error, self._requests.ConnectTimeout):
            cause: BaseException = self._low.ConnectTimeoutError(str(error))
        elif isinstance(error, self._requests.Timeout):
            cause = self._low.ReadTimeoutError(None, self._request.path_url, str(error))
        elif isinstance(error, self._requests.ConnectionError):
            cause = self._low.ProtocolError(str(error))
        else:
            return None
        return cause
