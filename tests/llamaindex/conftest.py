import pytest

from tests.llamaindex.support import Witness


@pytest.fixture(autouse=True)
def settings(llamaindex_settings):
    return llamaindex_settings


@pytest.fixture
def witness(settings):
    return Witness(settings)


def pytest_configure(config):
    # LlamaIndex's workflows inspect every attribute of an agent, which pydantic warns of thousands of times.
    config.addinivalue_line("filterwarnings", "ignore::pydantic.PydanticDeprecationWarning:inspect")
