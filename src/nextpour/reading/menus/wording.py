"""What a menu's words are for, apart from styles: see data/words.txt."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nextpour.beer import datafile

GOODS = {
    "wine": "wine",
    "spirit": "a spirit",
    "cocktail": "a cocktail",
    "soft": "a soft drink",
    "food": "food",
    "other": "not a drink",
}
"""What else a bar lists, and how to say so when it is skipped."""


class Use(NamedTuple):
    """The words from `start` to `stop` are in these sections of the data file."""

    start: int
    stop: int
    sections: frozenset[str]


@cache
def _sections() -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for section, lines in datafile.sections(Path(__file__).parent / "data" / "words.txt").items():
        for phrase in datafile.items(",".join(lines)):
            plural = () if section in ("place", "prose") or len(phrase) < 3 else (phrase + "s",)
            for spelling in (phrase, *plural):
                found[spelling] = found.get(spelling, frozenset()) | {section}
    return found


@cache
def _reach() -> dict[str, int]:
    phrases = sorted((phrase.split() for phrase in _sections() if " " in phrase), key=len)
    return {phrase[0]: len(phrase) for phrase in phrases}


def is_in(section: str, phrase: str) -> bool:
    return section in _sections().get(phrase, ())


def uses(words: Sequence[str]) -> Iterator[Use]:
    """Every listed phrase among these folded words. They may overlap."""
    sections, reach = _sections(), _reach()
    for start, word in enumerate(words):
        if word in sections:
            yield Use(start, start + 1, sections[word])
        for stop in range(start + 2, min(start + reach.get(word, 0), len(words)) + 1):
            if found := sections.get(" ".join(words[start:stop])):
                yield Use(start, stop, found)


def covered(found: Sequence[Use], *sections: str) -> set[int]:
    """The positions of the words that are in any of `sections`."""
    wanted = (use for use in found if not use.sections.isdisjoint(sections))
    return {position for use in wanted for position in range(use.start, use.stop)}
