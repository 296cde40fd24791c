from agenttape.wire import sse

STREAM = "\ufeff: hello\r\n\r\n".encode()
STREAM += "event: a\rdata: é\r\ndata:  two\nid: 7\n\nunknown: x\n\ndata\n\ndata: unended".encode()
EVENTS = [sse.Event(comment="hello"), sse.Event("é\n two", "a", "7"), sse.Event(""), sse.Event("unended")]


def test_bytes_may_be_cut_anywhere():
    for size in range(1, len(STREAM)):
        parser = sse.Parser()
        events = [
            event for at in range(0, len(STREAM), size) for event in parser.feed(STREAM[at : at + size])
        ]
        assert events + parser.close() == EVENTS


def test_what_is_written_reads_back():
    assert sse.parse(b"".join(map(sse.write, EVENTS))) == EVENTS


def test_text_cannot_start_another_event():
    [event] = sse.parse(sse.write(sse.Event("a\n\ndata: b", "x\n\ndata: c")))
    assert event.data == "a\n\ndata: b"
