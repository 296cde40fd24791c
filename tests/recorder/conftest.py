import pytest

import agenttape


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "incidents"


@pytest.fixture
def make(folder):
    """Makes Recorders, and takes their hooks out after the test."""
    made = []

    def make(place=folder, **arguments):
        made.append(agenttape.Recorder(place, **arguments))
        return made[-1]

    yield make
    for recorder in made:
        recorder.close()
