"""The one ranking, of a menu or a catalogue, for a drinker who is already learned."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.compute import spans
from nextpour.drinker.catalogue import CatalogueFeatures
from nextpour.drinker.features import DrinkFeatures, ModelFeatures
from nextpour.drinker.learning import Drinker
from nextpour.drinker.stars import star_size
from nextpour.errors import InputError, Message
from nextpour.models.data import UNKNOWN
from nextpour.picks import explain as sentences
from nextpour.picks import notes
from nextpour.picks.choose import By, Chooser, check_by, one_drinker
from nextpour.picks.filters import NO_FILTERS, USUAL_TOP, Filters, check_top
from nextpour.picks.order import highest, in_order, leaning, priority, wished, within_reach
from nextpour.picks.predict import Prediction, member_stars, predict, pull_of
from nextpour.picks.results import Pick, Picks
from nextpour.picks.stock import Stock, in_tiers
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport
from nextpour.reading.times import parse_moment, to_days

USUAL_RECOMMENDATIONS = 10
_NOTHING_LEFT = Message(
    "There is nothing to recommend: each beer was had before or left out by the filters."
)
_SHORTLIST, _BLOCK = 500, 8192  # drinks
_CHOICES_A_PLACE = 10
_MATCHES_A_PLACE = 3  # a search in words keeps this many close matches for each place in the list
_WISH_STEP = 5.0  # in the units of `wished`: beers within it fit alike
_RIVALS = 100  # of a long list, beside which its best are explained


class _Best(NamedTuple):
    prediction: Prediction
    rows: Ints  # of the prediction, best first
    positions: Ints  # of those among the candidates, from 1
    rivals: Ints  # rows of the prediction that stand for all that passed the filters
    passed: int
    order: Ints  # of all the candidates that passed, from 0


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
    if not (isinstance(drinker, Drinker) and isinstance(menu, Menu)):
        raise InputError("rank takes what learn() and read_menu() give.", "For files, use pick().")
    check_top(top)
    features = drinker.describe(menu)
    drinker, filters = for_tonight(drinker, filters)
    offered, day = len(features), day_of(at)
    best = _best(drinker, features, np.arange(offered), day, top, filters)
    left_out = filters.notes(features, best.passed)
    if not best.passed:
        return Picks([], menu.skipped, left_out, drinker.scale, offered, menu.unsure)
    # The notes look down the whole order, of which a long menu's best are only a part.
    whole = (
        best.prediction if offered <= _SHORTLIST else predict(drinker, features, day, brief=True)
    )
    shown = best.positions - 1
    usual, strength = notes.usual_strength(whole, shown, best.order)
    said = [
        *drinker.notes,
        *notes.of_menu(menu),
        *notes.of_drinker(drinker, filters.mood),
        *notes.of_wishes(drinker.preferences, features, best.order, len(shown)),
        *left_out,
        *notes.nothing_suits(whole, best.order),
        *notes.better_value(whole, best.order),
        *strength,
    ]
    also = picks_at(drinker, features, usual, day) if len(usual) else []
    rows = _picks(best, explain)
    return Picks(
        rows, menu.skipped, list(dict.fromkeys(said)), drinker.scale, offered, menu.unsure, also
    )


def for_tonight(drinker: Drinker, filters: Filters) -> tuple[Drinker, Filters]:
    """The filters' `want` is the drinker's wish, and a diet among their wishes is a filter."""
    drinker = drinker.preferring(want=filters.want)
    return drinker, filters.keeping(drinker.preferences)


def recommend(
    drinker: Drinker,
    stock: Stock,
    *,
    at: datetime | None = None,
    top: int | None = USUAL_RECOMMENDATIONS,
    filters: Filters = NO_FILTERS,
    by: By = "choice",
    repeats: bool = False,
) -> Picks:
    """The best of `stock` that the drinker has not had, or with `repeats` of all of it.

    A `position` is a place in the list.
    """
    check_top(top)
    check_by(by, drinker.model, drinker.personal)
    drinker, filters = for_tonight(drinker, filters)
    offered, by_choice = (
        int(stock.listed.sum()) + len(stock.others),
        by == "choice" and bool(drinker.model),
    )
    ranked = _by_choice if by_choice else _by_rating
    rows = ranked(
        drinker, stock, day_of(at), top or offered, replace(filters, new_only=not repeats)
    )
    picks = [row._replace(position=place) for place, row in enumerate(rows, 1)]
    said = notes.of_drinker(drinker, filters.mood, by_choice) + notes.understood(
        drinker.preferences
    )
    said = [*drinker.notes, *stock.notes, *(said if picks else [_NOTHING_LEFT])]
    return Picks(picks, [], said, drinker.scale, offered)


def _by_choice(
    drinker: Drinker, stock: Stock, day: float, top: int, filters: Filters
) -> list[Pick]:
    """By the chance that they will try a beer and like it, among those that fit their wishes."""
    model, picks = drinker.model, list[Pick]()
    assert model is not None
    chooser, own = Chooser(model, day, stock.others), one_drinker(drinker, not filters.new_only)
    rated = model.has_ratings or drinker.has_ratings
    for tier in _by_fit(drinker, chooser, chooser.allowed(stock.listed, filters), top):
        wanted = top - len(picks)
        places = wanted * (_CHOICES_A_PLACE if filters.varied else 1)
        found = chooser.candidates(own, chooser.offer(tier), places)
        if not len(columns := np.flatnonzero(found.beer[0] != UNKNOWN)):
            continue
        found = found.take(columns[None])
        prediction = predict(drinker, features := chooser.features(found.beer[0]), day)
        lead = (prediction.stars - prediction.usual) * star_size(model.scale)
        score = found.scores(lead if rated else None)[0]
        score += priority(prediction, filters.mood) - prediction.stars
        rows = np.flatnonzero(~(prediction.had & filters.new_only))
        order = in_order(features, rows, score, top)
        shown = filters.select(features, order, wanted)
        chosen = sentences.choice_reasons(found.take(shown[None]).grounds(), chooser.beers)
        best = _Best(prediction, shown, shown + 1, rows, 0, order)
        picks += _picks(best, chosen=chosen.to_list(), rated=rated)
        if len(picks) == top:
            break
    return picks


def _by_fit(drinker: Drinker, chooser: Chooser, allowed: Flags, top: int) -> Iterator[Flags]:
    """The allowed beers in groups, from those that best fit tonight's wishes."""
    if not drinker.preferences.tonight:
        yield allowed
        return
    fits = [drinker.preferences.fit(features) for features in chooser.all_features()]
    level = 2 * np.floor(np.hstack([wished(fit) for fit in fits]) / _WISH_STEP)
    count = len(chooser.model.catalogue)
    if (closest := _closest_in_flavour(drinker, allowed[:count], top)) is not None:
        level[:count] += closest
    left = allowed
    while left.any():
        yield (tier := left & (level == level.max(where=left, initial=-np.inf)))
        left = left & ~tier


