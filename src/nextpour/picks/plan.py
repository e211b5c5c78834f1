"""A flight or an afternoon: the best few drinks within a budget of money and of alcohol."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.traits import TRAITS, strength_level
from nextpour.beer.words import fold
from nextpour.drinker.features import DrinkFeatures
from nextpour.drinker.learning import Drinker
from nextpour.drinker.terms import NO_STYLE, lineages
from nextpour.errors import InputError, Message, Option
from nextpour.picks import notes
from nextpour.picks.filters import NO_FILTERS, Filters, check_amount, distinct
from nextpour.picks.knapsack import Knapsack
from nextpour.picks.order import appeal, forgone, misread
from nextpour.picks.predict import predict
from nextpour.picks.ranking import day_of, for_tonight, picks_at
from nextpour.picks.results import Picks, money, title_of
from nextpour.reading.menus.figures import pour_size
from nextpour.reading.menus.menu import Menu
from nextpour.text import counted, listed

USUAL_DRINKS, MOST_DRINKS = 4, 24
# Millilitres of alcohol in each, and what it is called.
UNITS = {
    "uk": (10.0, "UK units"),
    "us": (17.7, "US standard drinks"),
    "au": (12.7, "Australian standard drinks"),
}
_PINTS = {"$": 473.0, "£": 568.0}
_OF_A_PINT = {
    "pint": 1,
    "half": 1 / 2,
    "1 2": 1 / 2,
    "third": 1 / 3,
    "1 3": 1 / 3,
    "two third": 2 / 3,
    "2 3": 2 / 3,
}
_HALF_LITRE = 500.0
_SHORTFALL, _MISREAD = 2.0, 20.0  # stars, for a step away from the wishes, and for a misread line
_TWICE = 1.0  # stars, against a stand-in for two drinks
# What tires the palate, beside strength.
_WEIGHTS = {"body": 0.15, "roast": 0.15, "bitterness": 0.15, "smoke": 0.3, "sourness": 0.1}
_UNKNOWN_TRAIT = 1.0
_FULL_PRICE = "A price for no stated size counts in full, whatever your pour."


@dataclass(frozen=True)
class Limits:
    """Each field is an option of `plan`."""

    drinks: int = USUAL_DRINKS
    budget: float | None = None
    max_units: float | None = None
    unit: str = "uk"
    pour: float | str | None = None  # ml, or a size such as "half" or "5 oz"

    def __post_init__(self) -> None:
        if not (isinstance(self.drinks, int | np.integer) and 1 <= self.drinks <= MOST_DRINKS):
            cause = f"A plan has 1 to {MOST_DRINKS} drinks, not {self.drinks}."
            raise InputError(cause, "Try {option}.", Option("drinks", USUAL_DRINKS))
        check_amount(self.budget, "budget", Option("budget", 30))
        check_amount(self.max_units, "number of units", Option("max_units", 6))
        size = self.pour_ml(None)
        check_amount(size, "pour", Option("pour", 150))
        if size is not None and not 10 <= size <= 2000:
            cause = f"A pour is in millilitres, from 10 to 2,000, not {size:g}."
            raise InputError(cause, "Try {option}.", Option("pour", 150))
        if self.unit not in UNITS:
            cause = f"'{self.unit}' is no unit of alcohol: those are {listed([*UNITS])}."
            raise InputError(cause, "Try {option}.", Option("unit", "us"))

    def pour_ml(self, currency: str | None) -> float | None:
        """A pint is American on a menu in dollars, and otherwise British."""
        if not isinstance(self.pour, str):
            return self.pour
        words = [word for word in fold(self.pour).split() if word not in ("a", "of")]
        name = " ".join(words).removesuffix(" pint").removesuffix("s")
        if name in _OF_A_PINT:
            return round(_OF_A_PINT[name] * _PINTS.get(currency or "", _PINTS["£"]))
        if re.fullmatch(r"\s*\d+(\.\d+)?\s*", self.pour):
            return float(self.pour)
        size = pour_size(self.pour)
        if size is None or (size.text == "named" and len(words) > 1):
            cause = f"'{self.pour}' is no pour."
            raise InputError(
                cause, "Give millilitres, or a size as in {option}.", Option("pour", "half")
            )
        return size.value


class Stop(NamedTuple):
    """One drink's part in a plan."""

    section: str | None  # or stand, as the menu has it
    pour_ml: float
    cost: float | None  # of that pour
    units: float
    total_cost: float | None  # so far; None after a drink with no price
    total_units: float
    stand_in: str | None  # for if it has run out; the plan then still keeps its limits
    stand_in_position: int | None


