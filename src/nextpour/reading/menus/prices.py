"""A record's figures as its strength and the price of its usual pour."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from statistics import fmean, median
from typing import NamedTuple

from nextpour.beer.drink import Drink
from nextpour.beer.words import CACHED
from nextpour.reading.menus.figures import RARELY_BEER, STRONGEST, Figure
from nextpour.reading.menus.records import Record

_USUAL_ML = 480
_MOST_ML = 9000  # "10L" is a malt's colour
_PITCHER = 2.2  # a price this many times the next lower one is not for one glass
_NEAR_A_YEAR = 500  # a price from which a dearer one may look like a year
_LAST_INTEGER = re.compile(r" (\d{1,3})$")
_ONE_DECIMAL = re.compile(r"\d\d?[.,]\d")
_ROUND_PRICE = re.compile(r".*[.,·]\d0")


class Pour(NamedTuple):
    price: float | None = None
    currency: str | None = None
    size_ml: float | None = None


def _has(record: Record, kind: str) -> bool:
    return any(figure.kind == kind for figure in record.figures)


def explain_numbers(drinks: Sequence[Record], others: Sequence[Record]) -> None:
    """Decide whether each bare number is a strength or a price, by the whole column of them."""
    _share_group_prices(drinks)
    # Food and wine have no strength, so where their prices stand bare the drinks' do too.
    theirs = [f for r in others if not _has(r, "price") for f in r.figures if f.kind == "number"]
    prices_are_bare = len(theirs) > max(2, len(drinks) / 10)
    # 2010 is a vintage, unless the prices are such as forints and yen give.
    amounts = (f for r in drinks for f in r.figures if f.kind in ("price", "number"))
    in_thousands = any(f.value >= _NEAR_A_YEAR and not _is_year(f) for f in amounts)
    columns: dict[tuple[int, bool, bool], list[tuple[Record, int]]] = {}
    for record in drinks:
        bare = [at for at, figure in enumerate(record.figures) if figure.kind == "number"]
        for order, at in enumerate(bare):
            is_alone = at == bare[-1] and not _has(record, "price")
            columns.setdefault((order, is_alone, _has(record, "abv")), []).append((record, at))
    for (_, is_alone, _), cells in sorted(columns.items()):
        numbers = [record.figures[at] for record, at in cells]
        strengths = not (is_alone and prices_are_bare) and _are_strengths(numbers, is_alone)
        for record, at in cells:
            figure = record.figures[at]
            if strengths and not _has(record, "abv"):
                record.figures[at] = Figure("abv", figure.value)
            elif not _is_year(figure):
                record.figures[at] = Figure("bare price", figure.value, figure.text)
            elif not in_thousands:
                record.figures[at] = Figure("other", figure.value)


def _is_year(figure: Figure) -> bool:
    """A round number, such as 2000, is likelier a price."""
    return figure.kind == "number" and 1900 < figure.value < 2100 and figure.value % 50 > 0


def _are_strengths(numbers: list[Figure], is_alone: bool) -> bool:
    if not 3.2 <= median(number.value for number in numbers) <= 13:
        return False
    if fmean(bool(_ROUND_PRICE.fullmatch(number.text)) for number in numbers) > 0.3:
        return False
    tenths = fmean(bool(_ONE_DECIMAL.fullmatch(number.text)) for number in numbers)
    uneven = fmean(round(number.value * 100) % 25 > 0 for number in numbers)
    return tenths == 1 or (tenths > 0.2 and (uneven > 0.2 or not is_alone))


def part_last_integers(drinks: Sequence[Record]) -> None:
    """'Rochefort 10' is a name. Where most names end so, the numbers are prices."""
    bare = [r for r in drinks if not r.in_table and not _has(r, "price") and not _has(r, "number")]
    ending = [(record, found) for record in bare if (found := _LAST_INTEGER.search(record.name))]
    if len(ending) > max(2, 0.6 * len(bare)):
        for record, found in ending:
            record.name = record.name[: found.start()]
            record.figures.append(Figure("number", float(found[1]), found[1]))


def _share_group_prices(drinks: Sequence[Record]) -> None:
    """Where a price heads a list and few of its drinks have one, each price heads the next few."""
    for _, group in groupby(drinks, key=lambda record: id(record.heading)):
        section = list(group)
        heading, own = section[0].heading, [_prices(record.figures) for record in section]
        if (
            not heading
            or not (current := _prices(heading.figures))
            or 3 * sum(map(bool, own)) > len(own)
        ):
            continue
        for record, prices in zip(section, own, strict=True):
            is_next = prices and len(record.lines) > 1
            if is_next or not prices:
                record.figures = [f for f in record.figures if f not in prices] + current
            current = prices if is_next else current


@lru_cache(CACHED)
def strength(figures: tuple[Figure, ...]) -> Figure | None:
    """Which of several percentages is the strength. All else equal, a name's own comes first."""

    def likelihood(numbered: tuple[int, Figure]) -> tuple[float, ...]:
        at, (_, abv, how) = numbered
        plain = how not in ("runs on", "in prose")
        return (
            how != "in prose",
            how == "labelled",
            abv < RARELY_BEER,
            not abv.is_integer(),
            plain,
            -at,
        )

    stated = [(at, f) for at, f in enumerate(figures) if f.kind == "abv" and f.value <= STRONGEST]
    return max(stated, key=likelihood)[1] if stated else None


