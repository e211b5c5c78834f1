"""A site's beers: its model's catalogue, with what was added, corrected and removed since."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, drinks_of
from nextpour.errors import NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.models.model import Model
from nextpour.picks.stock import Among, Stock
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import BEER_SCHEMA, History
from nextpour.reading.values import as_id
from nextpour.site.database import Database

DESCRIBED = pl.any_horizontal(
    pl.col("name") != pl.col("beer"), pl.col("brewery", "style", "abv").is_not_null()
).fill_null(False)
"""Whether more is known of a beer than its id, which may stand in for its name."""


class BeerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def revision(self) -> int:
        return int(self._database.read("SELECT beers_revision FROM state")[0][0])

    def all(self) -> pl.DataFrame:
        rows = self._database.read(f"SELECT {', '.join(BEER_SCHEMA)}, status FROM beers")
        return pl.DataFrame(rows, BEER_SCHEMA | {"status": pl.String}, orient="row")

    def add(self, beers: Iterable[Sequence[Any]], only_new: bool = False) -> None:
        """Add or amend beers, given as rows of BEER_SCHEMA. A null keeps what is known."""
        amend = (
            "UPDATE SET status = 'listed', name = ifnull(excluded.name, name),"
            " brewery = ifnull(excluded.brewery, brewery),"
            " style = ifnull(excluded.style, style), abv = ifnull(excluded.abv, abv)"
        )
        insert = "INSERT INTO beers VALUES (?, ?, ?, ?, ?, 'listed') ON CONFLICT (beer) DO"
        self._revise(f"{insert} {'NOTHING' if only_new else amend}", beers)

    def remove(self, beer: str) -> None:
        self._revise(
            "INSERT INTO beers (beer, status) VALUES (?, 'removed')"
            " ON CONFLICT (beer) DO UPDATE SET status = 'removed'",
            [(beer,)],
        )

    def mark_unknown(self, beers: Iterable[str]) -> None:
        """Remember ids that were only rated, which training would take for beers."""
        sql = "INSERT OR IGNORE INTO beers (beer, status) VALUES (?, 'unknown')"
        if new := [(beer,) for beer in beers if not self._has(beer)]:
            with self._database.writing() as connection:
                connection.executemany(sql, new)

    def out_of_stock(self) -> list[str]:
        return [row[0] for row in self._database.read("SELECT beer FROM out_of_stock")]

    def in_stock(self, beer: str) -> bool:
        return not self._database.read("SELECT 1 FROM out_of_stock WHERE beer = ?", beer)

    def set_stock(self, beers: Iterable[str], in_stock: bool) -> None:
        sql = (
            "DELETE FROM out_of_stock WHERE beer = ?"
            if in_stock
            else "INSERT OR IGNORE INTO out_of_stock VALUES (?)"
        )
        with self._database.writing() as connection:
            connection.executemany(sql, ((beer,) for beer in beers))

    def _has(self, beer: str) -> bool:
        return bool(self._database.read("SELECT 1 FROM beers WHERE beer = ?", beer))

    def _revise(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._database.writing() as connection:
            connection.executemany(sql, rows)
            connection.execute("UPDATE state SET beers_revision = beers_revision + 1")


class CorrectedModel:
    """A model with its beers' new details, and the same as strangers may see it."""

    def __init__(self, model: Model, corrections: pl.DataFrame) -> None:
        self.corrections = corrections
        self.whole = model.corrected(corrections) if corrections.height else model

    @cached_property
    def public(self) -> Model:
        return self.whole.public()


