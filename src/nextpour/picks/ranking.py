"""The one ranking, of a menu or a catalogue, for a drinker who is already learned."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Flags, Ints
from nextpour.compute import spans
from nextpour.drinker.features import DrinkFeatures, ModelFeatures
from nextpour.drinker.learning import Drinker
from nextpour.drinker.stars import figure, from_stars
from nextpour.errors import Message
from nextpour.models.data import UNKNOWN
from nextpour.picks import explain as sentences
from nextpour.picks.filters import NO_FILTERS, USUAL_TOP, Filters, check_top
from nextpour.picks.predict import Prediction, predict
from nextpour.picks.results import Pick, Picks
from nextpour.picks.stock import Stock, in_tiers
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport
from nextpour.reading.times import parse_moment, to_days
from nextpour.text import counted

USUAL_RECOMMENDATIONS = 10
NOT_PERSONAL = Message(
    "These picks are not personal: they are what most people prefer.",
    "Add your ratings or the styles that you like.",
)
UNSURE = Message(
    "The reading of this menu is unsure: drinks may be missing or misread.",
    "Check the picks against the menu.",
)
_NOTHING_LEFT = Message(
    "There is nothing to recommend: each beer was had before or left out by the filters."
)
_SHORTLIST, _BLOCK = 500, 8192  # drinks
_CHOICES_A_PLACE = 10
_MATCHES_A_PLACE = 3  # a search in words keeps this many close matches for each place in the list
_RIVALS = 100  # of a long list, beside which its best are explained
_PROBABLY_MISREAD = 0.5  # a confidence
_POOR = 0.15  # stars under a drinker's average, at which a drink does not suit them


class _Best(NamedTuple):
    prediction: Prediction
    rows: Ints  # of the prediction, best first
    positions: Ints  # of those among the candidates, from 1
    rivals: Ints  # rows of the prediction that stand for all that passed the filters
    passed: int


def rank(
    drinker: Drinker,
    menu: Menu,
    *,
    at: datetime | None = None,
    top: int | None = USUAL_TOP,
    filters: Filters = NO_FILTERS,
    explain: int | None = None,
) -> Picks:
    """The `top` drinks or all of them, with the notes and the skipped lines that `pick` only logs.

    Only the first `explain` get reasons, if that is given.
    """
    check_top(top)
    features = drinker.describe(menu)
    offered = len(features)
    best = _best(drinker, features, np.arange(offered), _day(at), top, filters)
    picks = _picks(best, explain)
    notes = [*drinker.notes, *menu.report.notes, *menu.notes]
    if menu.unsure:
        notes.append(UNSURE)
    notes += _drinker_notes(drinker, picks)
    if offered and not best.passed:
        cause = f"The filters leave none of the {counted(offered, 'drink')}."
        notes.append(Message(cause, "Loosen them."))
    elif left_out := offered - best.passed:
        notes.append(Message(f"The filters left out {left_out:,} of {counted(offered, 'drink')}."))
    notes = list(dict.fromkeys([*notes, *_nothing_suits(best)]))
    return Picks(picks, menu.skipped, notes, drinker.scale, offered, menu.unsure)


def recommend(
    drinker: Drinker,
    stock: Stock,
    *,
    at: datetime | None = None,
    top: int | None = USUAL_RECOMMENDATIONS,
    filters: Filters = NO_FILTERS,
) -> Picks:
    """The best of `stock` that the drinker has not had. A `position` is a place in the list."""
    check_top(top)
    offered, day = int(stock.listed.sum()) + len(stock.others), _day(at)
    top, filters, rows = top or offered, replace(filters, new_only=True), []
    if stock.others:
        others = drinker.describe(Menu(stock.others, [], None, ReadReport("The stock")))
        rows += _picks(_best(drinker, others, np.arange(len(others)), day, top, filters))
    for number, tier in enumerate(_tiers(drinker, stock.listed, top)):
        # Outside drinks compete with the first tier. A later one only fills the places left.
        if (wanted := top - len(rows) if number else top) > 0:
            features, among = _contenders(drinker, tier, day, wanted, filters)
            rows += _picks(_best(drinker, features, among, day, wanted, filters))
        if stock.others and not number:
            rows.sort(key=lambda row: -row.predicted)
    rows = [row._replace(position=place) for place, row in enumerate(rows[:top], 1)]
    notes = _drinker_notes(drinker, rows) if rows else [_NOTHING_LEFT]
    return Picks(rows, [], [*drinker.notes, *stock.notes, *notes], drinker.scale, offered)


def _day(at: datetime | None) -> float:
    return float(to_days(parse_moment(at)))


def _tiers(drinker: Drinker, listed: Flags, top: int) -> list[Ints]:
    """Where all that is asked for is flavours, the beers that best fit them come first."""
    if (model := drinker.model) is None:
        return []
    words = [one.words for one in drinker.preferences if one.liked]
    by_flavour = model.flavours and words and all(map(model.flavours.notes_in, words))
    fit = model.flavours.search(", ".join(words)) if model.flavours and by_flavour else None
    if fit is None:
        return in_tiers(model, listed)
    closest, fit = np.zeros(len(listed), bool), fit * listed * (model.rater_counts[:-1] > 0)
    closest[np.argsort(-fit, kind="stable")[: _MATCHES_A_PLACE * top]] = True
    return in_tiers(model, listed & closest) + in_tiers(model, listed & ~closest)


def _contenders(
    drinker: Drinker, beers: Ints, day: float, top: int, filters: Filters
) -> tuple[DrinkFeatures, Ints]:
    """Some of the catalogue's features, and the rows of those to rank.

    Reading every name in a large catalogue takes seconds. Where the algorithm's figure alone
    decides, only its favourites are read: enough to outlast the beers had, and any listed twice.
    """
    model, member = drinker.model, drinker.member
    assert model is not None
    if not member or member.weight < 1 or drinker.preferences or filters.need_features:
        return model.index(ModelFeatures).catalogue, beers
    had = member.beer if drinker.user != UNKNOWN else drinker.beers.features.beer
    beers = beers[~np.isin(beers, had)]
    mean = member.scorer.predict(model.query(member.user, beers, day)).mean
    favourites = beers[np.argsort(-mean, kind="stable")[: _CHOICES_A_PLACE * top]]
    return model.index(ModelFeatures).beers(favourites), np.arange(len(favourites))


def _best(
    drinker: Drinker,
    features: DrinkFeatures,
    among: Ints,
    day: float,
    top: int | None,
    filters: Filters,
) -> _Best:
    """A long list is first predicted in brief, and then only its best in full."""
    allowed = filters.allows(features)
    if len(features) <= _SHORTLIST:
        prediction = predict(drinker, features, day)
        stars, had = prediction.stars, prediction.had
    else:
        prediction, stars, had = None, np.zeros(len(features)), np.zeros(len(features), bool)
        among = among[allowed[among]]
        for first, last in spans(len(among), _BLOCK):
            block = among[first:last]
            brief = predict(drinker, features.take(block), day, brief=True)
            stars[block], had[block] = brief.stars, brief.had
    rows = among[(allowed & ~(had & filters.new_only))[among]]
    order = rows[np.argsort(-stars[rows], kind="stable")]
    if top is not None and not features.from_catalogue:
        # A line that is probably no drink takes a top place only if nothing else is left.
        misread = [features.drinks[row].confidence < _PROBABLY_MISREAD for row in order.tolist()]
        order = order[np.argsort(misread, kind="stable")]
    shown = filters.select(features, order, top)
    if prediction is not None:
        return _Best(prediction, shown, shown + 1, rows, len(rows))
    sample = order[:: len(order) // _RIVALS + 1]
    prediction = predict(drinker, features.take(np.concatenate([shown, sample])), day)
    first_rival = len(shown)
    rivals = np.arange(first_rival, first_rival + len(sample))
    return _Best(prediction, np.arange(first_rival), shown + 1, rivals, len(rows))


def _picks(best: _Best, explain: int | None = None) -> list[Pick]:
    prediction, rows = best.prediction, best.rows
    features, model = prediction.features, prediction.drinker.model
    ids = model.catalogue.beers["beer"] if model else None
    figures = [prediction.mean, prediction.low, prediction.high]
    names = list(prediction.contributions)
    parts = np.array(list(prediction.contributions.values()))[:, rows].T.tolist()
    picks = []
    for place, row in enumerate(rows.tolist()):
        drink, beer = features.drinks[row], int(features.beer[row])
        reasons = []
        if explain is None or place < explain:
            won = place < min(USUAL_TOP, best.passed // 2)
            reasons = sentences.explain(prediction, row, best.rivals if won else None)
        mean, low, high = (None if values is None else float(values[row]) for values in figures)
        guessed = features.guessed_style(row)
        picks.append(
            Pick(
                position=int(best.positions[place]),
                name=drink.name or drink.beer,
                brewery=drink.brewery,
                style=drink.style,
                abv=drink.abv,
                predicted=mean or 0.0,
                low=low,
                high=high,
                had=bool(prediction.had[row]),
                reasons=[reason.text for reason in reasons],
                beer=drink.beer if ids is None or beer == UNKNOWN else ids[beer],
                against=[reason.text for reason in reasons if reason.effect < 0],
                guess=sentences.is_guess(prediction, row),
                guessed_style=guessed.name if guessed else None,
                scored_by=prediction.scored_by(row),
                price=drink.price,
                currency=drink.currency,
                size_ml=drink.size_ml,
                diet=list(drink.diet),
                confidence=drink.confidence,
                doubtful=drink.is_doubtful,
                contributions={
                    n: part for n, part in zip(names, parts[place], strict=True) if part
                },
            )
        )
    return picks


def _drinker_notes(drinker: Drinker, picks: list[Pick]) -> list[Message]:
    if not drinker.personal:
        return [NOT_PERSONAL]
    model = drinker.model
    if model and drinker.history and not model.scorer.reads_traits and picks:
        cause = f"{model.algorithm} cannot learn from ratings that it was not trained on"
        return [Message(f"{cause}, so these figures are the taste model's, helped by its means.")]
    return []


def _nothing_suits(best: _Best) -> list[Message]:
    prediction, drinker = best.prediction, best.prediction.drinker
    if not len(best.rows) or not drinker.personal:
        return []
    first = best.rows[prediction.stars[best.rows].argmax()]
    gap = prediction.stars[first] - prediction.usual
    if drinker.has_ratings and gap < sentences.NOTICEABLE:
        top = figure(prediction.mean[first], drinker.scale)
        usual = figure(from_stars(prediction.usual, drinker.scale), drinker.scale)
        verdict = "suits you well" if gap < -_POOR else "stands out for you"
        return [
            Message(f"Nothing here {verdict}: the best is {top}, and you usually give {usual}.")
        ]
    if drinker.preferences and prediction.effects["preferences"][first] < 0:
        return [
            Message("Nothing here suits you well: even the best is of a kind that you dislike.")
        ]
    return []
