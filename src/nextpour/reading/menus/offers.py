"""Whether something on a menu is a drink to rank, and what can be added to what it says."""

from functools import lru_cache

from nextpour.beer.drink import ALCOHOL_FREE, Drink
from nextpour.beer.folding import CACHED
from nextpour.beer.styles import place
from nextpour.reading.menus.facts import take_abv
from nextpour.reading.menus.goods import other_goods
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.menus.sections import COMING, Section
from nextpour.reading.menus.style_spans import style_within
from nextpour.reading.menus.wording import GOODS, phrase

HEADING = "a heading"
NOT_ON_OFFER = "not on offer"
_READ_FOR_STYLE = 300  # characters of a description


def offer(drink: Drink, section: Section, known: Known, site: str | None = None) -> Drink | Skipped:
    """`drink` with its gaps filled, or why it is skipped."""
    if section.holds == COMING:
        return Skipped(drink.line or "", NOT_ON_OFFER)
    goods = other_goods(drink, section.holds)
    if section.brewery and not drink.brewery:
        drink = drink._replace(brewery=section.brewery)
    complete = drink.name and drink.brewery and drink.style and drink.abv is not None
    same = None if complete and not goods else known.beer(_as_asked(drink), site)
    if goods and (same is None or (other_goods(same, None) == goods and same.style)):
        return Skipped(drink.line or "", GOODS[goods])
    return _filled(drink, same, section.style)


@lru_cache(CACHED)
def _as_asked(drink: Drink) -> Drink:
    """With the style in its name, if that is more than a colour."""
    return drink._replace(style=drink.style or _plain(style_within(drink.name)))


def _plain(style: str | None) -> str | None:
    return style if style and phrase(style).has_noun else None


@lru_cache(CACHED)
def _filled(drink: Drink, same: Drink | None, lent_style: str | None) -> Drink:
    name, brewery, style, abv = drink.name, drink.brewery, drink.style, drink.abv
    if abv is None and "abv" in (drink.description or "").lower():
        abv = take_abv(drink.description or "")[1]
    if same:
        name = same.name if name in (None, drink.beer) and same.name else name
        brewery, style = brewery or same.brewery, style or same.style
        abv = same.abv if abv is None else abv
    if not style:
        style = _likeliest_style(drink, lent_style)
        placed = place(style)
        if abv is not None and abv <= ALCOHOL_FREE and (not placed or placed.abv > 3):
            style = f"Alcohol-Free {style or 'Beer'}"
    return drink._replace(name=name or drink.beer, brewery=brewery, style=style, abv=abv)


def _likeliest_style(drink: Drink, lent: str | None) -> str | None:
    """From the name, the heading, the description or a cider maker's name, in that order."""
    named = style_within(drink.name)
    own, under = place(named), place(lent)
    if own and under and own.family is not under.family:
        if under.family.key == "alcohol-free-beer" and own.kind == "beer":
            return f"Alcohol-Free {named}"
        if (under.kind != "beer" and own.kind == "beer") or not _plain(named):
            return lent  # "Devon Red", under Ciders
    if own and (under or _plain(named)):
        return named
    described = _plain(style_within((drink.description or "")[:_READ_FOR_STYLE]))
    cider = "Cider" if "cider" in (drink.brewery or "").lower() else None
    return lent or described or cider or named