def _by_rating(
    drinker: Drinker, stock: Stock, day: float, top: int, filters: Filters
) -> list[Pick]:
    rows = []
    if stock.others:
        others = drinker.describe(Menu(stock.others, [], None, ReadReport("The stock")))
        rows += _scored(_best(drinker, others, np.arange(len(others)), day, top, filters), filters)
    for number, tier in enumerate(_tiers(drinker, stock.listed, top)):
        # Outside drinks compete with the first tier. A later one only fills the places left.
        if (wanted := top - len(rows) if number else top) > 0:
            features, among = _contenders(drinker, tier, day, wanted, filters)
            rows += _scored(_best(drinker, features, among, day, wanted, filters), filters)
        if stock.others and not number:
            rows.sort(key=lambda row: -row[0])
    return [pick for _, pick in rows[:top]]


def _scored(best: _Best, filters: Filters) -> list[tuple[float, Pick]]:
    scores = priority(best.prediction, filters.mood)[best.rows].tolist()
    return list(zip(scores, _picks(best), strict=True))


def day_of(at: datetime | None) -> float:
    return float(to_days(parse_moment(at)))


def _tiers(drinker: Drinker, listed: Flags, top: int) -> list[Ints]:
    if (model := drinker.model) is None:
        return []
    if (closest := _closest_in_flavour(drinker, listed, top)) is None:
        return in_tiers(model, listed)
    return in_tiers(model, listed & closest) + in_tiers(model, listed & ~closest)


def _closest_in_flavour(drinker: Drinker, listed: Flags, top: int) -> Flags | None:
    """Where all that is asked for is flavours, the beers whose reviews best fit them."""
    model, words = drinker.model, [one.words for one in drinker.preferences.stated if one.liked]
    if not (model and model.flavours and words and all(map(model.flavours.notes_in, words))):
        return None
    if (fit := model.flavours.search(", ".join(words))) is None:
        return None
    closest, fit = np.zeros(len(listed), bool), fit * listed * (model.rater_counts[:-1] > 0)
    closest[np.argsort(-fit, kind="stable")[: _MATCHES_A_PLACE * top]] = True
    return closest


