"""Finding a call in the page, and keeping the place."""

from tests.drift.runs import loop, tool
from tests.viewer.reading import is_in_sight, place_in_url, press, selected_seq
from tests.viewer.runs import OUTAGE, POLICIES, retrieval

LONG = "\n".join({300: "the needle", 700: "a second needle"}.get(number, "hay") for number in range(1, 900))


def test_the_search_finds_any_text_and_scrolls_to_it(view):
    tools = [{"name": "read", "description": "Opens a spreadsheet."}]
    events = loop(("read", {"path": "C:\\temp", "say": '"hi"'}, {"text": LONG}), tools=tools)
    page = view([*events, retrieval("lost", POLICIES), tool("track", error=OUTAGE)])
    searches = {
        "C:\\temp": "2 of 5",
        '"hi"': "2 of 5",
        "spreadsheet": "1 of 5",
        "refunds.md": "1 of 5",
        "maintenance": "1 of 5",
        "parcels We refund": "1 of 5",
        "needle": "1 of 5",
    }
    for key in "12":
        press(page, "Escape", key)
        for search, found in searches.items():
            page.fill("#search", search)
            assert page.inner_text("#found") == f"{found} calls", search
            assert is_in_sight(page.locator("mark.current:visible")), search
        first, second = page.locator("mark:visible").all()
        press(page, "Enter", "n")
        assert (is_in_sight(first), is_in_sight(second)) == (False, True)
        press(page, "n")
        assert (is_in_sight(first), is_in_sight(second)) == (True, False)


def test_the_place_survives_another_view_a_reload_and_back(view):
    events = [tool("step", f"value {number}.") for number in range(80)]
    events[59] = tool("track", error=OUTAGE)
    page = view(events)

    def is_at(seq, view, **more):
        assert place_in_url(page) == {"view": view, "call": seq, **more}
        return selected_seq(page) == seq and is_in_sight(page.locator(".selected .name"))

    page.get_by_role("link", name="1 failed").click()
    assert is_at("60", "timeline")
    press(page, "j", "2")
    assert is_at("61", "conversation")
    page.reload()
    assert is_at("61", "conversation")
    page.fill("#search", "value 7")
    page.fill("#search", "value 77.")
    page.reload()
    assert is_at("78", "conversation", search="value 77.") and page.input_value("#search") == "value 77."
    press(page, "f")
    assert is_at("60", "conversation")
    page.go_back()
    assert is_at("78", "conversation", search="value 77.")
    for seq, name in [("61", "conversation"), ("61", "timeline"), ("1", "timeline")]:
        page.go_back()
        assert is_at(seq, name)
    page.go_forward()
    assert is_at("61", "timeline")


def test_the_place_follows_the_wheel_and_a_wrong_url_is_harmless(view):
    page = view([tool("step", number) for number in range(40)], place="#view=diff&call=%zz&run=old")
    assert place_in_url(page) == {"view": "timeline", "call": "1"}
    press(page, "2")
    page.mouse.move(600, 400)
    page.mouse.wheel(0, 2000)
    page.wait_for_function("() => !location.hash.endsWith('call=1')")
    assert int(place_in_url(page)["call"]) > 10
    press(page, "?")
    assert page.get_by_role("dialog").is_visible()
    press(page, "Escape")
    assert not page.get_by_role("dialog").is_visible()
