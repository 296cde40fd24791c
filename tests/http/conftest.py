import pytest

import agenttape
from tests.http.clients import CLIENTS
from tests.http.site import Site


@pytest.fixture
def site():
    server = Site()
    yield server
    server.stop()


@pytest.fixture(params=CLIENTS)
async def client(request):
    made = CLIENTS[request.param]()
    yield made
    await made.close()


@pytest.fixture
def twice(site, path):
    """Record a program, replay it with no request reaching the site, and give both outcomes."""

    async def run(program, **arguments):
        with agenttape.use_cassette(path, mode="record", **arguments):
            live = await program()
        hits = site.hits
        with agenttape.use_cassette(path, **arguments):
            replayed = await program()
        assert site.hits == hits
        return live, replayed

    return run
