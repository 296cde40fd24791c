import os
from pathlib import Path

import pytest

import agenttape
from examples.incident import app
from examples.incident.walkthrough import send_again, walk_through
from tests.support.server import FakeProvider

CASSETTE = Path(__file__).parent / "cassettes" / "cancelled_order.yaml"


@pytest.mark.agenttape(CASSETTE, mode="replay")
def test_bad_news_reaches_the_customer(tape, monkeypatch):
    """The test that the incident became. It needs no model, no order and no earlier turn."""
    monkeypatch.setattr(app, "ORDERS", {})
    assert "cancelled" in send_again(app.create_app(instructions=app.FIXED), CASSETTE)
    tape.assert_called_with("order_status", order_id=17)


def test_the_walkthrough(tmp_path, monkeypatch, capsys, request):
    if request.config.getoption("--tape-locked") or os.environ.get("AGENTTAPE_LOCKED"):
        pytest.skip("it records and forks, which locked tapes forbid")
    with FakeProvider() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        fixed = walk_through(tmp_path, provider)
        with agenttape.use_cassette(fixed, mode="replay"):
            assert "cancelled" in send_again(app.create_app(instructions=app.FIXED), fixed)
    printed = capsys.readouterr().out
    assert "Where is it? -> 500" in printed
    assert "JSONDecodeError" in printed
    assert (provider.hits, len(list(tmp_path.iterdir()))) == (4, 2)
