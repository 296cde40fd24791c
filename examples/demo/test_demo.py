from tests.support.process import run_python


def test_the_demo_records_replays_and_shows_a_miss(tmp_path):
    output = run_python("-m", "examples.demo", cwd=tmp_path, env={"OPENAI_BASE_URL": None}).stdout

    assert "a scripted server" in output
    assert output.count("Done. Refunded 40 dollars for order 1042.") == 2
    assert "ledger: [(1042, 40)] (unchanged" in output
    assert "MismatchError" in output
    assert list(tmp_path.iterdir()) == []
