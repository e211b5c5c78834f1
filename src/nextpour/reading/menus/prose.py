"""Telling a description from a name."""

import re

from nextpour.reading.menus.wording import phrase

# "Brewed with rye" and "20% rye" are too short to be known by their words alone.
_RECIPE = re.compile(
    r"(?:[Bb]rewed|[Mm]ade|[Aa]ged|[Ff]ermented) (?:with|from|using|in|on) [a-z\d]"
    r"|(?:[a-z]+ )*\d\d?% [a-z]"
)


def is_prose(text: str) -> bool:
    if _RECIPE.match(text) and not phrase(text).has_noun:
        return True
    tokens = text.split()
    if len(tokens) < 3:
        return False
    found = phrase(text)
    tasting = len(found.among("tasting"))
    if tasting and not found.has_noun and found.only("tasting", "prose", styles=True):
        return True
    signs = len(found.among("prose", "tasting")) + text.endswith(".")
    if text.isupper() or text[0].islower():  # case says nothing
        return len(tokens) >= 5 and signs >= 3
    lower = sum(token[0].islower() for token in tokens)
    if 2 * lower < len(tokens):
        return len(tokens) >= 12 and signs >= 5 and not text.endswith(")")
    if text.count(",") > 1 and lower == len(tokens) - 1 and not found.has_noun:
        return True  # "Lime, salt, coriander"
    return signs > 0 and len(tokens) + signs + text.endswith(".") >= 7


def opens_prose(opening: str, text: str) -> bool:
    """Whether `text` is a sentence from its start, and not a name and then a sentence."""
    found = phrase(opening)
    named = len(found.words) < 3 and not found.among("prose")
    if sum(token[0].isupper() for token in opening.split()) > max(2, len(found.words) // 2):
        return False  # it is in title case
    return is_prose(text) and (not named or found.only("tasting", styles=True))
