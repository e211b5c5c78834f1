"""Which of many texts hold a word. It is built without a Python object per word, for speed."""

from collections.abc import Sequence

import numpy as np

from nextpour.arrays import Array, Ints
from nextpour.beer.words import END

_LETTERS = 8  # of a word that tell it from others: as many as one integer holds
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_LETTERS + 1)], dtype=np.uint64)
_MIX = 0x9E3779B97F4A7C15
_ROW_BITS = 26
_ROWS = (1 << _ROW_BITS) - 1
_HASH = (1 << 64) - 1 - _ROWS


class WordIndex:
    """It may find a few texts too many, since it knows a word by its first letters."""

    def __init__(self, folded: bytes) -> None:
        """`folded` is what `fold_together` gives."""
        padded = b" " + folded + b" " * _LETTERS
        data = np.frombuffer(padded, np.uint8)
        in_word = data > ord(" ")
        edges = np.flatnonzero(in_word[1:] != in_word[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]
        from_each_byte: Array = np.ndarray(len(folded) + 1, "<u8", padded, strides=1)
        words = from_each_byte[starts] & _MASKS[np.minimum(lengths, _LETTERS)]
        words_before = np.searchsorted(starts, np.flatnonzero(data == ord(END)))
        rows = np.repeat(
            np.arange(len(words_before), dtype=np.uint64), np.diff(words_before, prepend=0)
        )
        self._entries = np.sort(words * np.uint64(_MIX) & np.uint64(_HASH) | rows)
        self._rows = (self._entries & np.uint64(_ROWS)).astype(np.int32)

    def rows(self, words: Sequence[str]) -> list[Ints]:
        """For each folded word, the texts that hold it."""
        hashes = (
            int.from_bytes(word.encode()[:_LETTERS], "little") * _MIX & _HASH for word in words
        )
        bounds = np.array([bound for low in hashes for bound in (low, low | _ROWS)], np.uint64)
        places = self._entries.searchsorted(bounds).tolist()
        return [
            self._rows[first:last] for first, last in zip(places[::2], places[1::2], strict=True)
        ]
