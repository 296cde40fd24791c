import pytest

from tests.core.model import World


@pytest.fixture
def world():
    return World()
