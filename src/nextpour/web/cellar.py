"""The site's beers: its model's catalogue, and those added since."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher, drinks_of
from nextpour.errors import NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.models.trained import Trained
from nextpour.reading.cells import as_id
from nextpour.reading.tables import BEER_SCHEMA
from nextpour.recommendations.candidates import Stock, stock_of
from nextpour.similarity import similar_beers


class Cellar:
    """New details for a beer that the model has are kept for the next training."""

    def __init__(self, model: Trained | None, posted: pl.DataFrame, revision: int) -> None:
        self.model, self.posted, self.revision = model, posted, revision
        added = (
            posted.filter(model.catalogue.positions(posted["beer"]) == UNKNOWN) if model else posted
        )
        self._added = {drink.beer: drink for drink in drinks_of(added)}
        self._added_matcher = Matcher(added, model.catalogue.site if model else None)
        self.matchers = [model.catalogue.matcher] if model else []
        self.matchers += [self._added_matcher] if self._added else []
        self.beers = pl.concat([model.catalogue.beers, added]) if model else added

    def position(self, beer: str) -> int:
        """In the model's catalogue, or UNKNOWN."""
        return self.model.catalogue.position(beer) if self.model else UNKNOWN

    def find(self, beer: str) -> Drink | None:
        if self.model and (position := self.position(beer)) != UNKNOWN:
            return self.model.catalogue.matcher[position]
        return self._added.get(beer)

    def described(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        """A row of a menu, with what it lacks filled in if its `beer` is one of ours."""
        known = self.find(as_id(str(row.get("beer", ""))) or "")
        return {**listing(known), **row} if known else row

    def described_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A history that has only `beer`, filled in. Ids of words were read as names."""
        as_ours = pl.when(pl.col("name").is_in(self.beers["beer"].implode())).then("name")
        return rows.with_columns(beer=pl.coalesce("beer", as_ours)).update(self.beers, on="beer")

    def details(self, beer: str, out_of_stock: Collection[str]) -> dict[str, Any]:
        drink, position = self._required(beer), self.position(beer)
        model = self.model if position != UNKNOWN else None
        flavours = model.flavours if model else None
        return listing(drink) | {
            "ratings": int(model.data.ratings_per_beer[position]) if model else 0,
            "in_stock": beer not in out_of_stock,
            "family": flavours.family_name(position) if flavours else None,
            "notes": flavours.notes(position) if flavours else [],
        }

    def neighbours(self, beer: str, top: int, without: Collection[str]) -> list[dict[str, Any]]:
        self._required(beer)
        if self.model is None or (position := self.position(beer)) == UNKNOWN:
            return []
        return similar_beers(self.model, position, top, without).to_dicts()

    def search(self, words: str, top: int) -> list[dict[str, Any]]:
        """By name and brewery. With no words, the most rated."""
        found = [self._added_matcher[row] for row in self._added_matcher.search(words, top)]
        if self.model:
            matcher, popularity = self.model.catalogue.matcher, self.model.data.ratings_per_beer
            rows = matcher.search(words, top, popularity) if words.strip() else self._most_rated
            found += [matcher[row] for row in rows[:top]]
        return [listing(drink) for drink in found[:top]]

    def stock(self, out_of_stock: Collection[str], among: list[str] | None) -> Stock:
        """What may be recommended."""
        gone = set(out_of_stock)
        ids = self._added if among is None else dict.fromkeys(among)
        others = [self._added[beer] for beer in ids if beer in self._added and beer not in gone]
        if self.model is None:
            return Stock(np.zeros(0, bool), others)
        trained = None if among is None else [beer for beer in among if beer not in self._added]
        return Stock(stock_of(self.model, trained).without(self.model, gone).listed, others)

    def _required(self, beer: str) -> Drink:
        if (drink := self.find(beer)) is None:
            raise NotFoundError(f"There is no beer with the id '{beer}'. Search for it by name.")
        return drink

    @cached_property
    def _most_rated(self) -> list[int]:
        assert self.model is not None
        return list(np.argsort(-self.model.data.ratings_per_beer, kind="stable").tolist())


def listing(drink: Drink) -> dict[str, Any]:
    return dict(zip(BEER_SCHEMA, drink, strict=False))
