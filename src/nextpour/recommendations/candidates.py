"""Which of a model's beers are in the running."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import names_agree
from nextpour.models.data import UNKNOWN
from nextpour.models.trained import Trained
from nextpour.progress import log
from nextpour.reading.cells import as_id
from nextpour.reading.columns import name_columns
from nextpour.reading.files import open_file
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Source
from nextpour.text import counted

Among = Source | Collection[str | int]
ENOUGH_RATINGS = 5


@dataclass(frozen=True)
class Stock:
    """What may be recommended."""

    listed: Flags  # for each beer of the catalogue
    others: Sequence[Drink] = ()  # beers outside it

    def without(self, model: Trained, beers: Collection[str]) -> "Stock":
        listed = self.listed.copy()
        listed[model.catalogue.known_positions(beers)] = False
        return replace(self, listed=listed, others=[d for d in self.others if d.beer not in beers])


def stock_of(model: Trained, among: Among | None = None) -> Stock:
    """The whole catalogue, or else the beers of `among`: a menu, a table or a list of ids."""
    catalogue = model.catalogue
    if among is None:
        return Stock(np.ones(len(catalogue), bool))
    others: list[Drink] = []
    if (ids := _bare_ids(model, among)) is not None:
        positions = catalogue.positions(pl.Series(ids, dtype=pl.String))
        if strays := [beer for beer, at in zip(ids, positions, strict=True) if at == UNKNOWN]:
            log.warning("The model lacks %s, such as '%s'.", counted(len(strays), "id"), strays[0])
    else:
        menu = read_menu(cast(Source, among), known=[catalogue.matcher])
        positions = np.array([_find(model, drink, menu.site) for drink in menu.records], np.int32)
        others = [drink for drink, at in zip(menu.records, positions, strict=True) if at == UNKNOWN]
    return Stock(np.isin(np.arange(len(catalogue)), positions), others)


def _bare_ids(model: Trained, among: Among) -> list[str] | None:
    """The ids in a list, or in a file of one a line, which as a menu would read as prices."""
    if isinstance(among, str | os.PathLike):
        file = open_file(among)
        lines = file.text().splitlines() if file.kind == "text" else []
        ids = list(filter(None, map(as_id, lines)))
        if ids and name_columns(ids[:1], None, file.label):
            ids = ids[1:]  # a heading
        return ids if 2 * len(model.catalogue.known_positions(ids)) > len(ids) else None
    if isinstance(among, list | tuple | set) and all(isinstance(i, str | int) for i in among):
        return list(filter(None, map(as_id, map(str, among))))
    return None


def _find(model: Trained, drink: Drink, site: str | None) -> int:
    """A stock list's ids are the site's own, unless its links or its names show otherwise."""
    catalogue = model.catalogue
    by_id = catalogue.position(drink.beer) if drink.beer and not site else UNKNOWN
    if by_id == UNKNOWN or names_agree(drink, catalogue.matcher[by_id]) is False:
        return catalogue.matcher.find(drink, site)
    return by_id


def in_tiers(model: Trained, allowed: Flags) -> list[Ints]:
    """The allowed beers, and apart from them those that a rating or two could have crowned."""
    counts = model.data.ratings_per_beer
    thin = (counts > 0) & (counts < ENOUGH_RATINGS)
    tiers = (np.flatnonzero(allowed & ~thin), np.flatnonzero(allowed & thin))
    return [tier.astype(np.int32) for tier in tiers if len(tier)]
