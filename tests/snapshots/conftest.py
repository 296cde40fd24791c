import gc

import pytest

from agenttape.snapshots import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Store()


@pytest.fixture(autouse=True)
def _no_certificates(tmp_path, monkeypatch):
    """Each SDK client would read the system's certificates, which loopback HTTP does not need."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture(autouse=True, scope="package")
def _no_collection():
    """Importing four frameworks sets off seconds of garbage collection that frees nothing."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
