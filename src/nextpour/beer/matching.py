"""Finding a drink among known beers: a drinker's history, or a model's catalogue."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.process import extract, extractOne

from nextpour.arrays import Floats, Ints
from nextpour.beer.breweries import Breweries
from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED, fold, fold_together
from nextpour.beer.identity import Likeness, likeness, split_name
from nextpour.beer.names import brewery_key, is_generic, name_key
from nextpour.beer.word_index import WordIndex

if TYPE_CHECKING:
    from collections.abc import Mapping

NO_MATCH = -1
COLUMNS = Drink._fields[:5]
_FEW = 8  # candidates that are quicker to compare than to narrow down
_TOO_COMMON = 60  # beers whose names share all the words: no name like that is telling


def drinks_of(frame: pl.DataFrame) -> list[Drink]:
    """A frame's beers as records. It needs `beer`, `name`, `brewery`, `style` and `abv`."""
    return list(map(Drink, *(frame[column].to_list() for column in COLUMNS)))


class Matcher:
    """Known beers, a row each. Every index is built when it is first needed."""

    def __init__(self, known: pl.DataFrame, site: str | None = None) -> None:
        self.site = site
        self._known = known
        # A server keeps many histories and one catalogue, so small matchers remember less.
        self._remembered = max(256, min(8 * known.height, CACHED))
        self._by_name = lru_cache(self._remembered)(self._find_by_name)

    def __getitem__(self, row: int) -> Drink:
        return Drink(*(column[row] for column in self._columns))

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
        asked = [self._corrected(word) for word in name_key(words).split()[:12]]
        texts = self._search_texts
        rows: Iterable[int] = range(len(texts)) if asked else ()
        for start in sorted((f" {word}" for word in asked), key=len, reverse=True):
            rows = [row for row in rows if start in texts[row]]
        phrase = " ".join(asked)

        def rank(row: int) -> tuple[bool, bool, float, int]:
            name = name_key(self._names[row])
            exact = phrase in (name, f"{brewery_key(self._columns[2][row])} {name}")
            whole = all(f" {word} " in texts[row] for word in asked)
            return not exact, not whole, 0 if popularity is None else -popularity[row], len(name)

        return sorted(rows, key=rank)[:top]

    @cached_property
    def styles(self) -> frozenset[str]:
        """The styles here, as they are spelled."""
        return frozenset(filter(None, self._columns[3]))

    @cached_property
    def breweries(self) -> Breweries:
        return Breweries(filter(None, dict.fromkeys(self._columns[2])), self._remembered)

    def _find_by_name(
        self, name: str, brewery: str | None, style: str | None, abv: float | None
    ) -> int:
        asked = Drink(None, name, brewery, style, abv)
        row = self._best(asked, self.known_brewery(brewery))
        if row == NO_MATCH and not brewery:  # the name may start with it
            words = tuple(fold(name).split())
            count, leading = self.breweries.leading(words)
            if leading and count < len(words):
                return self._best(
                    asked._replace(name=" ".join(words[count:]), brewery=leading), leading
                )
        return row

    def _best(self, asked: Drink, brewery: str | None) -> int:
        own = self._brewery_candidates(asked, brewery) if brewery else []
        spelling = self.breweries.spelling
        scored = {}
        for row in {*own, *self._word_candidates(asked)}:
            known = self[row]
            same = brewery is not None and spelling.get(known.brewery or "") == brewery
            sure, like = likeness(asked, known, same)
            if like != Likeness.NONE:
                scored[row] = (sure, like, same)
        if not scored:
            return NO_MATCH
        rows = [row for row in sorted(scored) if scored[row] == max(scored.values())]
        beers = {(brewery_key(self[row].brewery), name_key(self[row].name)) for row in rows}
        if len(beers) > 1:
            return NO_MATCH
        return min(rows, key=lambda row: abs((self[row].abv or 0) - (asked.abv or 0)))

    def _brewery_candidates(self, asked: Drink, brewery: str) -> list[int]:
        rows = self._rows_by_brewery[brewery]
        if len(rows) <= 2:
            return rows
        name = name_key(asked.name)
        head = " ".join(split_name(tuple(name.split())).head)
        names = [name_key(self._names[row]) for row in rows]
        if not head:  # "IPA" may be spelled "India Pale Ale"
            return rows
        near = extract(head, names, scorer=partial_ratio, score_cutoff=75, limit=None)
        return [rows[found[2]] for found in near]

    def _word_candidates(self, asked: Drink) -> list[int]:
        """Rows whose names share the rarest words. A word that none has may be a typo."""
        words = name_key(asked.name).split()
        head = split_name(tuple(words)).head
        brewery = brewery_key(asked.brewery).split()
        if not head and not brewery:
            return []
        found = self._words.rows([*head, *brewery, *words[len(head) :]])
        telling = sorted(filter(len, found[: len(head) or len(brewery)]), key=len)
        if not telling:
            return []
        rows = set(telling[0].tolist())
        for others in (*telling[1:], *found[len(head) :]):
            if len(rows) <= _FEW:
                break
            rows = rows.intersection(others.tolist()) or rows
        return list(rows) if len(rows) <= _TOO_COMMON else []

    def _corrected(self, word: str) -> str:
        """`word`, or the nearest one here if no word here starts with it."""
        if len(word) < 4 or any(f" {word}" in text for text in self._search_texts):
            return word
        slips = 1 if len(word) < 8 else 2
        near = extractOne(word, self._search_words, scorer=OSA.distance, score_cutoff=slips)
        return near[0] if near else word

    @cached_property
    def _columns(self) -> list[list]:  # type: ignore[type-arg]
        return [self._known[column].to_list() for column in COLUMNS]

    @cached_property
    def _names(self) -> list[str]:
        return [name or "" for name in self._columns[1]]

    @cached_property
    def _by_id(self) -> "Mapping[str | None, int]":
        ids = self._columns[0]
        return dict(zip(reversed(ids), reversed(range(len(ids))), strict=True))

    @cached_property
    def _rows_by_brewery(self) -> dict[str, list[int]]:
        spelling = self.breweries.spelling
        found: dict[str, list[int]] = {name: [] for name in spelling.values()}
        for row, name in enumerate(self._columns[2]):
            if name:
                found[spelling[name]].append(row)
        return found

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(self._names)

    @cached_property
    def _search_texts(self) -> list[str]:
        pairs = zip(self._columns[2], self._names, strict=True)
        words = fold_together([f"{brewery or ''} {name}" for brewery, name in pairs])
        return f" {' '.join(words)}".split("\0")[:-1]

    @cached_property
    def _search_words(self) -> list[str]:
        return sorted(set("".join(self._search_texts).split()))


def _could_be(drink: Drink, known: Drink) -> bool:
    """Whether equal ids mean one beer, where neither side says whose ids they are."""
    if drink.name not in (None, drink.beer) and known.name not in (None, known.beer):
        return name_key(drink.name) == name_key(known.name)
    if known.name != known.beer:
        return True
    # The id is only a name, and is trusted no further than a name is.
    other_brewery = drink.brewery and brewery_key(drink.brewery) != brewery_key(known.brewery)
    return not other_brewery and not is_generic(known.name)
