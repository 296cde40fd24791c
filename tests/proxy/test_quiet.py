"""Recording through the proxy again moves only the cassette's date."""

from tests.proxy.support import Proxy, chat


def test_only_the_date_moves(provider, tmp_path):
    path, texts = tmp_path / "chat.yaml", []
    for _ in range(2):
        provider.replies("It shipped.", "On Monday.")
        with Proxy(path, "--mode=record", f"--upstream=openai={provider.url}") as proxy:
            for body in (chat("Where is order 17?"), chat("When?", stream=True)):
                assert proxy.ask("/openai/chat/completions", body).status == 200
        texts.append([line for line in path.read_text().splitlines() if not line.startswith("recorded_at")])
    assert texts[0] == texts[1] and provider.hits == 4