_STOP_TYPES = (pl.String, *[pl.Float64] * 5, pl.String, pl.Int64)


@dataclass(frozen=True)
class Plan(Picks):
    """Its rows are in the order to drink them."""

    stops: list[Stop] = field(default_factory=list)  # for each row
    unit: str = UNITS["uk"][1]

    def extras(self) -> dict[str, tuple[Any, list[Any]]]:
        columns = enumerate(zip(Stop._fields, _STOP_TYPES, strict=True))
        return {name: (kind, [stop[at] for stop in self.stops]) for at, (name, kind) in columns}


class _Pours(NamedTuple):
    """For each drink of the menu."""

    size: Floats  # ml
    cost: Floats  # NaN if no price is stated
    units: Floats
    currency: str | None


def plan(
    drinker: Drinker,
    menu: Menu,
    limits: Limits,
    *,
    at: datetime | None = None,
    filters: Filters = NO_FILTERS,
) -> Plan:
    """The drinks whose total is best, less a penalty for each two of a family or of a style."""
    features = drinker.describe(menu)
    drinker, filters = for_tonight(drinker, filters)
    day, pours = day_of(at), _pours(features, limits)
    prediction = predict(drinker, features, day)
    allowed = np.flatnonzero(filters.allows(features) & ~(prediction.had & filters.new_only))
    left_out, unit = filters.notes(features, len(allowed)), UNITS[limits.unit][1]
    answer = Plan([], menu.skipped, left_out, drinker.scale, len(features), menu.unsure, unit=unit)
    if not len(allowed):
        return answer
    priced = allowed if limits.budget is None else allowed[np.isfinite(pours.cost[allowed])]
    # Of a drink that is listed twice, the cheaper is kept.
    rows = np.fromiter(
        distinct(features, priced[np.argsort(pours.cost[priced], kind="stable")]), np.intp
    )
    value = appeal(prediction, filters.mood)[rows] - _SHORTFALL * forgone(prediction)[rows]
    problem = _problem(features, rows, value - _MISREAD * misread(features, rows), pours, limits)
    chosen, proven = problem.solve(limits.drinks)
    if chosen is None:
        return replace(answer, notes=[_impossible(rows, pours, limits)])

    chosen = chosen[np.argsort(_heaviness(features.take(rows[chosen])), kind="stable")]
    unwanted = misread(features, rows) | (
        prediction.fit.disliked[rows] if prediction.fit else False
    )
    shown = rows[chosen]
    spares = [None if at is None else int(rows[at]) for at in _stand_ins(problem, chosen, unwanted)]
    said = [
        *drinker.notes,
        *notes.of_menu(menu),
        *notes.of_drinker(drinker, filters.mood),
        *notes.of_wishes(drinker.preferences, features, allowed, len(shown)),
        *left_out,
        *_assumptions(features, shown, pours, limits, len(allowed) - len(priced)),
        *[Message("Too many plans are nearly equal to prove this one the best.")] * (not proven),
    ]
    picks = picks_at(drinker, features, shown, day)
    return replace(answer, rows=picks, notes=said, stops=_stops(features, shown, spares, pours))


def _pours(features: DrinkFeatures, limits: Limits) -> _Pours:
    stated, price = (
        np.array([(d.size_ml or None, d.price) for d in features.drinks], float).reshape(-1, 2).T
    )
    currency = next((drink.currency for drink in features.drinks if drink.currency), None)
    # A guess at the pour errs on the large side, so that a limit on alcohol holds.
    size = np.nan_to_num(stated, nan=_PINTS.get(currency or "", _HALF_LITRE))
    if pour := limits.pour_ml(currency):
        size = np.full(len(features), float(pour))
        price = np.where(np.isnan(stated), price, (price * size / stated).round(2))
    return _Pours(size, price, size * features.strength / 100 / UNITS[limits.unit][0], currency)


def _problem(
    features: DrinkFeatures, rows: Ints, value: Floats, pours: _Pours, limits: Limits
) -> Knapsack:
    bounds = [(pours.cost, limits.budget), (pours.units, limits.max_units)]
    costs = np.array([cost[rows] for cost, most in bounds if most is not None])
    most = np.array([most for _, most in bounds if most is not None], float)
    # Styles are told apart just under the family. Drinks of no known style are alike in nothing.
    family, style = lineages()[features.style[rows], :2].T
    family = np.where(family == NO_STYLE, len(lineages()) + np.arange(len(rows)), family)
    style = np.where(style == NO_STYLE, family, style)
    return Knapsack(value, costs.reshape(len(most), len(rows)), most, family, style)


