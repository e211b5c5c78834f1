"""The beers and breweries that help to read a menu: the caller's, then the well-known ones."""

from collections.abc import Sequence

from nextpour.beer.classics import classics
from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher


class Known:
    def __init__(self, matchers: Sequence[Matcher] = ()) -> None:
        self._matchers = (*matchers, classics())
        self._breweries = [matcher.breweries for matcher in self._matchers]

    def is_brewery(self, text: str) -> bool:
        return any(breweries.find(text) for breweries in self._breweries)

    def leading(self, words: tuple[str, ...]) -> int:
        """How many of the first words name a known brewery."""
        return max([breweries.leading(words)[0] for breweries in self._breweries])

    def beer(self, drink: Drink, site: str | None = None) -> Drink | None:
        """The known beer that `drink` is."""
        for matcher in self._matchers:
            if (row := matcher.find(drink, site)) != NO_MATCH:
                return matcher[row]
        return None
