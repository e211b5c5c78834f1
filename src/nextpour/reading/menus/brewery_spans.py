"""A brewery's name that shows itself by its own words: 'Foo Brewing Co', 'Brasserie du Foo'."""

import re
from collections.abc import Sequence

from nextpour.beer.names import BREWERY_WORDS, COMPANY_WORDS, word_set
from nextpour.reading.menus.wording import Phrase

_LONGEST = 7  # words
_OPENER = re.compile("brouwerij|brasserie|brauerei|birrificio|cerve[cjs]|browar$|pivovar")
_COMPOUND = re.compile(r"\w{3}(?:brauerei|brouwerij|bryggeri|bryggeriet|brygg?hus|brau)$")
_PARTICLES = word_set("de du des d la le les het t van den der di del st sint saint zum")
_FIRM = word_set("co company inc ltd llc works project gmbh")
_TRADE = word_set("beer brew cider ale ales mead")


def marked_brewery(words: Sequence[str]) -> int:
    """How many of the first words are such a name."""
    if starts_like_brewery(words):
        count = 1
        while count < len(words) - 1 and words[count] in _PARTICLES:
            count += 1
        return count + 1
    for count, word in enumerate(words[:_LONGEST], 1):
        if (
            (count > 1 and word in BREWERY_WORDS)
            or (count > 2 and word in _FIRM and words[count - 2] in _TRADE)
            or (count < 3 and word not in BREWERY_WORDS and _COMPOUND.search(word))
        ):
            return count + _firm_words(words[count:])
    return 0


def _firm_words(following: Sequence[str]) -> int:
    count = 0
    while _FIRM.intersection(following[count : count + 2]) and following[count] in COMPANY_WORDS:
        count += 1
    return count


def starts_like_brewery(words: Sequence[str]) -> bool:
    return len(words) > 1 and words[0] != "cerveza" and bool(_OPENER.match(words[0]))


def is_marked_brewery(found: Phrase) -> bool:
    """Whether the whole phrase is such a name."""
    words = found.words
    if len(words) > 1 and (words[-1] in _FIRM or words[-1] in BREWERY_WORDS):
        return True
    return marked_brewery(words) == len(words) > 0


def cut_after(found: Phrase, count: int) -> int | None:
    """Where the text may be cut after `count` words: not inside a word, nor at its very end."""
    if not 0 < count < len(found.words):
        return None
    rest = found.text[found.end_of(count) :]
    return None if rest[0] in "-/" else len(found.text) - len(rest.lstrip(".)!'’"))
