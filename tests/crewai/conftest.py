"""Keeps CrewAI's files in a temporary folder, and its telemetry off."""

import atexit
import os
import shutil
import tempfile

import pytest

from tests.crewai import bodies

_folder = tempfile.mkdtemp(prefix="crewai-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ.update(
    HOME=_folder,  # CrewAI looks there for a saved login.
    CREWAI_STORAGE_DIR=_folder,
    CREWAI_PLUS_URL=os.environ["ANTHROPIC_BASE_URL"],  # A closed port.
    CREWAI_DISABLE_VERSION_CHECK="true",
    ANONYMIZED_TELEMETRY="false",
    OTEL_SDK_DISABLED="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
)


@pytest.fixture(autouse=True)
def _no_bodies_yet():
    bodies.clear()


def pytest_itemcollected(item):
    # CrewAI reads its own deprecated fields, many times in each run.
    item.add_marker(pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai"))
