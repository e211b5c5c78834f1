"""Which of a model's beers are in the running."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import names_agree
from nextpour.errors import Message
from nextpour.models.data import UNKNOWN
from nextpour.models.model import Model
from nextpour.reading.columns import name_columns
from nextpour.reading.files import open_file
from nextpour.reading.tables import NO_HINTS, Hints, Source
from nextpour.reading.values import as_id
from nextpour.text import counted

Among = Source | Collection[str | int]
ENOUGH_RATINGS = 5


@dataclass(frozen=True)
class Stock:
    """What may be recommended."""

    listed: Flags  # for each beer of the catalogue
    others: Sequence[Drink] = ()  # beers outside it
    notes: Sequence[Message] = ()

    @classmethod
    def of(
        cls,
        model: Model | None,
        among: Among | None = None,
        hints: Hints = NO_HINTS,
        *,
        added: Sequence[Drink] = (),
        without: Collection[str] = (),
    ) -> Self:
        """The model's beers and those `added` since, but for the ids in `without`.

        `among` is a menu, a table or a list of ids, which limits the stock to its beers.
        """
        catalogue, gone = model.catalogue if model else None, set(without)
        listed, notes = np.ones(len(catalogue or ()), bool), []
        if among is not None and (ids := _bare_ids(model, among, hints)) is not None:
            wanted = dict.fromkeys(ids)
            added = [drink for drink in added if drink.beer in wanted]
            strays = wanted.keys() - {drink.beer for drink in added}
            if catalogue:
                listed = np.isin(np.arange(len(catalogue)), catalogue.known_positions(ids))
                strays = {beer for beer in strays if catalogue.position(beer) == UNKNOWN}
            if strays:
                count = counted(len(strays), "id")
                notes.append(Message(f"The model lacks {count}, such as '{min(strays)}'."))
        elif among is not None:
            from nextpour.reading.menus.read import read_menu

            known = [catalogue.matcher] if catalogue else []
            menu = read_menu(cast(Source, among), hints, known=known)
            found = [_find(model, drink, menu.site) if model else UNKNOWN for drink in menu.records]
            listed, notes = (
                np.isin(np.arange(len(listed)), found),
                [*menu.report.notes, *menu.notes],
            )
            added = [drink for drink, at in zip(menu.records, found, strict=True) if at == UNKNOWN]
        if catalogue:
            listed[catalogue.known_positions(gone)] = False
        return cls(listed, [drink for drink in added if drink.beer not in gone], notes)


def _bare_ids(model: Model | None, among: Among, hints: Hints) -> list[str] | None:
    """The ids in a list, or in a file of one a line, which as a menu would read as prices."""
    if model and isinstance(among, str | os.PathLike):
        file = open_file(among, encoding=hints.encoding)
        lines = file.text().splitlines() if file.kind == "text" else []
        ids = list(filter(None, map(as_id, lines)))
        if ids and name_columns(ids[:1], None, file.label):
            ids = ids[1:]  # a heading
        return ids if 2 * len(model.catalogue.known_positions(ids)) > len(ids) else None
    if isinstance(among, pl.Series) or getattr(among, "ndim", None) == 1:  # or NumPy's or pandas'
        among = list(cast(Collection[str], among))
    if isinstance(among, list | tuple | set) and not any(isinstance(i, Mapping) for i in among):
        return list(filter(None, map(as_id, map(str, among))))
    return None


def _find(model: Model, drink: Drink, site: str | None) -> int:
    """A stock list's ids are the site's own, unless its links or its names show otherwise."""
    catalogue = model.catalogue
    by_id = catalogue.position(drink.beer) if drink.beer and not site else UNKNOWN
    if by_id == UNKNOWN or names_agree(drink, catalogue.matcher[by_id]) is False:
        return catalogue.matcher.find(drink, site)
    return by_id


def in_tiers(model: Model, allowed: Flags) -> list[Ints]:
    """The allowed beers, and apart from them those that a rating or two could have crowned."""
    counts = model.data.ratings_per_beer
    thin = (counts > 0) & (counts < ENOUGH_RATINGS)
    tiers = (np.flatnonzero(allowed & ~thin), np.flatnonzero(allowed & thin))
    return [tier.astype(np.int32) for tier in tiers if len(tier)]
