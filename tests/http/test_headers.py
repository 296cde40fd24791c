"""The headers that count, the host, and faults under urllib3's `Retry`."""

import re

import pytest
import requests
from requests.adapters import HTTPAdapter, Retry

import agenttape
from agenttape import CassetteError, Fault, Match, MismatchError, use_cassette
from tests.http.site import DROP


@pytest.mark.parametrize(
    ("header", "named"),
    [("Range", []), ("X-Amz-Target", []), ("Last-Event-ID", []), ("X-Tenant", ["x-TENANT"])],
)
async def test_each_value_of_a_header_gets_its_own_answer(client, site, path, header, named):
    url = site.on("/file", lambda seen: seen.headers[header.lower()] * 4)
    match = Match(order="any", headers=named)

    async def fetch(values):
        return b"".join([(await client.fetch("GET", url, headers={header: each})).content for each in values])

    with use_cassette(path, mode="record", match=match):
        await fetch("ABC")
    with use_cassette(path, match=match):
        assert await fetch("CBA") == b"CCCCBBBBAAAA"
    with pytest.raises(MismatchError, match=header.lower()), use_cassette(path, match=match):
        await fetch("D")
    assert site.hits == 3


def test_other_headers_are_not_stored_and_a_named_secret_is_redacted(site, path):
    url, match = site.on("/", "ok"), Match(headers=["Authorization"])
    for mode, word in (("record", "first"), ("replay", "second")):
        with use_cassette(path, mode=mode, match=match):
            requests.get(url, headers={"Authorization": f"Bearer {word}-a8Zk39dLq0", "X-Tenant": word})
    assert "first" not in path.read_text() and site.hits == 1


HOST = {"url": re.compile(r"^http://[^/]+")}


@pytest.mark.parametrize("match", [Match(ignore=["url"]), Match(fuzzy=HOST)])
def test_a_rule_frees_the_host(site, path, match):
    with use_cassette(path, mode="record"):
        requests.get(site.on("/a", "ok"))
    with use_cassette(path, match=match) as tape:
        assert requests.get(f"http://localhost:{site.server_port}/a").text == "ok"
    assert not agenttape.diff(path, tape, match=match) and agenttape.diff(path, tape)
    with pytest.raises(MismatchError, match="method"), use_cassette(path, match=match):
        requests.delete(f"{site.url}/a")
    assert site.hits == 1


@pytest.mark.parametrize(
    ("fuzzy", "url"),
    [
        ({}, "localhost:{}/a/1"),
        (HOST, "localhost:{}/b/1"),
        ({"url": re.compile(r"\d+$")}, "localhost:{}/a/2"),
    ],
)
def test_a_rule_frees_only_what_it_matches(site, path, fuzzy, url):
    with use_cassette(path, mode="record"):
        requests.get(site.on("/a/1", "ok"))
    with pytest.raises(MismatchError, match=r"\n    url "), use_cassette(path, match=Match(fuzzy=fuzzy)):
        requests.get("http://" + url.format(site.server_port))


@pytest.mark.parametrize("kind", ["http", "rpc"])
@pytest.mark.parametrize("damaged", ["7", "[]", "text", "false"])
def test_a_native_that_is_no_mapping(site, path, kind, damaged):
    url = site.on("/", {"jsonrpc": "2.0", "id": 1, "result": 3})
    body = {"jsonrpc": "2.0", "id": 1, "method": "sum"} if kind == "rpc" else {"a": 1}
    with use_cassette(path, mode="record"):
        requests.post(url, json=body)
    text, count = re.subn(r"(?s)    native:.*", f"    native: {{http: {damaged}}}\n", path.read_text())
    assert count == 1
    path.write_text(text)
    with pytest.raises(CassetteError, match=r"line \d+"), use_cassette(path):
        requests.post(url, json=body)


def outcome(url, method, retry):
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=retry))
        try:
            response = session.request(method, url)
        except requests.RequestException as error:
            return type(error)
        return response.status_code, len(response.raw.retries.history) if response.raw.retries else 0


@pytest.mark.parametrize(
    ("fault", "times", "method", "retry"),
    [
        ("server_error", 2, "GET", Retry(2, status_forcelist=[500])),
        ("server_error", 3, "GET", Retry(2, status_forcelist=[500])),
        ("server_error", 3, "GET", Retry(2, status_forcelist=[500], raise_on_status=False)),
        ("server_error", 1, "GET", Retry(2)),
        ("server_error", 1, "POST", Retry(2, status_forcelist=[500])),
        ("rate_limit", 1, "GET", Retry(2)),
        ("rate_limit", 1, "GET", 0),
        ("disconnect", 2, "GET", 2),
        ("disconnect", 3, "GET", 2),
        ("disconnect", 1, "POST", 2),
        ("disconnect", 1, "GET", 0),
    ],
)
def test_a_fault_is_retried_as_the_real_failure_is(site, path, fault, times, method, retry):
    status = 429 if fault == "rate_limit" else 500
    flaky = site.on(
        "/flaky",
        lambda _: DROP if fault == "disconnect" and site.hits <= times else "ok",
        status=lambda _: status if site.hits <= times else 200,
        headers={"Retry-After": "0"} if fault == "rate_limit" else {},
    )
    real = outcome(flaky, method, retry)
    with use_cassette(path, mode="record"):
        outcome(flaky, method, retry)
    hits, faults = site.hits, [Fault("http", fault, times=times, retry_after=0)]
    with use_cassette(path, faults=faults, match=Match(unplayed="allow")):
        assert outcome(flaky, method, retry) == real
    assert site.hits == hits


def test_a_timeout_is_retried(site, path):
    url = site.on("/", "ok")
    with use_cassette(path, mode="record", faults=[Fault("http", "timeout", times=2)]):
        assert outcome(url, "GET", 2) == (200, 2)
    for retry, error in ((0, requests.ReadTimeout), (Retry(0), requests.ConnectionError)):
        with use_cassette(path, mode="passthrough", faults=[Fault("http", "timeout")]):
            assert outcome(url, "GET", retry) is error
    assert site.hits == 1