class LiveCatalogue:
    """The beers at one revision. A hidden beer still tells of the taste of those who rated it."""

    def __init__(
        self,
        model: Model | None,
        stored: pl.DataFrame,
        revision: int,
        previous: "LiveCatalogue | None",
    ) -> None:
        self.revision = revision
        self.site = model.catalogue.site if model else None
        trained = model.catalogue.beers if model else pl.DataFrame(schema=BEER_SCHEMA)
        own = trained.join(stored, on="beer", how="semi")
        details = stored.remove(status="unknown").drop("status")
        added = details.join(own, on="beer", how="anti")

        self._corrected: CorrectedModel | None = previous._corrected if previous else None
        corrections = own.update(details, on="beer").join(
            own, on=list(BEER_SCHEMA), how="anti", nulls_equal=True
        )
        if model and not (self._corrected and self._corrected.corrections.equals(corrections)):
            self._corrected = CorrectedModel(model, corrections)  # its indexes are costly

        self._removed = frozenset(stored.filter(status="removed")["beer"])
        unknown = own.join(stored.filter(status="unknown"), on="beer", how="semi")
        self.never_added = unknown.remove(DESCRIBED)["beer"].to_list()  # but trained on
        self.hidden = self._removed.union(self.never_added)
        listed = added.remove(pl.col("beer").is_in(list(self.hidden)))
        self._added = {drink.beer: drink for drink in drinks_of(listed)}
        self._added_matcher = Matcher(listed, self.site)
        whole = self.model()
        self.beers = pl.concat([whole.catalogue.beers if whole else trained, added])
        self.matchers = [whole.catalogue.matcher] if whole else []
        self.matchers += [self._added_matcher] if self._added else []

    @cached_property
    def _has_names(self) -> bool:
        return bool(self.beers.select(DESCRIBED.any()).item())

    def unknown(self, beers: Iterable[str]) -> list[str]:
        """The ids that are no beer. Where no beer has more than its id, any id is one."""
        unknown = sorted(beer for beer in beers if not self.has(beer) and beer not in self._removed)
        return unknown if unknown and self._has_names else []

    def model(self, public: bool = False) -> Model | None:
        if self._corrected is None:
            return None
        return self._corrected.public if public else self._corrected.whole

    def position(self, beer: str) -> int:
        """In the model's catalogue, or UNKNOWN."""
        return model.catalogue.position(beer) if (model := self.model()) else UNKNOWN

    def has(self, beer: str) -> bool:
        return beer in self._added or (beer not in self.hidden and self.position(beer) != UNKNOWN)

    def is_rated(self, beer: str) -> bool:
        """Whether the model was trained on any rating of it."""
        return bool((model := self.model()) and model.rater_counts[self.position(beer)])

    def find(self, beer: str) -> Drink | None:
        if not self.has(beer):
            return None
        return self._added.get(beer) or self.matchers[0][self.position(beer)]

    def required(self, beer: str) -> Drink:
        if (drink := self.find(beer)) is None:
            raise NotFoundError(f"There is no beer with the id '{beer}'.", "Search for it by name.")
        return drink

    def named(self, drink: Drink) -> str | None:
        """The id of the beer that has this one's name and brewery."""
        for matcher in self.matchers:
            if (row := matcher.find(drink._replace(beer=None))) != NO_MATCH:
                return matcher[row].beer
        return None

    def namesakes(self, names: pl.Series) -> dict[str, list[Any]]:
        """For each name in lower case, the id and brewery of every beer called just that."""
        beers = self.beers.select(pl.col("name").str.to_lowercase(), "beer", "brewery")
        wanted = pl.col("name").is_in(names.str.to_lowercase().implode())
        return beers.filter(wanted).rows_by_key("name")

    def described(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        """A row of a menu, with what it lacks filled in if its `beer` is one of ours."""
        known = self.find(as_id(str(row.get("beer", ""))) or "")
        return {**listing(known), **row} if known else row

    def with_details(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that have `beer`, with the rest of BEER_SCHEMA."""
        wanted = self.beers.filter(pl.col("beer").is_in(rows["beer"].unique().implode()))
        return rows.join(wanted, on="beer", how="left", maintain_order="left")

    def as_own(self, history: History) -> History:
        """A history whose ids are the site's, filled in. Ids of words were read as names."""
        rows = history.rows
        if history.site is None and "name" not in history.report.columns:
            as_ours = pl.when(pl.col("name").is_in(self.beers["beer"].implode())).then("name")
            rows = rows.with_columns(beer=pl.coalesce("beer", as_ours))
            rows = rows.update(self.beers, on="beer")
        return replace(history, rows=rows, site=history.site or self.site)

    def recognised(self, menu: Menu) -> Menu:
        """The menu with each added beer's id and details. The model finds its own beers itself."""

        def filled(drink: Drink) -> Drink:
            if (row := self._added_matcher.find(drink, menu.site)) == NO_MATCH:
                return drink
            known = listing(self._added_matcher[row])
            if menu.site not in (None, self.site):
                del known["beer"]
            return drink._replace(**{k: v for k, v in known.items() if getattr(drink, k) is None})

        return replace(menu, records=list(map(filled, menu.records))) if self._added else menu

    def search(self, words: str, top: int, public: bool) -> list[Drink]:
        """By name and brewery. With no words, the most rated."""
        found = [self._added_matcher[row] for row in self._added_matcher.search(words, top)]
        if model := self.model(public):
            matcher, counts = model.catalogue.matcher, model.rater_counts[:-1]
            wanted = top + len(self.hidden)
            rows = (
                matcher.search(words, wanted, counts)
                if words.strip()
                else np.argsort(-counts, kind="stable")[:wanted].tolist()
            )
            found += [matcher[row] for row in rows if matcher[row].beer not in self.hidden]
        return found[:top]

    def stock(
        self, model: Model | None, among: Among | None, out_of_stock: Collection[str]
    ) -> Stock:
        """What may be recommended."""
        added, without = list(self._added.values()), {*out_of_stock, *self.hidden}
        return Stock.of(model, among, added=added, without=without)


def listing(drink: Drink) -> dict[str, Any]:
    return dict(zip(BEER_SCHEMA, drink, strict=False))
