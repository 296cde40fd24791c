"""Every private name that the hooks on clients rely on is declared, and a release that lacks one is refused."""

import contextlib
import importlib

import pytest
from packaging.version import Version

import agenttape
from agenttape import clients
from agenttape.adapter import Seams
from agenttape.clients import awscrt, botocore, google_genai
from tests.sdk.apis import Chat
from tests.support.private_names import undeclared
from tests.support.removal import applicable, removed


def seams_of(package):
    module = importlib.import_module(f"agenttape.clients.{package.removesuffix('2')}")
    if package in ("requests", "botocore"):
        return module.install
    return module.seams(package) if package.startswith("httpx") else module.seams()


def installed():
    found = {}
    for package in ("openai", "anthropic", "httpx", "httpx2", "requests", "aiohttp", "urllib3", "botocore"):
        with contextlib.suppress(ImportError):
            found[package] = importlib.import_module(package)
    with contextlib.suppress(ImportError):
        importlib.import_module(
            "openai.lib.beta.agents"
        )  # Some of its modules cannot be the first to be imported.
    return found


def is_older(package):
    """Whether an SDK is older than the release from which on every name is required."""
    if package not in ("openai", "anthropic"):
        return False
    required_from = importlib.import_module(f"agenttape.clients.{package}")._NEWER
    return Version(INSTALLED[package].__version__).release < required_from


INSTALLED = installed()
TARGETS = [(package, target) for package in INSTALLED for target in applicable(seams_of(package))]


@pytest.mark.parametrize(("package", "target"), TARGETS)
def test_a_missing_name_is_an_error_that_names_the_version(package, target, provider, path):
    provider.respond(lambda request: "ok")
    api = Chat()
    with removed(target):
        if is_older(package) and target not in applicable(seams_of(package)):
            pytest.skip("a release this old need not have the name")
        with pytest.raises(agenttape.TapeError) as raised, agenttape.use_cassette(path, mode="record"):
            api.create()
    needing = [each for each, needed in TARGETS if needed == target]  # requests needs some of urllib3's too.
    assert any(f"{each} {INSTALLED[each].__version__}" in str(raised.value) for each in {package, *needing})
    assert f"{target.rpartition('.')[2].rpartition(':')[2]} is missing" in str(raised.value)
    assert provider.hits == 0


def test_no_private_name_is_undeclared():
    for package in ("requests", "aiohttp", "botocore"):
        pytest.importorskip(package)
    others = [google_genai.seams(), awscrt.install, botocore.install_boto3]
    assert undeclared(clients, Seams(*map(seams_of, INSTALLED), *others)) == []


async def test_an_old_aiohttp_is_refused_only_when_it_makes_a_request(provider, path, monkeypatch):
    aiohttp = pytest.importorskip("aiohttp")
    monkeypatch.setattr(aiohttp, "__version__", "3.11.18")
    with agenttape.use_cassette(path, mode="record"):
        pass
    async with aiohttp.ClientSession() as session:
        with (
            pytest.raises(agenttape.TapeError, match=r"aiohttp 3\.11\.18"),
            agenttape.use_cassette(path, mode="record"),
        ):
            await session.post(provider.env["OPENAI_BASE_URL"] + "/chat/completions", json={})
    assert provider.hits == 0
