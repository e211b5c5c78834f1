"""The taste model thinks in stars out of five, whatever the scale of its ratings."""

from typing import TypeVar

from nextpour.arrays import Floats
from nextpour.reading.tables import Scale

FIVE_STARS = Scale(0.0, 5.0)
Number = TypeVar("Number", float, Floats)


def star_size(scale: Scale) -> float:
    """The points of `scale` that make one star."""
    return (scale.high - min(scale.low, 0)) / 5


def to_stars(rating: Number, scale: Scale) -> Number:
    return (rating - min(scale.low, 0)) / star_size(scale)


def from_stars(stars: Number, scale: Scale) -> Number:
    return stars * star_size(scale) + min(scale.low, 0)


def figure(rating: float, scale: Scale, decimals: int = 2) -> str:
    """A rating with `decimals` places out of 5, and with fewer on longer scales."""
    return f"{rating:.{max(decimals - (scale.high > 5) - (scale.high > 20), 0)}f}"
