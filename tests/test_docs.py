"""The docs' Python samples run, and their links lead somewhere."""

import functools
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import frameworks
from tests.support.process import OPENAI, run_python, warm_python

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("packages/*/README.md")])
SAMPLE = re.compile(r"(?ms)^```python\n(.*?)^```")

# A page runs with the first of these that it imports loaded already.
LIBRARIES = {
    "langchain": ("langchain.agents", "langchain_openai", *OPENAI),
    "agents": ("agents", *OPENAI),
    "openai": OPENAI,
}
# A page records and replays in one process, so it needs no second hash seed.
python_with = functools.cache(warm_python)


def name(page):
    return page.relative_to(ROOT).as_posix()


def can_run(page):
    """A heavy framework's pages run in that framework's own environment."""
    subject = page.parent.name.removeprefix("agenttape-") if page.stem == "README" else page.stem
    is_installed = subject not in frameworks.HEAVY or frameworks.is_installed(subject)
    if subject == "gemini":
        is_installed = find_spec("google") and find_spec("google.genai")
    return is_installed and SAMPLE.search(page.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if can_run(page)], ids=name)
def test_samples_run(page, provider, tmp_path):
    code = "\n\n".join(SAMPLE.findall(page.read_text("utf-8")))
    (tmp_path / "test_sample.py").write_text(code, "utf-8")
    env = {**provider.env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env.update(GOOGLE_GEMINI_BASE_URL=provider.root, GEMINI_API_KEY="made-up-gemini-key")
    command = ["test_sample.py"]
    if re.search(r"(?m)^(async )?def test_", code):
        env["AGENTTAPE_MODE"] = "once"
        plugins = ["agenttape.pytest_plugin", "pytest_asyncio.plugin"]
        if find_spec("agenttape_llamaindex"):
            plugins.insert(1, "agenttape_llamaindex.pytest_plugin")
        command = ["-m", "pytest", "--asyncio-mode=auto", *(f"-p{plugin}" for plugin in plugins)]
    imported = (names for key, names in LIBRARIES.items() if re.search(rf"(?m)^(from|import) {key}", code))
    python = python_with(*next(imported, ()))
    assert run_python(*command, python=python, env=env, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
