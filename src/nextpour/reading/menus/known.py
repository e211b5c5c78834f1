"""The beers and breweries that help to read a menu: the caller's, then the well-known ones."""

from collections.abc import Sequence
from functools import cached_property

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, classics
from nextpour.reading.menus.words import phrase

_LONGEST_STYLE = 8  # words


class Known:
    def __init__(self, matchers: Sequence[Matcher] = ()) -> None:
        self.own = matchers

    @cached_property
    def _matchers(self) -> tuple[Matcher, ...]:
        return (*self.own, classics())

    def is_brewery(self, text: str) -> bool:
        return any(matcher.breweries.find(text) for matcher in self._matchers)

    def leading(self, words: tuple[str, ...]) -> int:
        """How many of the first words name a known brewery. One everyday word is not enough."""
        count = max([matcher.breweries.leading(words)[0] for matcher in self._matchers])
        if count == 1 and phrase(words[0]).only("everyday"):
            return classics().breweries.leading(words)[0]
        return count

    def style_at_end(self, text: str) -> int | None:
        """Where the longest style starts that ends `text` and is spelled as the caller's are."""
        start = len(text.rsplit(" ", _LONGEST_STYLE)[0]) + 1
        while 0 < start < len(text):
            if any(text[start:] in matcher.styles for matcher in self.own):
                return start
            start = text.find(" ", start) + 1
        return None

    def beer(self, drink: Drink, site: str | None = None) -> Drink | None:
        """The known beer that `drink` is."""
        for matcher in self._matchers:
            if (row := matcher.find(drink, site)) != NO_MATCH:
                return matcher[row]
        return None
