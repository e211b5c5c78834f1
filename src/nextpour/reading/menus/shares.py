"""Percentages that are no strength: a share of the recipe, or of the bill."""

import re

from nextpour.reading.menus.wording import phrase

RARELY_BEER = 20.0  # % ABV
_NEAR = 40  # characters on either side that are looked at
_CHARGE = r"(?:service charge|surcharge|gratuity|discount|sales tax|(?-i:VAT))"
_CHARGE_BEFORE = re.compile(rf"(?i)\b(?:{_CHARGE}:?|(?:{_CHARGE}|tax|fee|tip) (?:of|at|is)) ?$")
_CHARGE_AFTER = re.compile(rf"(?i) (?:(?:(?!incl)\w+ )?{_CHARGE}|off|(?-i:service|tax|fee|tip))\b")
_RECIPE_BEFORE = re.compile(r"(?i)\b(?:with|w/|from|using|contains)(?: over| about)? ?$")
_WORDS_AFTER = re.compile(r"(?: [^\W\d][\w'’-]*){1,4}")


def is_share(before: str, figure: float, after: str) -> bool:
    """Whether the percentage between two texts is as in 'with 20% rye' or '10% off'."""
    before, after = before[-_NEAR:], after[:_NEAR]
    if _CHARGE_BEFORE.search(before) or _CHARGE_AFTER.match(after):
        return True
    words = _WORDS_AFTER.match(after)
    if not words:
        return False
    if _RECIPE_BEFORE.search(before):
        return True
    following = phrase(words[0])
    is_flavour = following.among("tasting") or any(piece.meaning for piece in following.pieces)
    return figure >= RARELY_BEER and bool(is_flavour) and not following.has_noun
