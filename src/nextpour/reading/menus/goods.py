"""Telling wine, spirits, cocktails and food from beer. A Margarita Gose is a beer."""

from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED
from nextpour.beer.styles import place
from nextpour.beer.words import STYLE
from nextpour.reading.menus.brewery_spans import is_marked_brewery
from nextpour.reading.menus.style_spans import style_within
from nextpour.reading.menus.wording import GOODS, phrase

# A name that suggests other goods is still a beer's if it has a strength below this.
_BEER_BELOW = {"wine": 9.0, "spirit": 18.0, "cocktail": 0.0}
_SPIRITS_FROM = 30.0


@lru_cache(CACHED)
def other_goods(drink: Drink, section: str | None) -> str | None:
    """Which of GOODS `drink` is, if any. `section` is what its heading says that it is."""
    style = place(drink.style)
    if style and style.kind in ("wine", "cocktail"):
        return style.kind
    if style and phrase(drink.style or "").has_noun:
        is_mixer = style.kind == "soft" and section == "cocktail"
        is_dish = section in ("food", "extra") and drink.abv is None
        if not (is_mixer or is_dish or _goods_named(drink.style) == "cocktail"):
            return None
    if goods := _goods_named(drink.style):
        return None if style and _as_weak_as_beer(drink, goods) else goods
    if _goods_named(drink.brewery) in ("wine", "spirit") and not drink.style:
        return _by_name(drink, section or _goods_named(drink.brewery))
    brewed = drink.brewery and is_marked_brewery(phrase(drink.brewery))
    return None if brewed or (drink.style and not section) else _by_name(drink, section)


def _by_name(drink: Drink, section: str | None) -> str | None:
    if goods := _goods_named(drink.name):
        return section or (None if _as_weak_as_beer(drink, goods) else goods)
    style = phrase(style_within(drink.name) or "")
    if any(p.weight >= STYLE or p.meaning in (("ale",), ("lager",)) for p in style.pieces):
        return section if section == "extra" and drink.abv is None else None  # "IPA Day"
    if style.has_noun and drink.abv is not None and section != "cocktail":
        return None
    return section or ("spirit" if (drink.abv or 0) >= _SPIRITS_FROM else None)


def _as_weak_as_beer(drink: Drink, goods: str) -> bool:
    return drink.abv is not None and drink.abv < _BEER_BELOW.get(goods, _SPIRITS_FROM)


def _goods_named(text: str | None) -> str | None:
    """The goods that `text` names last, unless it names a beer too. A stout brownie is food."""
    found = phrase(text or "")
    listed = [(use.stop, name) for use in found.uses for name in GOODS if name in use.sections]
    if not listed:
        return None
    stop, goods = min(listed, key=lambda use: (-use[0], use[1]))
    end = found.end_of(stop)
    for piece in found.pieces:
        sure = piece.weight >= STYLE and piece.meaning != ("soft-drink",)
        if (piece.is_noun and piece.stop > end) or (
            sure and (goods != "food" or piece.stop == end)
        ):
            return None
    return goods
