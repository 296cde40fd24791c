import pytest

from tests.pydantic_ai.support import bodies
from tests.support import aws


@pytest.fixture(autouse=True)
def no_bodies_yet():
    bodies.clear()


@pytest.fixture(autouse=True)
def no_aws_account(monkeypatch):
    aws.isolate(monkeypatch)
