"""A record's figures as its strength and the price of its usual pour."""

import math
import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

from nextpour.beer.drink import Drink
from nextpour.beer.words import CACHED
from nextpour.reading.menus.figures import PACK, RARELY_BEER, STRONGEST, Figure
from nextpour.reading.menus.records import Heading, Record
from nextpour.reading.menus.sizes import LEAST_ML, as_size, is_litres, is_ml, is_telling

_USUAL_ML = 480
_MOST_ML = 9000  # "10L" is a malt's colour
_PITCHER = 2.2  # a price this many times the next lower one is not for one glass
_NEAR_A_YEAR = 500  # a price from which a dearer one may look like a year
_LAST_INTEGER = re.compile(r" (\d{1,3})$")
_ONE_DECIMAL = re.compile(r"\d\d?[.,]\d")
_ONE_LITRE = ("1,0", "1.0")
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
            elif is_litres(figure.value) or _is_one_litre(record.figures, at):
                record.figures[at] = as_size(figure.value)
            elif not _is_year(figure):
                record.figures[at] = Figure("bare price", figure.value, figure.text)
            elif not in_thousands:
                record.figures[at] = Figure("other", figure.value)


def explain_sizes(drinks: Sequence[Record]) -> str | None:
    """Turn bare numbers such as 330 into sizes. Gives one of them, if it may as well be a price."""
    headings = list({id(r.heading): r.heading for r in drinks if r.heading}.values())
    for heading in headings:
        _size_columns(heading)
    _part_sizes(drinks)
    every = [f for record in drinks for f in record.figures] + [
        f for heading in headings for f in heading.figures
    ]
    amounts = [f for f in every if f.kind in ("number", "price") and not _is_year(f)]
    large = dict.fromkeys(f for f in amounts if f.value >= LEAST_ML)
    if not large or not all(f.kind == "number" and is_ml(f.value) for f in large):
        return None
    # Beside prices of a few pounds or euros, 500 is no price.
    owners = [r for r in drinks if any(f in large for f in _with_heading(r))]
    is_plain = any(_has_small_price(record, large) for record in owners)
    if not is_plain and any(_has(record, "size") for record in owners):
        return None
    if is_plain or any(is_telling(figure.value) for figure in large):
        for record in drinks:
            record.figures = [as_size(f.value) if f in large else f for f in record.figures]
        for heading in headings:
            heading.figures = tuple(as_size(f.value) if f in large else f for f in heading.figures)
    return None if is_plain else next(iter(large)).text


def _with_heading(record: Record) -> list[Figure]:
    return [*record.figures, *(record.heading.figures if record.heading else ())]


def _has_small_price(record: Record, large: Container[Figure]) -> bool:
    """A lone 5.4 is not one, since it may be the strength."""
    small = [f for f in _prices(_with_heading(record)) if f not in large]
    small = small or [f for f in record.figures if f.kind == "number" and f not in large]
    is_strength = not _has(record, "abv") and [f.kind for f in small] == ["number"]
    return bool(small) and not (is_strength and not _ROUND_PRICE.fullmatch(small[0].text))


def _size_columns(heading: Heading) -> None:
    """'Draught 330 / 500' may have left its first size in its text. Litres are sizes at once."""
    if not heading.figures:
        return
    if found := _first_size(heading.text, heading.figures):
        heading.text = heading.text[: found.start()]
        heading.figures = (Figure("number", float(found[1]), found[1]), *heading.figures)
    heading.figures = tuple(
        as_size(f.value) if f.kind == "number" and is_litres(f.value) else f
        for f in heading.figures
    )


def _first_size(text: str, figures: Sequence[Figure]) -> re.Match[str] | None:
    """The number that ends `text`, if it is a size and the figures go on with another."""
    if figures and figures[0].kind == "number" and is_ml(figures[0].value):
        found = _LAST_INTEGER.search(text)
        return found if found and is_ml(int(found[1])) else None
    return None


def _part_sizes(drinks: Sequence[Record]) -> None:
    """Take sizes off the ends of names: 'Sun Dog 330 / 500', or where several end in one."""
    numbered = [r for r in drinks if r.name[-3:].isdigit() and not _has(r, "size")]
    ending = [(r, _LAST_INTEGER.search(r.name)) for r in numbered if not r.in_table]
    sized = [(record, found) for record, found in ending if found and is_ml(int(found[1]))]
    is_usual = len(sized) > 1 and any(is_telling(int(found[1])) for _, found in sized)
    for record, found in sized:
        if is_usual or _first_size(record.name, record.figures):
            record.name = record.name[: found.start()]
            record.figures = [Figure("number", float(found[1]), found[1]), *record.figures]


def _is_one_litre(figures: Sequence[Figure], at: int) -> bool:
    """As in '0,5 / 1,0', before the prices."""
    return figures[at].text in _ONE_LITRE and any(
        f.kind in ("number", "price") for f in figures[at + 1 :]
    )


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
    if len(sizes) == len(amounts := _amounts(figures)) > len(prices):  # "Half 3.50 / Pint 7"
        prices = amounts
    if len(sizes) == len(prices) > 0:
        price, size = min(zip(prices, sizes, strict=True), key=lambda pour: _oddness(pour[1]))
    elif prices:
        of_packs = [one for before, one in pairwise(figures) if before == PACK]
        price, size = _for_one_glass([p for p in prices if p not in of_packs] or prices), None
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


def _amounts(figures: Sequence[Figure]) -> list[Figure]:
    return [f for f in figures if f.kind in ("price", "bare price", "number") and f.value > 0]


def _prices(figures: Sequence[Figure]) -> list[Figure]:
    found = _amounts(figures)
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
