"""Which well-known beer to ask a newcomer about: the one whose rating would teach most."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.beer.drink import Drink
from nextpour.beer.matching import classics
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.learning import Drinker, learn
from nextpour.drinker.stars import from_stars
from nextpour.picks.predict import predict
from nextpour.picks.ranking import day_of
from nextpour.reading.history import read_history
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import DRINK_SCHEMA, History, ReadReport

# Sold in many countries, and spread over the styles (model-labelled).
_EVERYWHERE = (
    *("Guinness", "Heineken", "Corona Extra", "Budweiser", "Pilsner Urquell", "Blue Moon"),
    *("Hoegaarden", "Erdinger", "Leffe Blonde", "Duvel", "Chimay Blue", "Saison Dupont"),
    *("Duchesse de Bourgogne", "London Pride", "Newcastle Brown Ale", "Punk IPA", "Torpedo"),
    *("Hazy Little Thing", "90 Minute IPA", "Fat Tire", "Old Rasputin", "Strongbow"),
)
_CANDIDATES, _MOST_RATED = 24, 200
_RECENT = 30  # check-ins, beside which each answer is tried
_ANSWERS = (2.5, 4.5)  # stars


def well_known(drinker: Drinker) -> Menu:
    """The model's most rated beer of each style, or else beers that are sold everywhere."""
    classic = [classics()[classics().find(Drink(name=name))] for name in _EVERYWHERE]
    drinks, site = [], None
    if model := drinker.model:
        counts, site = model.rater_counts[:-1], model.catalogue.site
        # Some crawls keep the same few ratings of every beer, and then the classics go first.
        is_classic = np.isin(np.arange(len(counts)), model.catalogue.matcher.match(classic))
        rows = np.argsort(-(counts + 0.5 * is_classic), kind="stable")[:_MOST_RATED].tolist()
        by_style: dict[str | None, Drink] = {}
        for drink in (model.catalogue.matcher[row] for row in rows if counts[row]):
            if drink.name and (drink.name != drink.beer or drink.brewery):
                by_style.setdefault(drink.style or drink.beer, drink)
        drinks = list(by_style.values())[:_CANDIDATES]
    return Menu(drinks or classic, [], site, ReadReport("Well-known beers"))


def next_question(drinker: Drinker, beers: Menu, skipped: Collection[int] = ()) -> int | None:
    """The place in `beers` of the one whose rating would most change the order of the others."""
    day, features = day_of(None), drinker.describe(beers)
    had = predict(drinker, features, day, brief=True).had
    history = drinker.history or read_history([])
    history = replace(history, rows=history.rows.tail(_RECENT))

    def lesson(row: int) -> float:
        poor, good = (
            _after(drinker, history, beers.records[row], stars, features, day) for stars in _ANSWERS
        )
        return float(np.delete(good - poor, row).std()) if len(features) > 1 else 0.0

    unasked = (row for row in range(len(features)) if not had[row] and row not in skipped)
    return max(unasked, key=lesson, default=None)


def _after(
    drinker: Drinker, history: History, beer: Drink, stars: float, beers: DrinkFeatures, day: float
) -> Floats:
    """The predictions for `beers`, if `beer` were given these stars."""
    answer = dict(zip(DRINK_SCHEMA, beer, strict=False), rating=from_stars(stars, history.scale))
    rows = pl.concat([history.rows, pl.DataFrame([answer], history.rows.schema)])
    taught = learn(replace(history, rows=rows), model=drinker.model)
    return predict(taught, beers, day, brief=True).stars
