"""Which of many names hold a word. Built in bulk, since a catalogue has tens of thousands."""

from collections.abc import Sequence

import numpy as np

from nextpour.arrays import Ints
from nextpour.beer.folding import fold_together


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        words = fold_together(texts)
        hashes = np.fromiter(map(hash, words), np.int64, len(words))
        ends = hashes == hash("\0")
        rows, hashes = np.cumsum(ends, dtype=np.int32)[~ends], hashes[~ends]
        order = np.argsort(hashes)
        self._hashes, self._rows = hashes[order], rows[order]

    def rows(self, words: Sequence[str]) -> list[Ints]:
        """For each folded word, the texts that hold it."""
        hashes = [bound for word in words for bound in (hash(word), hash(word) + 1)]
        bounds = self._hashes.searchsorted(hashes).tolist()
        return [
            self._rows[first:last] for first, last in zip(bounds[::2], bounds[1::2], strict=True)
        ]
