"""What the page shows of a call: documents, long results, timing, failures and other marks."""

import asyncio
import contextlib
import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from tests.drift.runs import llm, loop, tool
from tests.viewer.reading import is_in_sight, parts, press
from tests.viewer.runs import OUTAGE, POLICIES, record_fork, retrieval, three_tools

HELLO, WORLD = "\u0645\u0631\u062d\u0628\u0627", "\u0639\u0627\u0644\u0645"


def test_documents_and_texts_in_results_are_not_escaped(view):
    log = {"log": 'line one\nsaid "two"'}
    page = view([retrieval("lost parcel", POLICIES), tool("run", log), tool("fetch", json.dumps(log))])
    documents = page.locator('#details [data-label="document"]')
    assert documents.locator(".text").all_inner_texts() == [policy["content"] for policy in POLICIES]
    assert documents.locator(".caption").all_inner_texts() == [
        "1 of 2, policies/lost-parcels.md, score 0.91",
        "2 of 2, policies/refunds.md, score 0.7423",
    ]
    for _ in ("run", "fetch"):
        press(page, "j")
        assert parts(page)[-1] == ("result", 'log: |\n  line one\n  said "two"')


def test_a_long_line_of_an_outline_keeps_its_indent_where_it_wraps(view):
    page = view([tool("read", {"page": {"text": "word " * 60 + "end", "next": 2}})])
    assert parts(page)[-1] == ("result", f"page:\n  text: {'word ' * 60}end\n  next: 2")
    lefts = page.locator(".hanging").evaluate(
        """line => {
          const range = new Range();
          range.selectNodeContents(line);
          const edge = line.getBoundingClientRect().left;
          return [...range.getClientRects()].filter(box => box.width > 20).map(box => box.left - edge);
        }"""
    )
    assert len(lefts) > 3 and lefts == pytest.approx([lefts[0]] * len(lefts), abs=1) and lefts[0] > 10


def bars(page):
    """The left and right edge of each bar on the screen."""
    return page.locator(".bar").evaluate_all(
        "bars => bars.map(bar => bar.getBoundingClientRect()).map(box => [box.left, box.right])"
    )


def test_short_tools_in_parallel_look_unlike_short_tools_in_a_row(view):
    page = view(three_tools(parallel=False))
    in_a_row = bars(page)
    assert all(right - left > 10 for left, right in in_a_row)
    assert all(before[1] <= after[0] + 0.1 for before, after in itertools.pairwise(in_a_row))
    assert page.locator(".bracket, .parallel").count() == 0

    page = view(three_tools(parallel=True))
    lefts, rights = zip(*bars(page)[1:4], strict=True)
    assert min(rights) - max(lefts) > 10
    assert page.locator(".row:has(.bracket):has(.parallel) .name").all_inner_texts() == [
        "stock",
        "price",
        "reviews",
    ]
    press(page, "w")
    assert [round(right - left) for left, right in bars(page)[1:4]] == [3, 3, 3]


def test_each_way_of_failing_is_marked_and_explained(view):
    events = [
        tool("track", error=OUTAGE),
        {"kind": "tool", "name": "slow", "request": {}, "abandoned": "cancelled"},
        llm("Go on.", abandoned="closed"),
        llm("Go on.", response={"content": "Once upon", "finish_reason": "length"}),
        tool("subagent", rerun=True),
        tool("search", borrowed=True),
        tool("fine"),
    ]
    page = view(
        events, inputs={"order": 17}, starting_state=[{"source": "session", "read": [], "value": "Hi."}]
    )
    assert parts(page) == [("inputs", '{"order": 17}')]
    press(page, "o")
    page.locator("#details").get_by_text("Hi.").wait_for()
    marks = ["failed", "cancelled", "closed", "cut off", "rerun", "borrowed"]
    assert page.locator("#rows .badge").all_inner_texts() == marks
    assert sorted(page.get_by_role("link").all_inner_texts()) == sorted(f"1 {mark}" for mark in marks)
    press(page, "f")
    assert parts(page)[1:] == [
        ("error", "shop:CarrierError: the carrier did not answer"),
        ("cause", "httpx:HTTPStatusError: 503: Service Unavailable"),
        ("body", "detail: |\n  Down for maintenance.\n  Try again at 14:00."),
    ]
    press(page, "f")
    assert "It was cancelled" in page.inner_text("#details")
    press(page, "2")
    assert page.locator("#conversation .badge").all_inner_texts() == marks


