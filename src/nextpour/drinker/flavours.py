"""What a model's flavour profiles add: a place for a described beer, and axes of taste."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.drinker.keeping import per_model
from nextpour.drinker.prior import FLAVOUR_AXES
from nextpour.drinker.terms import NO_STYLE, style_number
from nextpour.flavour.vectors import unit_rows
from nextpour.models.data import UNKNOWN, Traits

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

_LEAST_LIKENESS = 0.3
_OWN_SHARE = 0.6  # a few words say less about a beer than it seems, so its style has a say too


@dataclass(frozen=True)
class _StyleFlavours:
    """For each style of a catalogue, and last for no style."""

    typical: Floats
    number: Ints  # in the vocabulary
    centre: Floats


@per_model
def _style_flavours(model: "Trained") -> _StyleFlavours:
    assert model.flavours is not None
    names, described = model.catalogue.styles, model.flavours.vectors.any(axis=1)
    vectors, style = model.flavours.vectors[described], model.catalogue.traits.style[described]
    centre = vectors.mean(axis=0)
    sums, counts = np.tile(centre, (len(names) + 1, 1)), np.ones(len(names) + 1)
    np.add.at(sums, style, vectors)
    np.add.at(counts, style, 1)
    typical = sums / counts[:, None]
    typical[UNKNOWN] = centre
    return _StyleFlavours(typical, np.array([*map(style_number, names), NO_STYLE]), centre)


def place_by_flavour(model: "Trained", traits: Traits, style: Ints, beer: Ints) -> Flags:
    """Give each described drink without a style the one that it tastes most like, in place."""
    guessed = np.zeros(len(style), bool)
    if model.flavours is None or traits.flavour is None:
        return guessed
    rows = np.flatnonzero((style == NO_STYLE) & (traits.style == UNKNOWN) & (beer == UNKNOWN))
    if len(rows):
        known = _style_flavours(model)
        likeness = traits.flavour[rows] @ unit_rows(known.typical).T * (known.number != NO_STYLE)
        sure = likeness.max(axis=1) >= _LEAST_LIKENESS
        rows, nearest = rows[sure], likeness.argmax(axis=1)[sure]
        traits.style[rows], style[rows], guessed[rows] = nearest, known.number[nearest], True
    return guessed


def flavour_axes(model: "Trained", traits: Traits) -> Floats:
    """Where each drink lies on the main axes of flavour. No columns without review text."""
    if model.flavours is None or traits.flavour is None:
        return np.zeros((len(traits), 0))
    known = _style_flavours(model)
    typical = known.typical[traits.style]
    own = _OWN_SHARE * traits.flavour.any(axis=1, keepdims=True)
    axes: Floats = (typical + own * (traits.flavour - typical) - known.centre)[:, :FLAVOUR_AXES]
    return axes
