"""A run of words, with the style terms and the menu's stock phrases (data/words.txt) in it."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from nextpour.beer import datafile
from nextpour.beer.folding import CACHED, fold
from nextpour.beer.words import BROAD, TYPOS_IN_NAMES, terms, weight

GOODS = {
    "wine": "wine",
    "spirit": "a spirit",
    "cocktail": "a cocktail",
    "soft": "a soft drink",
    "food": "food",
    "extra": "not a drink",
}
"""What else a bar lists, and how to say so when it is skipped."""

_WORD = re.compile(r"[^\W_]+(?:['’`´][^\W_]+)*|&")


class Piece(NamedTuple):
    """A style term, or one other word, between two characters of a phrase."""

    start: int
    stop: int
    meaning: tuple[str, ...]
    weight: float

    @property
    def is_noun(self) -> bool:
        """Whether it says that the thing is a drink of ours: stout, lager, cider, ale."""
        return self.weight >= BROAD or self.meaning in (("ale",), ("beer",))


class Use(NamedTuple):
    """The words from `start` to `stop` are in these sections of the data file."""

    start: int
    stop: int
    sections: frozenset[str]


class Phrase:
    def __init__(self, text: str) -> None:
        self.text = text
        self._found = list(_WORD.finditer(text))
        self.words = tuple([fold(word[0]) or "_" for word in self._found])

    def end_of(self, count: int) -> int:
        """Where in the text its first `count` words end."""
        return self._found[count - 1].end()

    @cached_property
    def pieces(self) -> list[Piece]:
        found = self._found
        return [
            Piece(found[start].start(), found[stop - 1].end(), meaning, weight(meaning))
            for start, stop, meaning in terms(self.words, TYPOS_IN_NAMES)
        ]

    @cached_property
    def has_noun(self) -> bool:
        return any(piece.is_noun for piece in self.pieces)

    @cached_property
    def all_style_words(self) -> bool:
        return all(piece.meaning for piece in self.pieces)

    @cached_property
    def uses(self) -> list[Use]:
        """Every stock phrase here. They may overlap."""
        return list(_uses(self.words))

    def among(self, *sections: str) -> set[int]:
        """The positions of the words that are in any of `sections`."""
        wanted = (use for use in self.uses if not use.sections.isdisjoint(sections))
        return {position for use in wanted for position in range(use.start, use.stop)}

    def only(self, *sections: str, styles: bool = False) -> bool:
        """Whether every word is a number, in one of `sections`, or if asked a style word."""
        listed = self.among(*sections)
        spans = [(p.start, p.stop) for p in self.pieces if p.meaning] if styles else []
        return all(
            at in listed or word[0].isdigit() or any(a <= word.start() < b for a, b in spans)
            for at, word in enumerate(self._found)
        )

    def is_in(self, section: str) -> bool:
        """Whether the whole phrase is one entry of `section`."""
        return section in _sections().get(" ".join(self.words), ())


phrase = lru_cache(CACHED)(Phrase)


def _uses(words: tuple[str, ...]) -> Iterator[Use]:
    sections, reach = _sections(), _reach()
    for start, word in enumerate(words):
        if word in sections:
            yield Use(start, start + 1, sections[word])
        if word in reach:
            for stop in range(start + 2, min(start + reach[word], len(words)) + 1):
                if found := sections.get(" ".join(words[start:stop])):
                    yield Use(start, stop, found)


@cache
def _sections() -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for section, lines in datafile.sections(Path(__file__).parent / "data" / "words.txt").items():
        entries = datafile.items(",".join(lines))
        if section not in ("place", "prose"):
            entries += [f"{entry}s" for entry in entries if len(entry) > 2]
        alone = frozenset([section])
        found |= {entry: found[entry] | alone if entry in found else alone for entry in entries}
    return found


@cache
def _reach() -> dict[str, int]:
    return datafile.longest_by_first_word(_sections())
