import pytest

from tests.pydantic_ai.support import bodies


@pytest.fixture(autouse=True)
def no_bodies_yet():
    bodies.clear()
