"""Finding a drink among known beers: a drinker's history, or a model's catalogue."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.beer import datafile
from nextpour.beer.candidates import Candidates
from nextpour.beer.drink import Drink
from nextpour.beer.identity import Likeness, likeness
from nextpour.beer.names import Breweries, brewery_key, is_generic, name_key
from nextpour.beer.search import Search
from nextpour.beer.words import CACHED, fold

NO_MATCH = -1
COLUMNS = Drink._fields[:5]


def drinks_of(frame: pl.DataFrame) -> list[Drink]:
    """A frame's beers as records. It needs `beer`, `name`, `brewery`, `style` and `abv`."""
    return list(map(Drink, *(frame[column].to_list() for column in COLUMNS)))


class Matcher:
    """Known beers, a row each. Every index is built when it is first needed."""

    def __init__(self, known: pl.DataFrame, site: str | None = None) -> None:
        self.site = site
        self._columns = {name: known[name] for name in COLUMNS}
        # A server keeps many histories and one catalogue, so small matchers remember less.
        self._remembered = max(256, min(8 * known.height, CACHED))
        self._by_name = lru_cache(self._remembered)(self._find_by_name)
        self._rows: dict[int, Drink] = {}

    def __getitem__(self, row: int) -> Drink:
        if row not in self._rows:
            self._rows[row] = Drink(*(column.item(row) for column in self._columns.values()))
        return self._rows[row]

    def match(self, drinks: pl.DataFrame | Sequence[Drink], site: str | None = None) -> Ints:
        """`find` for each drink."""
        records = drinks_of(drinks) if isinstance(drinks, pl.DataFrame) else drinks
        return np.array([self.find(drink, site) for drink in records], dtype=np.int32)

    def find(self, drink: Drink, site: str | None = None) -> int:
        """The row of this very beer, or NO_MATCH. `site` says whose id `drink.beer` is."""
        ids_compare = drink.beer is not None and site == self.site
        if ids_compare:
            row = self._by_id.get(drink.beer)
            if row is not None and (site or _could_be(drink, self[row])):
                return row
        row = self._by_name(*drink[1:5]) if drink.name else NO_MATCH
        has_other_id = ids_compare and site and row != NO_MATCH and self[row].beer is not None
        return NO_MATCH if has_other_id else row

    def known_brewery(self, text: str | None) -> str | None:
        """The spelling here of the brewery that `text` names."""
        return self.breweries.find(text) if text else None

    def search(
        self, words: str, top: int = 10, popularity: Floats | Ints | None = None
    ) -> list[int]:
        """Rows whose brewery and name hold these words or their beginnings, best first."""
        return self._search.best(words, top, popularity)

    @cached_property
    def styles(self) -> frozenset[str]:
        """The styles here, as they are spelled."""
        return frozenset(self._distinct("style"))

    @cached_property
    def breweries(self) -> Breweries:
        return Breweries(self._distinct("brewery"), self._remembered)

    def _find_by_name(
        self, name: str, brewery: str | None, style: str | None, abv: float | None
    ) -> int:
        row = self._best(name, brewery, style, abv)
        if row == NO_MATCH and not brewery:  # the name may start with it
            words = tuple(fold(name).split())
            count, leading = self.breweries.leading(words)
            if leading and count < len(words):
                return self._best(" ".join(words[count:]), leading, style, abv)
        return row

    def _best(self, name: str, brewery: str | None, style: str | None, abv: float | None) -> int:
        """The closest beer, unless another is as close."""
        rows = self._candidates.rows(name, brewery)
        if not rows:
            return NO_MATCH
        asked, ours = Drink(None, name, brewery, style, abv), self.known_brewery(brewery)
        scores = {}
        for row in sorted(rows):
            known = self[row]
            same = ours is not None and self.breweries.spelling.get(known.brewery or "") == ours
            sure, like = likeness(asked, known, same)
            if like != Likeness.NONE:
                scores[row] = (sure, like, same)
        top = max(scores.values(), default=None)
        best = [row for row, score in scores.items() if score == top]
        if len({(brewery_key(self[row].brewery), name_key(self[row].name)) for row in best}) != 1:
            return NO_MATCH
        return min(best, key=lambda row: abs((self[row].abv or 0) - abv) if abv else 0)

    def _texts(self, name: str) -> list[str]:
        return self._columns[name].cast(pl.String).fill_null("").to_list()

    def _distinct(self, name: str) -> list[str]:
        return list(filter(None, self._columns[name].unique(maintain_order=True).to_list()))

    @cached_property
    def _candidates(self) -> Candidates:
        brewery = self._columns["brewery"].cast(pl.String)
        return Candidates(self._texts("name"), brewery, self.breweries, self._remembered)

    @cached_property
    def _search(self) -> Search:
        return Search(self._texts("name"), self._texts("brewery"))

    @cached_property
    def _by_id(self) -> dict[str | None, int]:
        ids = self._columns["beer"].to_list()
        return dict(zip(reversed(ids), reversed(range(len(ids))), strict=True))


def names_agree(drink: Drink, known: Drink) -> bool | None:
    """None unless each has a name besides its id."""
    if drink.name in (None, drink.beer) or known.name in (None, known.beer):
        return None
    return name_key(drink.name) == name_key(known.name)


def _could_be(drink: Drink, known: Drink) -> bool:
    """Whether equal ids mean one beer, where neither side says whose ids they are."""
    if (agree := names_agree(drink, known)) is not None:
        return agree
    if known.name != known.beer:
        return True
    # The id is only a name, and is trusted no further than a name is.
    other_brewery = drink.brewery and brewery_key(drink.brewery) != brewery_key(known.brewery)
    return not other_brewery and not is_generic(known.name)


@cache
def classics() -> Matcher:
    """Breweries and beers so well known that menus give only their names."""
    parts = datafile.sections(datafile.DATA / "classics.txt")
    drinks = [Drink(brewery=name) for name in datafile.items(",".join(parts["breweries"]))]
    for line in parts["beers"]:
        brewery, names, style, abv = (cell.strip() for cell in line.split("|"))
        drinks += [Drink(None, name, brewery, style, float(abv)) for name in datafile.items(names)]
    return Matcher(pl.DataFrame(dict(zip(COLUMNS, zip(*drinks, strict=True), strict=False))))
