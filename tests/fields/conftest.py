import socket
import ssl

import google.auth
import pytest

from tests.fields.server import Server


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running
        running.shutdown()


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    """No client may look for credentials, or for any host but this one."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.delenv("OPENAI_API_BASE")  # Azure's classes refuse it beside an endpoint.
    monkeypatch.delenv("GOOGLE_GENAI_USE_VERTEXAI", raising=False)
    monkeypatch.setattr(
        google.auth, "default", lambda *_, **__: pytest.fail("a client asked for credentials")
    )
    resolve = socket.getaddrinfo

    def getaddrinfo(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"a client asked for {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    # Each of some thousand clients would read the system's certificates, and none speaks TLS.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *args, **kwargs: None)
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *args, **kwargs: None)