def _heaviness(features: DrinkFeatures) -> Floats:
    traits = features.profile[:, [TRAITS.index(name) for name in _WEIGHTS]]
    others = np.nan_to_num(traits, nan=_UNKNOWN_TRAIT) @ list(_WEIGHTS.values())
    heaviness: Floats = 2 * strength_level(features.strength) + others
    return heaviness


def _stand_ins(problem: Knapsack, chosen: Ints, unwanted: Flags) -> list[int | None]:
    """For each drink the best swap within the limits. One serves twice only if it is far better."""
    found: list[int | None] = []
    for out in chosen.tolist():
        gains = np.where(unwanted, -np.inf, problem.swaps(chosen, out))
        gains[[at for at in found if at is not None]] -= _TWICE
        found.append(int(gains.argmax()) if np.isfinite(gains.max()) else None)
    return found


def _stops(
    features: DrinkFeatures, shown: Ints, spares: list[int | None], pours: _Pours
) -> list[Stop]:
    cost, units = pours.cost[shown], pours.units[shown]
    figures = np.array([pours.size[shown], cost, units, cost.cumsum(), units.cumsum()]).round(2)
    return [
        Stop._make(
            (
                features.drinks[row].section,
                *(None if np.isnan(figure) else figure for figure in own),
                *((None, None) if spare is None else (title_of(features.drinks[spare]), spare + 1)),
            )
        )
        for row, spare, own in zip(shown.tolist(), spares, figures.T.tolist(), strict=True)
    ]


def _assumptions(
    features: DrinkFeatures, shown: Ints, pours: _Pours, limits: Limits, unpriced: int
) -> list[Message]:
    size, name = UNITS[limits.unit]
    found = [Message(f"Alcohol is counted in {name}, of {size:g} ml each.")]
    drinks = [features.drinks[row] for row in shown.tolist()]
    unsized = [row for row, drink in zip(shown, drinks, strict=True) if not drink.size_ml]
    if unsized and not limits.pour:
        cause = f"Where the menu states no pour, {pours.size[unsized[0]]:g} ml is assumed."
        found.append(Message(cause, "For tasters, give {option}.", Option("pour", 150)))
    if limits.pour and any(d.price and d.size_ml and d.size_ml != limits.pour for d in drinks):
        found.append(Message("Prices are scaled to your pour, and the bar may charge more."))
    if limits.pour and any(drink.price and not drink.size_ml for drink in drinks):
        found.append(Message(_FULL_PRICE))
    if unknown := [title_of(drink) for drink in drinks if drink.abv is None]:
        found.append(
            Message(f"No strength is stated for {listed(unknown)}, so a typical one is taken.")
        )
    if unpriced:
        found.append(Message(f"Left out {counted(unpriced, 'drink')} with no stated price."))
    return found


def _impossible(rows: Ints, pours: _Pours, limits: Limits) -> Message:
    """Why there is no plan."""
    count, unit = limits.drinks, UNITS[limits.unit][1]
    if limits.budget is not None and not len(rows):
        cause = "No prices are stated here, so a budget cannot be kept."
        return Message(cause, "Leave out {option}.", Option("budget"))
    if len(rows) < count:
        which = " with a price" * (limits.budget is not None)
        cause = f"The choice is of only {counted(len(rows), 'drink')}{which}, not {count}."
        return Message(cause, "Try {option}.", Option("drinks", len(rows)))
    cheapest, weakest = (np.sort(cost[rows])[:count].sum() for cost in (pours.cost, pours.units))
    drinks = counted(count, "drink")
    if limits.budget is not None and cheapest > limits.budget:
        least, budget = (money(amount, pours.currency) for amount in (cheapest, limits.budget))
        cause = f"{drinks} here cannot cost less than {least}, and the budget is {budget}."
        return Message(cause, _FULL_PRICE if limits.pour else "")
    if limits.max_units is not None and weakest > limits.max_units:
        cause = f"{drinks} here cannot hold less than {weakest:.1f} {unit}"
        cause += f", and the limit is {limits.max_units:g}."
        return Message(
            cause, "Ask for fewer, or for smaller pours with {option}.", Option("pour", 150)
        )
    return Message(f"No {drinks} here keep to both limits.", "Raise one, or ask for fewer.")
