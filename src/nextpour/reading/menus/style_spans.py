"""Where the style is in a run of words, when nothing sets it apart."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from nextpour.beer.folding import CACHED
from nextpour.beer.styles import place
from nextpour.beer.words import BROAD, COLOUR, DRINK, FILLER, STYLE
from nextpour.reading.menus.wording import Phrase, Piece, phrase

_JOINING = ("and", "with", "w", "de", "style", "other")


@lru_cache(CACHED)
def style_at_end(text: str) -> int | None:
    """Where the style starts that `text` ends in, as in 'Old Rasputin Imperial Stout'."""
    return _style_start(text, phrase(text).pieces)


@lru_cache(CACHED)
def style_within(text: str | None) -> str | None:
    """The style that a name or a sentence mentions: at its end, or else its first plain one."""
    if not text:
        return None
    if (start := style_at_end(text)) is not None:
        return _unpunctuated(text[start:])
    pieces = phrase(text).pieces
    for stop in (at + 1 for at, piece in enumerate(pieces) if piece.is_noun):
        run = takewhile(lambda at: _goes_on(text, pieces, at), range(stop, len(pieces)))
        if any(pieces[at].is_noun for at in run):  # "Sour Cherry Ale"
            continue
        if (start := _style_start(text, pieces[:stop])) is not None:
            return _unpunctuated(text[start : pieces[stop - 1].stop])
    return None


def _goes_on(text: str, pieces: Sequence[Piece], position: int) -> bool:
    meaning = pieces[position].meaning
    return bool(meaning) and meaning[0] not in _JOINING and _gap(text, pieces, position) == " "


def is_style(text: str) -> bool:
    """Whether `text` is a style and nothing more. 'Pale Ale American IPA' has a name as well."""
    found = phrase(text)
    if not found.pieces or not found.all_style_words:
        return False
    if found.pieces[-1].weight < COLOUR and not found.pieces[-1].is_noun:  # "Stout with Vanilla"
        return any(piece.is_noun for piece in found.pieces) and place(text) is not None
    return style_at_end(text) == found.pieces[0].start


def _unpunctuated(text: str) -> str:
    return text.strip(" !.\"'”" if "(" in text else " !.\"'”)")


def _gap(text: str, pieces: Sequence[Piece], position: int) -> str:
    return text[pieces[position - 1].stop : pieces[position].start]


def _style_start(text: str, pieces: Sequence[Piece]) -> int | None:
    """Gather terms from the right, until one is no style word or belongs to the beer's name."""
    if not pieces or not (pieces[-1].is_noun or pieces[-1].weight >= COLOUR):
        return None
    first = len(pieces) - 1
    while first and _extends(pieces[first - 1], _gap(text, pieces, first), pieces[first:]):
        first -= 1
    while pieces[first].meaning[0] in _JOINING:
        first += 1
    return pieces[first].start if place(text[pieces[first].start : pieces[-1].stop]) else None


def _extends(piece: Piece, gap: str, taken: Sequence[Piece]) -> bool:
    if not piece.meaning or gap.strip(" -/()") or len(taken) > 9:
        return False
    if "/" in gap or "(" in gap:
        return True
    # Of "Saison / Farmhouse Ale", only the words up to the stroke can be said twice.
    if piece.meaning == taken[0].meaning or (piece.is_noun and piece.meaning == taken[-1].meaning):
        return False
    whole_already = len(taken) > 1 or taken[0].weight >= BROAD
    ends_a_name = piece.is_noun and (STYLE <= piece.weight <= DRINK or piece.weight == FILLER)
    return not (whole_already and ends_a_name)


@lru_cache(CACHED)
def catalogue_style(text: str) -> int | None:
    """Where a style starts that ends `text` and is written family first: 'Stout - Milk / Sweet'."""
    *before, right = text.split(" - ")
    start = _family_at_end(before[-1]) if before else None
    if start is None or not _narrows(phrase(right), phrase(before[-1][start:])):
        return None
    if start and len(before) > 1 and phrase(right).has_noun:  # dashes part this line's cells
        return None
    start += len(text) - len(right) - len(" - ") - len(before[-1])
    if len(before) > 1 and before[-2] == "Sour" and text[start:].startswith(f"{before[-1]} - "):
        start -= len("Sour - ")  # the one family with three levels: "Sour - Gose - Fruited"
    return start if place(text[start:]) else None


def _family_at_end(text: str) -> int | None:
    """Where 'IPA', 'Pale Ale' or 'Blonde / Golden Ale' starts."""
    pieces = phrase(text).pieces
    if not pieces or pieces[-1].stop < len(text) or not pieces[-1].is_noun:
        return None
    first = len(pieces) - 1 - (pieces[-1].weight == FILLER)
    if first < 0 or not pieces[first].meaning:
        return None
    while first and pieces[first - 1].meaning and _gap(text, pieces, first) == " / ":
        first -= 1
    return pieces[first].start


def _narrows(kind: Phrase, family: Phrase) -> bool:
    """Whether the words after the dash are a kind of the family, and not a style on their own."""
    unknown = sum(not piece.meaning for piece in kind.pieces)
    alternatives = "/" in kind.text
    if unknown == len(kind.pieces) or unknown > 2 * alternatives:
        return False
    if "(" in kind.text or not kind.has_noun:
        return True
    if kind.words[-1] == family.words[-1]:  # "Punk IPA - American IPA"
        return False
    whole, head = place(f"{family.text} {kind.text}"), place(family.text)
    if not whole or not head or family.pieces[0].weight not in (STYLE, COLOUR):
        return True  # "Sour - Gose", "Historical Beer - Gruit"
    repeated = any(piece.meaning == family.pieces[0].meaning for piece in kind.pieces)
    return head in whole.lineage[:-1] and (alternatives or not repeated)
