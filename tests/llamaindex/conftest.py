import pytest

from tests.llamaindex.support import Witness


@pytest.fixture(autouse=True)
def settings(llamaindex_settings):
    return llamaindex_settings


@pytest.fixture
def witness(settings):
    return Witness(settings)
