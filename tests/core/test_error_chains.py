"""A replayed error is chained to other errors as the real one was."""

import asyncio
import dataclasses
import itertools
import uuid

import pytest
import requests

import agenttape
from agenttape import use_cassette


def chain(error):
    """Lists the errors that one leads to, each with the places of its cause and its context in that list."""
    found = [error]
    for each in found:
        for other in (each.__cause__, each.__context__):
            if other is not None and other not in found:
                found.append(other)
    place = {id(each): at for at, each in enumerate(found)}.get
    return [
        (
            type(each),
            str(each),
            place(id(each.__cause__)),
            place(id(each.__context__)),
            each.__suppress_context__,
        )
        for each in found
    ]


def caught(function, *args):
    with pytest.raises(Exception) as raised:
        function(*args)
    assert not isinstance(raised.value, agenttape.TapeError)
    return raised.value


def twice(path, run):
    results = []
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            results.append(run())
    return results


def fail(how):
    try:
        try:
            {}["order"]
        except KeyError as missing:
            if how == "from":
                raise ValueError("No order.") from missing
            if how == "argument":
                raise ValueError(missing)  # noqa: B904
            if how == "group":
                raise ExceptionGroup("Some failed.", [OSError("The disk is full.")])  # noqa: B904
            raise ValueError("No order.")  # noqa: B904
    except Exception as error:
        if how in ("twice", "group"):
            raise RuntimeError("The lookup failed.")  # noqa: B904
        if how != "later":
            raise
        first = error
    raise RuntimeError("The lookup failed.") from first


@agenttape.tool
def lookup(how):
    fail(how)


@agenttape.tool
async def alookup(how):
    fail(how)


@agenttape.tool
def listing(how):
    yield "first"
    fail(how)


WAYS = (lookup, lambda how: asyncio.run(alookup(how)), lambda how: list(listing(how)))


@pytest.mark.parametrize("how", ["while", "from", "argument", "twice", "later", "group"])
def test_the_chain_is_the_same_also_while_the_caller_handles_an_error(tmp_path, how):
    def run():
        alone = [chain(caught(way, how)) for way in WAYS]
        try:
            raise LookupError("The caller's own.")
        except LookupError:
            return alone, [chain(caught(way, how)) for way in WAYS if way is not WAYS[1]]

    live, replayed = twice(tmp_path / "run.yaml", run)
    assert replayed == live
    assert KeyError in [kind for kind, *_ in live[0][0]]
    assert "The caller's own" not in (tmp_path / "run.yaml").read_text()


def test_the_usual_raise_from_adds_no_key(tmp_path):
    twice(tmp_path / "run.yaml", lambda: caught(lookup, "from"))
    assert "context" not in (tmp_path / "run.yaml").read_text()


def test_a_hidden_context_keeps_only_its_class_and_another_is_redacted(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "k3y-0f-the-sh0p-12345")

    @agenttape.tool
    def sign_in(hide):
        try:
            int("open sesame" if hide else "k3y-0f-the-sh0p-12345")
        except ValueError:
            if hide:
                raise PermissionError("Bad PIN.") from None
            raise PermissionError("Bad PIN.")  # noqa: B904

    _, (hidden, shown) = twice(tmp_path / "run.yaml", lambda: [caught(sign_in, True), caught(sign_in, False)])
    assert (type(hidden.__context__), hidden.__suppress_context__) == (ValueError, True)
    assert "invalid literal" in str(shown.__context__)
    text = (tmp_path / "run.yaml").read_text()
    assert "sesame" not in text
    assert "sh0p" not in text


def test_a_context_needs_no_class_of_the_body_and_may_be_a_circle(tmp_path):
    @agenttape.tool
    def pay():
        @dataclasses.dataclass
        class Card:
            last: int

        first, second = OSError("Declined."), RuntimeError("Not paid.")
        first.card, first.tries = Card(4242), 3
        first.__context__, second.__context__ = second, first
        raise second

    _, error = twice(tmp_path / "run.yaml", lambda: caught(pay))
    assert vars(error.__context__) == {"tries": 3}
    assert len(chain(error)) == 4


@pytest.mark.parametrize("how", ["unwrapped", "while", "from"])
def test_a_group_in_a_context_needs_no_class_of_the_body_and_may_hold_the_error(tmp_path, how):
    @agenttape.tool
    def pay():
        declined = OSError("Declined.")
        declined.tries = 3
        if how != "unwrapped":
            declined.card = dataclasses.make_dataclass("Card", ["last"])(4242)
        try:
            try:
                raise ExceptionGroup("Some failed.", [declined])
            except ExceptionGroup as group:
                if how == "from":
                    raise KeyError("card") from group
                raise
        except Exception:
            raise declined if how == "unwrapped" else RuntimeError("Not paid.")  # noqa: B904

    _, error = twice(tmp_path / "run.yaml", lambda: caught(pay))
    group = error.__context__.__cause__ if how == "from" else error.__context__
    assert [(repr(each), vars(each)) for each in group.exceptions] == [("OSError('Declined.')", {"tries": 3})]


