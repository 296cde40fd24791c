"""A ReAct scratchpad, whose prompts together grow with the square of its steps."""

import tracemalloc

from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from agenttape.viewer.page import page as page_of
from tests.viewer.reading import parts, press
from tests.viewer.runs import scratchpad, write_run


def test_a_long_run_and_its_diff_are_shown_and_a_prompt_is_put_together_on_demand(view_files, tmp_path):
    old = write_run(tmp_path / "old.json", scratchpad(400))
    new = write_run(tmp_path / "new.json", scratchpad(400, system="Think hard, then act.", odd_step=300))
    page = view_files(old, new)
    assert (tmp_path / "page.html").stat().st_size < 1_000_000  # The prompts of one run are 5 MB.
    press(page, "j")
    assert page.inner_text(".selected ins") == "a stowaway"
    press(page, "1", "End")
    added = "Thought: open box 398.\nObservation: The box holds 399 lamps.\n"
    assert parts(page)[0] == ("user", added)
    assert page.inner_text("#details .caption") == "added to the prompt of call 797"
    page.get_by_text("Whole prompt").click()
    page.get_by_role("button", name="Show all").click()
    whole = page.locator("#details details .text").text_content()
    start = "Think hard, then act.\nQuestion: what is in the warehouse?\nThought: open box 0.\n"
    assert whole.startswith(start) and whole.endswith(added) and whole.count("Observation") == 399


def test_the_page_and_the_memory_to_make_it_grow_linearly(tmp_path):
    def cost(steps):
        runs = [scratchpad(steps, odd_step=odd, padding=" More." * 300) for odd in (None, 2)]
        paths = [write_run(tmp_path / f"{steps}-{side}.json", run) for side, run in enumerate(runs)]
        tracemalloc.start()
        try:
            cassettes = [agenttape.load(path) for path in paths]
            size = len(page_of(cassettes, agenttape.diff(*cassettes)))
            return size, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    cost(3)  # This pays for the imports.
    for small, large in zip(cost(15), cost(75), strict=True):
        assert large < 6 * small


def test_show_prints_what_each_prompt_adds(tmp_path):
    path = write_run(tmp_path / "run.yaml", scratchpad(3))
    printed = CliRunner().invoke(main, ["show", str(path)]).output
    assert printed.count("Question") == 1 and "(added to the prompt of call 3)" in printed
