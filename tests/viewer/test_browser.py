"""The page in a real browser."""

import pytest

from tests.drift.runs import llm, loop, tool
from tests.viewer.reading import is_in_sight, press, selected_seq

LOOKUP = ("lookup", {"id": 17}, {"status": "shipped", "total": 40})
REFUND = ("refund", {"amount": 40}, "Refunded in full.")
MARKUP = "</script><!--<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"> $data &amp;"


def test_the_waterfall_shows_overlap_nesting_and_failure(view):
    page = view(
        [
            tool("outer", seq=1, started_ms=0, duration_ms=1000),
            tool(
                "beside", started_ms=500, duration_ms=500, error={"type": "KeyError", "message": "no order"}
            ),
            llm("inner", parent=1, started_ms=250, duration_ms=250),
        ]
    )
    assert page.locator("#rows .name").all_inner_texts() == ["outer", "gpt-4o-mini", "beside"]
    outer, *others = (bar.bounding_box() for bar in page.locator(".bar").all())
    shares = [share / outer["width"] for bar in others for share in (bar["x"] - outer["x"], bar["width"])]
    assert shares == pytest.approx([0.25, 0.25, 0.5, 0.5], abs=0.01)
    left = [kind.bounding_box()["x"] for kind in page.locator("#rows .kind").all()]
    assert left[0] == left[2] < left[1]
    page.get_by_role("option", name="beside").click()
    assert "KeyError: no order" in page.inner_text("#details") and "1 failed" in page.inner_text("#totals")


def test_the_keyboard_reaches_calls_views_search_and_theme(view):
    page = view(loop(LOOKUP, REFUND, params={"temperature": 0}))
    assert "tokens 150 in, 30 out" in page.inner_text("#totals")
    press(page, "j")
    assert page.locator("#details .text").all_inner_texts() == [
        '{"id": 17}',
        '{"status": "shipped", "total": 40}',
    ]
    press(page, "End")
    page.get_by_text("Whole prompt: 6 messages").press("Enter")
    page.locator("#details").get_by_text("Refunded in full.").wait_for()
    press(page, "2")
    labels = " ".join(page.locator("#conversation .label").all_inner_texts())
    assert labels == "system user calls arguments result calls arguments result assistant"
    press(page, "/")
    page.keyboard.type("IN FULL.")
    assert page.locator("mark:visible").all_inner_texts() == ["in full."]
    assert page.inner_text("#found") == "1 of 5 calls"
    press(page, "Escape")
    assert page.locator(".card").count() == 5

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.get_by_role("button", name="Light").wait_for()
    assert page.evaluate(background) != light
    press(page, "t")
    assert page.evaluate(background) == light


def test_the_diff_is_side_by_side_even_on_a_phone(view):
    page = view(
        loop(LOOKUP, REFUND), loop(("lookup", {"id": 17}, {"status": "shipped"}), REFUND, system="Be kind.")
    )
    assert page.locator(".change .badge").all_inner_texts() == ["wording", "breaking"]
    assert page.locator("del").all_inner_texts() == ["brief", "40"] and page.inner_text("ins") == "kind"
    page.get_by_label("Only changes").check()
    assert page.locator(".pair").count() == 2
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("del").first.bounding_box()["x"] < 180 < page.locator("ins").bounding_box()["x"]
    for key in "312":
        press(page, key)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.select_option("#run", index=0)
    assert "Be brief." in page.inner_text("#conversation")


def test_recorded_text_stays_text(view):
    def run(text):
        return loop((text, {text: text}, text), system=text, user=text, answer=text, model=text)

    page = view(run(MARKUP), run(MARKUP + "!"), name="<b>&amp;", note=MARKUP)
    for key in "312":
        press(page, key)
        assert MARKUP in page.inner_text("main")
        assert page.locator("img, b").count() == 0 and page.locator("script").count() == 2
    assert MARKUP in page.inner_text("#totals") and page.title().startswith("<b>&amp;0.yaml")


def test_2000_events_are_drawn_only_near_the_screen_and_their_one_failure_is_found(view, tmp_path):
    events = loop(*(("step", {"n": n}, f"value {n}.") for n in range(1000)))
    del events[1499]["response"]
    events[1499]["error"] = {"message": "The one failure."}
    page = view(events)
    assert (tmp_path / "page.html").stat().st_size < 1_000_000
    assert page.locator("#rows .row").count() == 2001 and page.locator(".bar").count() < 200
    page.evaluate("document.getElementById('rows').scrollTop = 32 * 1000")
    page.locator("#call-1005 .bar").wait_for()
    page.get_by_role("link", name="1 failed").click()
    assert selected_seq(page) == "1500" and is_in_sight(page.locator(".selected .bar"))
    press(page, "2", "End")
    assert 0 < page.get_by_text("Done.").last.bounding_box()["y"] < 700
    page.fill("#search", "value 987.")
    assert page.locator(".card").count() == 1
    press(page, "Enter", "f")
    assert is_in_sight(page.locator("#conversation").get_by_text("The one failure."))


def test_an_empty_cassette(view):
    assert "no calls" in view([]).inner_text("main")
