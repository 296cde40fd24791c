"""A growing text that is searched often, and seldom holds what is looked for."""

from __future__ import annotations

_WORD = 8
_SCANS = 32  # Making the filter costs about as much as this many scans, so a run with few secrets has none.
_BITS_A_WORD = 64


class Haystack:
    """Says whether a needle stands in any of the texts that were added. A needle that is absent is seldom scanned for.

    The texts are cut into words of eight bytes, and a Bloom filter notes each word. Wherever a needle
    stands, it covers some of those words in full, so one that covers no known words cannot be there.
    """

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._scans = 0
        self._filter = bytearray()
        self._filtered = 0  # So many of the bytes are in the filter.

    def add(self, text: str) -> None:
        self._bytes += _encoded(text) + b"\0"

    def __contains__(self, text: str) -> bool:
        needle = _encoded(text)
        if self._scans >= _SCANS and not self._may_hold(needle):
            return False
        return self._scan(needle)

    def _scan(self, needle: bytes) -> bool:
        self._scans += 1
        return needle in self._bytes

    def _may_hold(self, needle: bytes) -> bool:
        self._catch_up()
        bits, size = self._filter, self._size()
        for offset in range(_WORD):
            places = (word % size for word in _words(needle[offset:]))
            if all(bits[place >> 3] & 1 << (place & 7) for place in places):
                return True
        return False

    def _catch_up(self) -> None:
        """Adds the new words to the filter, after making a larger one if it would be too full."""
        needed = (len(self._bytes) // _WORD + 1) * _BITS_A_WORD // 8
        if len(self._filter) < needed:
            self._filter, self._filtered = bytearray(needed * 4), 0
        bits, size = self._filter, self._size()
        words = _words(self._bytes[self._filtered :])
        self._filtered += len(words) * _WORD
        for word in words:
            place = word % size
            bits[place >> 3] |= 1 << (place & 7)

    def _size(self) -> int:
        """The number of bits in use. It is odd, so that every byte of a word bears on the word's place."""
        return len(self._filter) * 8 - 1


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _words(data: bytes | bytearray) -> memoryview:
    """The whole words that some bytes begin with, as numbers."""
    return memoryview(data)[: len(data) - len(data) % _WORD].cast("Q")
