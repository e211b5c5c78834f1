"""What a heading says about the drinks beneath it."""

from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.styles import place
from nextpour.beer.words import COLOUR
from nextpour.reading.menus.wording import GOODS, Phrase, phrase

COMING = "coming"
# Families near enough that the first will do for a beer listed under both.
_KINDRED = ({"stout", "porter"}, {"ipa", "pale-ale"}, {"amber-ale", "brown-ale"})


class Section(NamedTuple):
    holds: str | None = None  # COMING or one of GOODS, if not beer on offer
    style: str | None = None
    brewery: str | None = None


@lru_cache(1024)
def section_under(heading: str, brewery: str | None = None) -> Section:
    """`brewery` is that of an earlier heading, which lasts until the guest beers."""
    found = phrase(heading)
    if found.among(COMING):
        return Section(COMING, None, brewery)
    if {"guest", "guests"}.intersection(found.words):
        brewery = None
    several = "and" in found.words or "/" in heading or "," in heading
    goods = next((name for use in found.uses for name in GOODS if name in use.sections), None)
    if goods is None:
        return Section(None, _style(found, several), brewery)
    # "Wine & Cider" has drinks to rank, and "Beer Cocktails" none.
    pieces = found.pieces if several else found.pieces[-1:]
    mixed = any(piece.is_noun and piece.meaning != ("soft-drink",) for piece in pieces)
    return Section(None if mixed else goods, None, brewery)


def _style(heading: Phrase, several: bool) -> str | None:
    named = [p for p in heading.pieces if p.weight >= COLOUR or p.meaning == ("belgian",)]
    if not several:
        style = place(heading.text) if named else None
        return style.name if style else None
    styles = filter(None, (place(heading.text[piece.start : piece.stop]) for piece in named))
    families = [style.family for style in styles]
    keys = {family.key for family in families}
    return families[0].name if len(families) > 1 and (len(keys) == 1 or keys in _KINDRED) else None
