"""What a heading says about the drinks beneath it."""

from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.styles import place
from nextpour.beer.words import BROAD, COLOUR
from nextpour.reading.menus.phrases import phrase
from nextpour.reading.menus.wording import GOODS, uses

COMING = "coming"


class Section(NamedTuple):
    holds: str | None = None  # COMING or one of GOODS, if not beer on offer
    style: str | None = None
    brewery: str | None = None


@lru_cache(1024)
def section_under(heading: str | None, brewery: str | None = None) -> Section:
    """`brewery` is that of an earlier heading, which lasts until the guest beers."""
    found = phrase(heading or "")
    listed = [use.sections for use in uses(found.words)]
    if any(COMING in sections for sections in listed):
        return Section(COMING, None, brewery)
    brewery = None if {"guest", "guests"}.intersection(found.words) else brewery
    goods = next((name for sections in listed for name in GOODS if name in sections), None)
    beers = [p for p in found.pieces if p.weight >= BROAD or p.meaning in (("beer",), ("ale",))]
    several = "and" in found.words or "/" in found.text or "," in found.text
    if goods and not any(
        p.meaning != ("soft-drink",) and (several or p is found.pieces[-1]) for p in beers
    ):
        return Section(goods, None, brewery)
    return Section(None, None if goods else _style(found.text, several), brewery)


def _style(heading: str, several: bool) -> str | None:
    """The one style that a heading names. 'Stouts & Porters' names two, and lends neither."""
    pieces = phrase(heading).pieces
    named = [piece for piece in pieces if piece.weight >= COLOUR or piece.meaning == ("belgian",)]
    if several:
        styles = {place(heading[piece.start : piece.stop]) for piece in named}
        families = {style.family for style in styles if style}
        return families.pop().name if len(families) == 1 and len(named) > 1 else None
    style = place(heading) if named else None
    return style.name if style else None
