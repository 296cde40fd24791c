"""The page of two runs."""

from tests.drift.runs import tool
from tests.viewer.reading import place_in_url, press, selected_seq
from tests.viewer.runs import write_run


def test_values_that_print_alike_are_told_apart(view):
    pairs = {
        "total": ({"$type": "decimal", "value": "9.50"}, "9.50"),
        "size": ({"$type": "tuple", "value": [1, 2]}, [1, 2]),
        "scan": ({"$type": "bytes", "value": "AAAA"}, {"$type": "bytes", "value": "BBBB"}),
        "count": (1, "1"),
        "lines": ("one two\nthree", "one two\r\nthree"),
        "accent": ("a caf\u00e9 here", "a cafe\u0301 here"),
        "hidden": ("one two", "one\u200b two"),
    }
    page = view(*([tool(name, values[side]) for name, values in pairs.items()] for side in (0, 1)))
    old, new = (page.locator(f".change .sides > :nth-child({side})").all_inner_texts() for side in (1, 2))
    assert list(zip(old, new, strict=True)) == [
        ('(decimal) "9.50"', '"9.50"'),
        ("(tuple) [1, 2]", "[1, 2]"),
        ("AAAA", "BBBB"),
        ("1", '"1"'),
        ("one two\\nthree", "one two\\r\\nthree"),
        ("a caf\\xe9 here", "a cafe\\u0301 here"),
        ("one two", "one\\u200b two"),
    ]


def test_two_files_of_one_name_are_old_and_new_and_the_call_is_kept_between_them(view_files, tmp_path):
    old = write_run(tmp_path / "main/tapes/run.yaml", [tool("gone"), tool("kept", "Yes."), tool("last")])
    new = write_run(tmp_path / "branch/tapes/run.yaml", [tool("kept", "No."), tool("last")])
    page = view_files(old, new)
    names = page.locator("#diff-names > div").all_inner_texts()
    assert names == ["Old main/tapes/run.yaml", "New branch/tapes/run.yaml"]
    assert place_in_url(page) == {"view": "diff", "run": "old", "call": "1"}
    press(page, "j", "1")
    assert (page.inner_text("#name"), selected_seq(page)) == ("main/tapes/run.yaml", "2")
    page.select_option("#run", index=1)
    assert (page.inner_text(".selected .name"), selected_seq(page)) == ("kept", "1")
    page.get_by_role("tab", name="Diff").click()
    page.get_by_label("Only changes").check()
    page.reload()
    assert page.locator(".pair").count() == 2 and page.inner_text(".selected ins") == "No"


def test_other_inputs_and_another_starting_state_stand_above_the_calls(view_files, tmp_path):
    def run(name, order, greeting):
        state = [{"source": "session", "read": [], "value": greeting}]
        return write_run(tmp_path / name, [tool("look")], inputs={"order": order}, starting_state=state)

    page = view_files(run("old.yaml", 17, "Hi"), run("new.yaml", 18, "Bye"))
    assert page.locator(".pair").first.locator("ins").all_inner_texts() == ["18", '"Bye"']
    assert place_in_url(page) == {"view": "diff", "call": "inputs"}
    assert page.locator(".pair").count() == 2