def test_an_error_may_hold_one_whose_context_it_is(tmp_path):
    @agenttape.tool
    def pay():
        try:
            raise OSError("Declined.")
        except OSError as declined:
            try:
                raise KeyError("second card")
            except KeyError as missing:
                declined.fallback = missing
            raise

    _, error = twice(tmp_path / "run.yaml", lambda: caught(pay))
    assert repr(error.fallback.__context__) == "OSError('Declined.')"


def test_recording_again_is_quiet_when_only_the_text_of_a_context_differs(tmp_path):
    path, ports = tmp_path / "run.yaml", itertools.count(50001)

    @agenttape.tool
    def connect():
        try:
            raise ConnectionError(f"Port {next(ports)} is closed.")
        except ConnectionError:
            raise RuntimeError("The shop is down.")  # noqa: B904

    @agenttape.tool
    def ping():
        return "pong"

    for _ in range(2):
        with use_cassette(path, mode="record"):
            caught(connect)
            assert ping() == "pong"
    assert "Port 50001" in path.read_text()
    assert not path.with_suffix(".new.yaml").exists()


def test_notes_come_back_and_an_id_in_one_is_no_change(tmp_path):
    path, ids = tmp_path / "run.yaml", [str(uuid.uuid4()) for _ in range(2)]
    first = ids[-1]

    @agenttape.tool
    def ship(order):
        if order == 17:
            error = ValueError("No address.")
            error.add_note(f"In task {ids.pop()}.")
            raise error

    for mode in ("record", "record", "replay"):
        with use_cassette(path, mode=mode):
            ship(16)
            error = caught(ship, 17)
    assert error.__notes__[0] == f"In task {first}."
    assert error.__notes__[1].startswith("Replayed from")


def test_a_note_may_name_a_file_that_is_not_text(tmp_path):
    @agenttape.tool
    def read():
        error = ValueError("No header.")
        error.add_note("In caf\udce9.csv.")
        raise error

    _, error = twice(tmp_path / "run.yaml", lambda: caught(read))
    assert error.__notes__[0] == "In caf\\udce9.csv."


def test_an_error_reply_has_no_context(tmp_path):
    @agenttape.tool
    def fetch():
        response = requests.Response()
        response.status_code = 503
        try:
            raise OSError("503")
        except OSError:
            raise requests.HTTPError("503", response=response) from None

    twice(tmp_path / "run.yaml", lambda: caught(fetch))
    assert "context" not in (tmp_path / "run.yaml").read_text()


def test_a_stream_that_failed_to_close_fails_again_and_has_no_further_items(tmp_path):
    @agenttape.tool
    def rows():
        try:
            yield from (1, 2)
        finally:
            raise OSError("The cursor is busy.")

    @agenttape.tool
    async def arows():
        try:
            yield 1
        finally:
            raise OSError("The cursor is busy.")

    async def aleave():
        stream = arows()
        assert await anext(stream) == 1
        await stream.aclose()

    def run():
        stream = rows()
        assert next(stream) == 1
        return [str(caught(stream.close)), str(caught(lambda: asyncio.run(aleave())))]

    assert twice(tmp_path / "run.yaml", run) == [["The cursor is busy."] * 2] * 2
    with pytest.raises(agenttape.MismatchError, match="left unread"), use_cassette(tmp_path / "run.yaml"):
        list(rows())


def test_a_member_that_is_raised_from_its_own_group(tmp_path):
    @agenttape.tool
    def ship():
        try:
            raise ExceptionGroup("Two failed.", [KeyError("label"), OSError("printer")])
        except ExceptionGroup as group:
            raise group.exceptions[0] from group

    for error in twice(tmp_path / "run.yaml", lambda: caught(ship)):
        assert repr(error) == "KeyError('label')"
        assert repr(error.__cause__.exceptions) == "(KeyError('label'), OSError('printer'))"


def test_members_that_hold_their_group(tmp_path):
    @agenttape.tool
    def ship():
        group = ExceptionGroup("Some failed.", [ValueError(number) for number in range(5)])
        for member in group.exceptions:
            member.group = group
        raise group

    for error in twice(tmp_path / "run.yaml", lambda: caught(ship)):
        assert [member.args for member in error.exceptions] == [(number,) for number in range(5)]
        assert error.exceptions[0].group.message == "Some failed."
