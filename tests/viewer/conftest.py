"""One Chromium, with one tab, for all the tests of the page."""

import shutil

import pytest
from click.testing import CliRunner

from agenttape.cli import main
from tests.viewer.runs import write_run

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="package")
def tab():
    if BROWSER is None:
        pytest.skip("there is no Chromium on PATH: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def view_files(tab, tmp_path):
    """Opens the page of one or two cassettes. It may log no error, and ask for nothing but itself."""
    pages, asked, errors = [], set(), []
    listeners = {
        "request": lambda request: asked.add(request.url),
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message),
    }
    for name, listener in listeners.items():
        tab.on(name, listener)
    tab.set_viewport_size({"width": 1200, "height": 700})
    tab.emulate_media(color_scheme="light")

    def open_page(*paths, place=""):
        output = tmp_path / f"page{len(pages) or ''}.html"
        result = CliRunner().invoke(main, ["view", *map(str, paths), "--output", str(output)])
        assert result.exit_code == 0, result.output
        pages.append(output.as_uri())
        tab.goto(output.as_uri() + place)
        return tab

    yield open_page
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert (errors, asked) == ([], set(pages))


@pytest.fixture
def view(view_files, tmp_path):
    """Opens the page of one or two typed runs."""

    def open_page(*runs, name="run", place="", **header):
        paths = [write_run(tmp_path / f"{name}{n}.yaml", events, **header) for n, events in enumerate(runs)]
        return view_files(*paths, place=place)

    return open_page
