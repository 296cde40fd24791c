"""The ready `Call` for a framework's tool."""

from types import SimpleNamespace

from agenttape import adapter, use_cassette


def test_every_holder_is_changed_again_by_tools_that_overlapped(path):
    ran = []

    def run():
        basket, actions = ["shade"], SimpleNamespace(count=0)
        holders = {"actions": actions, "absent": None}
        exchanges = [
            adapter.begin(
                lambda item=item: adapter.ToolExecution(
                    "add", {"item": item}, state=basket, more_state=holders
                )
            )
            for item in ("lamp", "bulb")
        ]
        for exchange in exchanges:
            if exchange.live:
                ran.append(item := exchange.call.request["arguments"]["item"])
                basket.append(item)
                actions.count += 1
                exchange.finish("Added.")
            else:
                adapter.settle(exchange)
        return basket, actions.count

    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            assert run() == (["shade", "lamp", "bulb"], 2)
    assert ran == ["lamp", "bulb"]
