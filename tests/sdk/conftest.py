import pytest

from tests.sdk.apis import OPEN, settled


@pytest.fixture(autouse=True)
async def close_clients():
    """An async client that is left to the collector would be closed on some later test's loop."""
    yield
    while OPEN:
        await settled(OPEN.pop().close())
