"""What a drink is like, on scales that cut across the tree of styles."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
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

Said = tuple[frozenset[str], frozenset[str], str | None]
"""The `label_words` of a drink's style and of its name, and its description."""

_STRENGTH_SCALE = (0, 3, 4.5, 6.5, 10, 12, 70), (-1, 0.5, 1.25, PLENTY, 3.5, 4, 12)
_IBU_SCALE = (5, 20, 30, 45, 70, 100), (0, 1.25, 2, 3, 3.75, 4)
_IBU_SHARE = 0.6  # sugar masks bitterness, so the style keeps a say
_BODY_A_STRENGTH, _SWEETNESS_A_STRENGTH = 0.7, 0.4


def strength_level(abv: Floats | float) -> Floats:
    """% ABV on the scale of the other traits, which the extremes overshoot."""
    return np.asarray(np.interp(abv, *_STRENGTH_SCALE))


def abv_at(level: float) -> float:
    return round(float(np.interp(level, *_STRENGTH_SCALE[::-1])), 1)


class Wording(NamedTuple):
    """What words say of some drinks: a row for each, and NaN where they say nothing."""

    typical: Floats  # of the style
    moves: Floats  # by the description
    least: Floats  # by the style's or the name's words
    colours: Floats


def traits_of(drinks: Sequence[Drink], styles: Sequence[Style | None]) -> Floats:
    """A row for each drink and a column for each of TRAITS. NaN where nothing tells."""
    abv, ibu = np.array([(d.abv, d.ibu or None) for d in drinks], float).reshape(-1, 2).T
    said = [(label_words(d.style), label_words(d.name), d.description) for d in drinks]
    return with_figures(read_words(said, styles), np.arange(len(drinks)), abv, ibu)


def telling_words() -> set[str]:
    """The words of a name that bear on its traits."""
    return {*_table("named"), *_table("colours")}


def read_words(said: Sequence[Said], styles: Sequence[Style | None]) -> Wording:
    found = Wording(*np.full((len(Wording._fields), len(styles), len(TRAITS)), np.nan))
    for row, ((stated, named, description), style) in enumerate(zip(said, styles, strict=True)):
        found.typical[row] = _typical(style)
        if description:
            cues = _cues("described", affirmed_words(description, HEDGES))
            for trait, move in sorted(cues, key=_size):
                found.moves[row, trait] = move
        for trait, least in sorted(_cues("named", stated | named)):
            found.least[row, trait] = least
        # A style that has the word is already right: a brown porter is darker than a brown ale.
        unplaced = stated.difference(*style.spellings) if style else stated | named
        for trait, colour in sorted(_cues("colours", unplaced)):
            found.colours[row, trait] = colour
    return found


def with_figures(wording: Wording, rows: Ints, abv: Floats, ibu: Floats) -> Floats:
    """The traits of drinks that are worded as in these `rows`. Each column is in one piece."""
    traits: Floats = wording.typical.T.take(rows, axis=1).T
    level = strength_level(abv)
    stronger = np.nan_to_num(level - traits[:, STRENGTH])
    traits[:, STRENGTH] = np.where(np.isnan(abv), traits[:, STRENGTH], level)
    traits[:, BODY] += _BODY_A_STRENGTH * stronger
    traits[:, SWEETNESS] += _SWEETNESS_A_STRENGTH * stronger
    for trait, moves in _columns(wording.moves, rows):
        start = np.nan_to_num(traits[:, trait], nan=_table("styles")["any"].get(trait, 0))
        traits[:, trait] = np.where(np.isnan(moves), traits[:, trait], start + moves)
    for trait, least in _columns(wording.least, rows):
        traits[:, trait] = np.fmax(traits[:, trait], least)
    for trait, colours in _columns(wording.colours, rows):
        traits[:, trait] = np.where(np.isnan(colours), traits[:, trait], colours)
    measured, usual = np.interp(ibu, *_IBU_SCALE), traits[:, BITTERNESS]
    blend = _IBU_SHARE * measured + (1 - _IBU_SHARE) * usual
    traits[:, BITTERNESS] = np.where(np.isnan(blend), np.fmax(measured, usual), blend)
    traits[:, COLOUR:] = traits[:, COLOUR:].clip(0, 4)
    return traits


def distance(traits: Floats, other: Floats) -> Floats:
    """How unlike `other` each drink is, in the traits that are known of `other`."""
    squares, gaps = np.zeros((2, len(traits)))
    for trait in np.flatnonzero(np.isfinite(other)):  # a catalogue's columns fit in the cache
        np.subtract(traits[:, trait], other[trait], out=gaps)
        squares += np.square(gaps, out=gaps)
    return np.asarray(np.sqrt(squares))


def _columns(table: Floats, rows: Ints) -> Iterator[tuple[int, Floats]]:
    """Each trait of which anything is said, and its column at these rows."""
    return (
        (at, table[:, at][rows]) for at in np.flatnonzero(~np.isnan(table).all(axis=0)).tolist()
    )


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