def _contenders(
    drinker: Drinker, beers: Ints, day: float, top: int, filters: Filters
) -> tuple[DrinkFeatures, Ints]:
    """Some of the catalogue's features, and the rows of those to rank.

    Reading every name in a large catalogue takes seconds. Where the algorithm's figure and the
    wishes decide, only the favourites are read: enough to outlast any that are listed twice.
    """
    model, member, said = drinker.model, drinker.member, drinker.preferences
    assert model is not None
    if not member or member.weight < 1 or filters.mood or filters.varied:
        return model.index(ModelFeatures).catalogue, beers
    trained, count = drinker.user != UNKNOWN, _CHOICES_A_PLACE * top
    had = (
        model.had.beer[model.had.rows_of(drinker.user)] if trained else drinker.beers.features.beer
    )
    if filters.need_features:
        beers = beers[filters.allows(model.index(CatalogueFeatures))[beers]]
    is_had = np.isin(beers, had)
    again, beers = beers[is_had & (not filters.new_only)], beers[~is_had]
    lead: Floats = np.zeros(len(model.catalogue))
    pull = lead
    if said.stated:
        fit = said.fit(model.index(CatalogueFeatures))
        lead, pull = lead + wished(fit), pull_of(drinker, fit)
        beers = beers[within_reach(lead[beers], count)]
    stars = member_stars(drinker, beers, day, pull[beers])
    favourites = beers[highest(leaning(stars, pull[beers]) + lead[beers], count)]
    favourites = np.append(favourites, again)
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
        score, had = priority(prediction, filters.mood), prediction.had
    else:
        prediction, score, had = None, np.zeros(len(features)), np.zeros(len(features), bool)
        among = among[allowed[among]]
        for first, last in spans(len(among), _BLOCK):
            block = among[first:last]
            brief = predict(drinker, features.take(block), day, brief=filters.mood != "adventurous")
            score[block], had[block] = priority(brief, filters.mood), brief.had
    rows = among[(allowed & ~(had & filters.new_only))[among]]
    order = in_order(features, rows, score, top)
    shown = filters.select(features, order, top)
    if prediction is not None:
        return _Best(prediction, shown, shown + 1, rows, len(rows), order)
    sample = order[:: len(order) // _RIVALS + 1]
    prediction = predict(drinker, features.take(np.concatenate([shown, sample])), day)
    first_rival = len(shown)
    rivals = np.arange(first_rival, first_rival + len(sample))
    return _Best(prediction, np.arange(first_rival), shown + 1, rivals, len(rows), order)


def picks_at(drinker: Drinker, features: DrinkFeatures, rows: Ints, day: float) -> list[Pick]:
    """These drinks with their reasons, none of them as a winner."""
    prediction, every = predict(drinker, features.take(rows), day), np.arange(len(rows))
    return _picks(_Best(prediction, every, rows + 1, every, 0, every))


def _picks(
    best: _Best,
    explain: int | None = None,
    chosen: list[list[str]] | None = None,
    rated: bool = True,
) -> list[Pick]:
    """`chosen` are the reasons from the model of choice. Unless `rated`, they are all there is."""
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
        if chosen is not None:
            reasons = sentences.beside_choice(chosen[place], reasons, rated)
        mean, low, high = (
            float(one[row]) if rated and one is not None else None for one in figures
        )
        guessed = features.guessed_style(row)
        picks.append(
            Pick(
                position=int(best.positions[place]),
                name=drink.name or drink.beer,
                brewery=drink.brewery,
                style=drink.style,
                abv=drink.abv,
                predicted=mean,
                low=low,
                high=high,
                had=bool(prediction.had[row]),
                reasons=[reason.text for reason in reasons],
                beer=drink.beer if ids is None or beer == UNKNOWN else ids[beer],
                against=[reason.text for reason in reasons if reason.effect < 0],
                guess=rated and sentences.is_guess(prediction, row),
                guessed_style=guessed.name if guessed else None,
                scored_by=prediction.scored_by(row) if rated else "choice",
                price=drink.price,
                currency=drink.currency,
                size_ml=drink.size_ml,
                diet=list(drink.diet),
                confidence=drink.confidence,
                doubtful=drink.is_doubtful,
                contributions={
                    n: part for n, part in zip(names, parts[place], strict=True) if part and rated
                },
            )
        )
    return picks
