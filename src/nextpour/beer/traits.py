"""What a drink is like, on scales that cut across the tree of styles."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from nextpour.arrays import Floats
from nextpour.beer import datafile
from nextpour.beer.drink import Drink
from nextpour.beer.styles import Style
from nextpour.beer.words import HEDGES, affirmed_words, label_words

TRAITS = (
    *("strength", "colour", "body", "bitterness", "sweetness", "sourness", "haze"),
    *("roast", "fruit", "hops", "malt", "smoke", "funk", "spice"),
)
STRENGTH, COLOUR, BODY, BITTERNESS, SWEETNESS = range(5)
PLENTY = 2.25
"""Each trait runs from 0 to 4. From here up a drink is called bitter, sour and so on."""

_STRENGTH_SCALE = (0, 3, 4.5, 6.5, 10, 12, 70), (-1, 0.5, 1.25, PLENTY, 3.5, 4, 12)
_IBU_SCALE = (5, 20, 30, 45, 70, 100), (0, 1.25, 2, 3, 3.75, 4)
_IBU_SHARE = 0.6  # sugar masks bitterness, so the style keeps a say
_BODY_A_STRENGTH, _SWEETNESS_A_STRENGTH = 0.7, 0.4


def strength_level(abv: Floats | float) -> Floats:
    """% ABV on the scale of the other traits, which the extremes overshoot."""
    return np.asarray(np.interp(abv, *_STRENGTH_SCALE))


def abv_at(level: float) -> float:
    return round(float(np.interp(level, *_STRENGTH_SCALE[::-1])), 1)


def traits_of(drinks: Sequence[Drink], styles: Sequence[Style | None]) -> Floats:
    """A row for each drink and a column for each of TRAITS. NaN where nothing tells."""
    traits = np.array([_typical(style) for style in styles]).reshape(-1, len(TRAITS))
    abv, ibu = np.array([(d.abv, d.ibu or None) for d in drinks], float).reshape(-1, 2).T
    level = strength_level(abv)
    stronger = np.nan_to_num(level - traits[:, STRENGTH])
    traits[:, STRENGTH] = np.where(np.isnan(abv), traits[:, STRENGTH], level)
    traits[:, BODY] += _BODY_A_STRENGTH * stronger
    traits[:, SWEETNESS] += _SWEETNESS_A_STRENGTH * stronger
    for row, drink, style in zip(traits, drinks, styles, strict=True):
        _read_words(row, drink, style)
    measured, usual = np.interp(ibu, *_IBU_SCALE), traits[:, BITTERNESS]
    blend = _IBU_SHARE * measured + (1 - _IBU_SHARE) * usual
    traits[:, BITTERNESS] = np.where(np.isnan(blend), np.fmax(measured, usual), blend)
    traits[:, COLOUR:] = traits[:, COLOUR:].clip(0, 4)
    return traits


def distance(traits: Floats, other: Floats) -> Floats:
    """How unlike `other` each drink is, in the traits that are known of `other`."""
    known = np.isfinite(other)
    found: Floats = np.linalg.norm(traits[:, known] - other[known], axis=1)
    return found


def _read_words(traits: Floats, drink: Drink, style: Style | None) -> None:
    stated, named = label_words(drink.style), label_words(drink.name)
    if drink.description:
        moves = sorted(_cues("described", affirmed_words(drink.description, HEDGES)), key=_size)
        for trait, move in dict(moves).items():
            start = _table("styles")["any"].get(trait, 0)
            traits[trait] = move + (start if np.isnan(traits[trait]) else traits[trait])
    for trait, least in _cues("named", stated | named):
        traits[trait] = np.fmax(traits[trait], least)
    # A style that has the word is already right: a brown porter is darker than a brown ale.
    unplaced = stated.difference(*style.spellings) if style else stated | named
    for trait, colour in sorted(_cues("colours", unplaced)):
        traits[trait] = colour


def _size(cue: tuple[int, float]) -> tuple[float, float]:
    return abs(cue[1]), cue[1]


def _cues(section: str, words: frozenset[str]) -> Iterator[tuple[int, float]]:
    table = _table(section)
    for word in table.keys() & words:
        yield from table[word].items()


@cache
def _typical(style: Style | None) -> Floats:
    row, table = np.full(len(TRAITS), np.nan), _table("styles")
    if style:
        for name in ("any", *(kin.name.lower() for kin in style.lineage)):
            for trait, value in table.get(name, {}).items():
                row[trait] = value
        row[STRENGTH] = strength_level(style.abv)
    return row


@cache
def _table(section: str) -> dict[str, dict[int, float]]:
    table: dict[str, dict[int, float]] = {}
    for line in datafile.sections(datafile.DATA / "traits.txt")[section]:
        names, _, figures = line.lower().partition(":")
        pairs = [figure.split() for figure in datafile.items(figures)]
        for name in datafile.items(names):
            table.setdefault(name, {}).update({TRAITS.index(t): float(x) for t, x in pairs})
    return table
