"""Whether something on a menu is a drink to rank, and what can be added to what it says."""

from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED
from nextpour.beer.styles import place
from nextpour.beer.words import BROAD, STYLE
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.phrases import ends_like_brewery, phrase, style_within
from nextpour.reading.menus.sections import COMING, Section
from nextpour.reading.menus.wording import GOODS, uses
from nextpour.reading.tables import Skipped

NOT_ON_OFFER = "not on offer"
_ALCOHOL_FREE = 0.5
# A name that suggests other goods is still a beer's if it has a strength below this.
_BEER_BELOW = {
    "wine": 9.0,
    "spirit": 18.0,
    "cocktail": 0.0,
    "soft": 99.0,
    "food": 99.0,
    "other": 99.0,
}


def offer(drink: Drink, section: Section, known: Known, site: str | None = None) -> Drink | Skipped:
    """`drink` with its gaps filled, or why it is skipped."""
    if section.holds == COMING:
        return Skipped(drink.line or "", NOT_ON_OFFER)
    stated = (
        drink._replace(brewery=section.brewery) if section.brewery and not drink.brewery else drink
    )
    complete = stated.brewery and stated.style and stated.abv is not None and stated.name
    same = None if complete else known.beer(_with_named_style(stated), site)
    if same is None and (goods := _other_goods(drink, section.holds)):
        return Skipped(drink.line or "", GOODS[goods])
    return _filled(stated, same, section.style)


@lru_cache(CACHED)
def _with_named_style(drink: Drink) -> Drink:
    """A colour alone is too weak a clue to hold against a known beer's style."""
    style = drink.style or style_within(drink.name or "")
    return drink._replace(style=style) if drink.style or _has_noun(style) else drink


def _has_noun(style: str | None) -> bool:
    return any(
        piece.weight >= BROAD or piece.meaning == ("ale",) for piece in phrase(style or "").pieces
    )


@lru_cache(CACHED)
def _filled(drink: Drink, same: Drink | None, lent_style: str | None) -> Drink:
    if same:
        drink = drink._replace(
            name=same.name if drink.name in (None, drink.beer) and same.name else drink.name,
            brewery=drink.brewery or same.brewery,
            style=drink.style or same.style,
            abv=same.abv if drink.abv is None else drink.abv,
        )
    style = drink.style or _likeliest_style(drink, lent_style)
    placed = place(style)
    if drink.abv is not None and drink.abv <= _ALCOHOL_FREE and not drink.style:
        if not placed or placed.abv > 2:
            style = f"Alcohol-Free {style or 'Beer'}"
    return drink._replace(name=drink.name or drink.beer, style=style)


def _likeliest_style(drink: Drink, lent: str | None) -> str | None:
    named = style_within(drink.name or "")
    under, own = place(lent), place(named)
    if under and own and own.family is not under.family:
        if under.family.key == "alcohol-free-beer":
            return f"Alcohol-Free {named}"
        if under.kind != "beer" or not _has_noun(named):  # "Devon Red", under Ciders
            return lent
    described = style_within(drink.description or "")
    if not lent and not _has_noun(named) and _has_noun(described):
        return described
    maker = place(drink.brewery) if drink.brewery and "cider" in drink.brewery.lower() else None
    return (maker.family.name if maker and not _has_noun(named) else None) or named or lent


@lru_cache(CACHED)
def _other_goods(drink: Drink, section: str | None) -> str | None:
    """Which of GOODS `drink` is, if any. A Margarita Gose is a beer, and a stout brownie food."""
    placed = place(drink.style)
    if placed and placed.kind in GOODS and placed.kind != "soft":
        return placed.kind
    if (
        drink.style
        and (goods := _goods_named(drink.style))
        and not (placed and _has_noun(drink.style))
    ):
        return goods
    if placed and (placed.kind != "soft" or section in (None, "soft")) and _has_noun(drink.style):
        if section is None or drink.abv is not None or section in ("wine", "soft"):
            return None
    if placed and section is None and not _goods_named(drink.name):
        return None
    if placed and drink.abv is not None and drink.brewery and section is None:
        return None
    if (
        drink.brewery
        and ends_like_brewery(phrase(drink.brewery).words)
        and not _goods_named(drink.brewery)
    ):
        return None
    goods = _goods_named(drink.name)
    if goods:
        return goods if section or drink.abv is None or drink.abv >= _BEER_BELOW[goods] else None
    named = phrase(style_within(drink.name or "") or "").pieces
    if any(piece.weight >= STYLE or piece.meaning in (("ale",), ("lager",)) for piece in named):
        return section if section == "other" and drink.abv is None else None
    if section:
        return None if named and drink.abv is not None and section != "wine" else section
    if not named and (goods := _goods_named(drink.brewery)) in ("wine", "spirit"):
        return goods
    return "spirit" if not named and (drink.abv or 0) >= 30 else None


def _goods_named(text: str | None) -> str | None:
    """The goods that `text` names, unless a beer's style comes after them."""
    found = phrase(text or "")
    listed = [
        (use.stop, name) for use in uses(found.words) for name in GOODS if name in use.sections
    ]
    if not listed:
        return None
    stop, goods = max(listed)
    end = found.ends[stop - 1]
    nouns = [p for p in found.pieces if p.weight >= BROAD or p.meaning in (("ale",), ("beer",))]
    if any(
        p.stop > end or (p.stop == end and p.weight >= STYLE and p.meaning != ("soft-drink",))
        for p in nouns
    ):
        return None
    return (
        None
        if goods != "food" and any(p.weight >= STYLE and p.stop < end for p in nouns)
        else goods
    )