def test_an_mcp_error_from_the_official_server_goes_through_record_view_and_diff(view_files, tmp_path):
    from mcp import Client

    from tests.http.test_mcp_calls import Shop

    async def record(shop, path):
        with agenttape.use_cassette(path, mode="record"):
            async with Client(shop.url) as client:
                await client.list_tools()
                return await client.call_tool("stock")

    old, new = tmp_path / "old.yaml", tmp_path / "new.yaml"
    # Playwright has this thread's event loop.
    with contextlib.closing(Shop()) as shop, ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, record(shop, old)).result()
        shop.broken = True
        result = thread.submit(asyncio.run, record(shop, new)).result()
    assert result.is_error

    page = view_files(old, new)
    assert page.locator(".change .headline").all_inner_texts() == ["breaking\nsuccess turned to error"]
    sides = page.locator(".selected > .sides > div")
    assert [side.locator(".badge").all_inner_texts() for side in sides.all()] == [[], ["failed"]]
    press(page, "1")
    assert page.locator(".row.failed .name").all_inner_texts() == ["stock"]
    assert parts(page)[-1] == ("error", result.content[0].text)
    assert page.locator(".bracket").count() == 0
    page.select_option("#run", index=0)
    assert parts(page)[-1] == ("result", "In stock.") and page.locator(".failed").count() == 0
    assert "tool stock  failed" in CliRunner().invoke(main, ["show", str(new)]).output


def test_a_fork_shows_where_it_began(view_files, tmp_path):
    page = view_files(record_fork(tmp_path / "run.yaml"))
    assert page.locator("#rows .badge").all_inner_texts() == ["borrowed", "fork"]
    page.get_by_role("link", name="fork").click()
    assert page.inner_text(".forks.selected .seq") == "3" and "The fork begins here" in page.inner_text(
        "#details"
    )


def test_cached_tokens_count_as_input(view):
    usage = {"input_tokens": 3, "output_tokens": 12, "cached_input_tokens": 9000, "total_input_tokens": 9003}
    page = view([llm("Hello.", response={"content": "Hi.", "usage": usage})])
    for where in ("#totals", "#details"):
        assert "9,003 in, 9,000 of them cached, 12 out" in page.inner_text(where)
    assert page.inner_text("#rows .tokens") == "9,015"


def test_arabic_stays_in_its_place(view):
    listed = f"The words are:\n- {HELLO}\n- {WORLD}"
    page = view(loop(("words", {}, [HELLO, WORLD, 3]), ("long", {}, [HELLO] * 20), user=HELLO, answer=listed))
    press(page, "2")
    # Where each Arabic word starts, from the left edge of the text that holds it.
    lefts = page.locator("#conversation .text").evaluate_all(
        r"""texts => texts.map(text => {
          const found = [], walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
          while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/[\u0600-\u06ff]+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            found.push(Math.round(range.getBoundingClientRect().left - text.getBoundingClientRect().left));
          }
          return found;
        }).filter(found => found.length)"""
    )
    question, inline, outlined, prose = lefts
    assert question == [0] and inline[0] < inline[1] < 120
    for items in (outlined, prose):
        assert len(set(items)) == 1 and 0 < items[0] < 40


def test_the_arrows_scroll_a_long_card_and_then_go_on(view):
    lines = "\n".join(f"line {number}" for number in range(39))
    page = view([tool("long", lines + " END"), tool("next")], place="#view=conversation")
    scrolled = "document.getElementById('conversation').scrollTop"
    press(page, "ArrowDown", "ArrowDown")
    assert page.evaluate(scrolled) > 100 and page.inner_text(".selected .name") == "long"
    press(page, "ArrowUp", "ArrowUp")
    assert page.evaluate(scrolled) == 0
    press(page, *["ArrowDown"] * 8)
    assert page.inner_text(".selected .name") == "next" and is_in_sight(page.locator(".selected .name"))
    press(page, "k")
    assert is_in_sight(page.locator(".selected .name"))
    press(page, "1", "ArrowRight", "End")
    page.wait_for_function("() => document.getElementById('details').scrollTop > 0")
    assert page.inner_text(".selected .name") == "long"