@lru_cache(CACHED)
def usual_pour(figures: tuple[Figure, ...], above: tuple[Figure, ...] = ()) -> Pour:
    """The pour nearest to a pint. `above` has the figures of the heading, or of its columns."""
    prices = _prices(figures) or _prices(above)
    sizes = _sizes(figures) or _column_sizes(above, max(len(prices), 1))
    if len(sizes) == len(prices) > 0:
        price, size = min(zip(prices, sizes, strict=True), key=lambda pour: _oddness(pour[1]))
    elif prices:
        price, size = _for_one_glass(prices), None
    else:
        return Pour(size_ml=sizes[0].value if len(sizes) == 1 and not sizes[0].text else None)
    currencies = [p.text for p in (price, *prices) if p.kind == "price" and p.text]
    # A named pour, such as a pint, is not one size everywhere.
    return Pour(
        price.value, next(iter(currencies), None), size.value if size and not size.text else None
    )


def with_usual_currency(drinks: list[Drink]) -> list[Drink]:
    """Where a menu names one currency, its bare prices are in that."""
    stated = {drink.currency for drink in drinks if drink.currency}
    if len(stated) != 1:
        return drinks
    usual = stated.pop()
    return [d._replace(currency=usual) if d.price and not d.currency else d for d in drinks]


def _prices(figures: Sequence[Figure]) -> list[Figure]:
    found = [f for f in figures if f.kind in ("price", "bare price", "number") and f.value > 0]
    if stated := [figure for figure in found if figure.kind == "price"]:
        # In "$7 / 3.50" the first lends its sign to the second; a lone 45 before it is no price.
        return stated if len(stated) > 1 else found[found.index(stated[0]) :]
    return [figure for figure in found if not figure.text.isdecimal()] or found


def _sizes(figures: Sequence[Figure]) -> list[Figure]:
    sizes = list(dict.fromkeys(f for f in figures if f.kind == "size" and 0 < f.value < _MOST_ML))
    return [size for size in sizes if not size.text] if _all_measured(figures) else sizes


def _column_sizes(above: Sequence[Figure], count: int) -> list[Figure]:
    """The heading's sizes, if it has one for each price, as '16oz / pitcher' has for two."""
    every = [figure for figure in above if figure.kind == "size" and 0 < figure.value < _MOST_ML]
    return next((sizes for sizes in (_sizes(above), every) if len(sizes) == count), [])


def _all_measured(figures: Sequence[Figure]) -> bool:
    """Whether named pours only repeat what is measured, as in '16oz pint $6'."""
    measured = {figure for figure in figures if figure.kind == "size" and not figure.text}
    return len(measured) >= max(len(_prices(figures)), 1)


def _oddness(size: Figure) -> float:
    ratio = size.value / _USUAL_ML
    return math.log(ratio) * 1.5 if ratio > 1 else -math.log(ratio)


def _for_one_glass(prices: list[Figure]) -> Figure:
    if prices[0].value >= prices[-1].value:
        return prices[0]
    best, *dearer = sorted(prices, key=lambda price: price.value)
    for price in dearer:
        if price.value > _PITCHER * best.value:
            break
        best = price
    return best
