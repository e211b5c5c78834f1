"""Ranking a menu or a catalogue for a drinker who is already learned. No frame is touched."""

from datetime import datetime

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.compute import spans
from nextpour.drinker.learning import Drinker
from nextpour.drinker.shelf import Shelf, catalogue_shelf, shelve_beers
from nextpour.errors import InputError
from nextpour.models.data import UNKNOWN
from nextpour.picks.filters import USUAL_TOP, Filters
from nextpour.picks.results import Pick, Picks
from nextpour.picks.verdicts import Verdict, judge
from nextpour.picks.wording import tell
from nextpour.reading.menus.menu import Menu
from nextpour.reading.times import parse_moment, to_days
from nextpour.text import counted

NO_FILTERS = Filters()
NOT_PERSONAL = (
    "These picks are not personal: they are what most people prefer. "
    "Add your ratings or the styles that you like."
)
_BLOCK, _CHOICES_A_PLACE = 8192, 10


def rank(
    drinker: Drinker,
    menu: Menu,
    *,
    at: datetime | None = None,
    top: int | None = USUAL_TOP,
    filters: Filters = NO_FILTERS,
    explain: int | None = None,
) -> Picks:
    """The `top` drinks, or all of them. Only the first `explain` get reasons, if that is given."""
    shelf = drinker.shelve(menu)
    verdict = judge(drinker, shelf, _day(at))
    rows, passed = _best(shelf, verdict.mean, verdict.had, top, filters)
    picks = _picks(drinker, shelf, verdict, rows, rows + 1, explain)
    return Picks(
        picks, menu.skipped, _notes(drinker, len(shelf), passed), drinker.scale, len(shelf)
    )


def rank_catalogue(
    drinker: Drinker,
    positions: Ints,
    *,
    at: datetime | None = None,
    top: int = USUAL_TOP,
    filters: Filters = NO_FILTERS,
) -> list[Pick]:
    """The best of these beers of the drinker's model. A pick's position is its own plus one."""
    day = _day(at)
    whole, among = _contenders(drinker, positions, day, top, filters)
    mean, had = np.zeros(len(whole)), np.zeros(len(whole), bool)
    for first, last in spans(len(among), _BLOCK):
        block = among[first:last]
        verdict = judge(drinker, whole.take(block), day)
        mean[block], had[block] = verdict.mean, verdict.had
    shelf = whole.take(_best(whole, mean, had, top, filters, among)[0])
    verdict = judge(drinker, shelf, day)
    return _picks(drinker, shelf, verdict, np.arange(len(shelf)), shelf.beer + 1, None)


def _contenders(
    drinker: Drinker, positions: Ints, day: float, top: int, filters: Filters
) -> tuple[Shelf, Ints]:
    """A shelf, and its rows to rank.

    Reading every name in a large catalogue takes seconds. Where the model's own figure alone
    decides, only its favourites are read: enough to outlast the beers had, and any listed twice.
    """
    model = drinker.model
    assert model is not None
    if drinker.user == UNKNOWN or drinker.wishes or filters.need_shelf:
        return catalogue_shelf(model), positions
    mean = model.scorer.predict(model.query(drinker.user, positions, day)).mean
    had = len(model.data.beer[model.data.rows_of(drinker.user)])
    favourites = positions[np.argsort(-mean, kind="stable")[: had + _CHOICES_A_PLACE * top]]
    return shelve_beers(model, favourites), np.arange(len(favourites))


def _day(at: datetime | None) -> float:
    return float(to_days(parse_moment(at)))


def _best(
    shelf: Shelf,
    mean: Floats,
    had: Flags,
    top: int | None,
    filters: Filters,
    among: Ints | None = None,
) -> tuple[Ints, int]:
    """The rows to show, and how many passed the filters."""
    if top is not None and top < 1:
        raise InputError(f"top is {top}. Ask for 1 pick or more, or None for all.")
    allowed = filters.allows(shelf) & ~(had & filters.new_only)
    rows = np.flatnonzero(allowed) if among is None else among[allowed[among]]
    order = rows[np.argsort(-mean[rows], kind="stable")]
    return filters.select(shelf, order, top), len(rows)


def _picks(
    drinker: Drinker,
    shelf: Shelf,
    verdict: Verdict,
    rows: Ints,
    positions: Ints,
    explain: int | None,
) -> list[Pick]:
    if not len(rows):
        return []
    scale = drinker.scale
    figures = np.array([verdict.mean[rows], *(verdict.interval(rows) or ())])
    figures = figures.clip(scale.low, scale.high)
    good = (verdict.mean[rows] >= verdict.usual).tolist()
    reasons = list(map(tell, verdict.reasons(rows[:explain]), good))
    ids = drinker.model.catalogue.beers["beer"] if drinker.model else None
    picks = []
    for place, (row, (mean, *bounds)) in enumerate(
        zip(rows.tolist(), figures.T.tolist(), strict=True)
    ):
        drink, beer = shelf.drinks[row], int(shelf.beer[row])
        low, high = bounds or (None, None)
        picks.append(
            Pick(
                int(positions[place]),
                drink.name or drink.beer,
                drink.brewery,
                drink.style,
                drink.abv,
                mean,
                low,
                high,
                bool(verdict.had[row]),
                reasons[place] if place < len(reasons) else [],
                drink.beer if ids is None or beer == UNKNOWN else ids[beer],
            )
        )
    return picks


def _notes(drinker: Drinker, offered: int, passed: int) -> list[str]:
    notes = [] if drinker.personal else [NOT_PERSONAL]
    if offered and not passed:
        notes.append(f"The filters leave none of the {counted(offered, 'drink')}. Loosen them.")
    elif passed < offered:
        notes.append(f"The filters left out {offered - passed:,} of {counted(offered, 'drink')}.")
    return notes
