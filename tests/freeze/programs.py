"""What the tests of this folder record and replay."""

import warnings

import agenttape


@agenttape.tool
def send(value):
    return "sent"


def run(path, mode, program, **arguments):
    """The program's result, and no warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", agenttape.TapeWarning)
        with agenttape.use_cassette(path, mode=mode, **arguments):
            return program()


def record(path, program, **arguments):
    return run(path, "record", program, **arguments)


def replay(path, program, **arguments):
    return run(path, "replay", program, **arguments)
