"""How reasons and tables write ratings, and which of a drink's reasons are told."""

from enum import IntEnum
from typing import NamedTuple

from nextpour.reading.tables import Scale

MOST_REASONS = 3
NOTICEABLE, NOTABLE = 0.03, 0.1  # stars


class Kind(IntEnum):
    """In the order of telling."""

    STATED = 0  # what the drinker said of this drink or its like; always told
    PERSONAL = 1
    GENERAL = 2  # what other people think
    ASIDE = 3  # a fact that neither raises nor lowers the rating; always told


class Reason(NamedTuple):
    text: str
    effect: float = 0  # on the prediction, in stars
    kind: Kind = Kind.PERSONAL


def tell(reasons: list[Reason], good: bool) -> list[str]:
    """The largest effects, first those that agree with whether the drink is a good pick."""
    stated, asides = ([r for r in reasons if r.kind == kind] for kind in (Kind.STATED, Kind.ASIDE))
    weighed = sorted(
        (r for r in reasons if abs(r.effect) >= NOTICEABLE),
        key=lambda r: ((r.effect > 0) != good, r.kind, -abs(r.effect)),
    )
    told = [*stated, *weighed[: max(MOST_REASONS - len(stated), 1)], *asides]
    return [reason.text for reason in told] or ["Nothing known of it stands out"]


def rating_text(rating: float) -> str:
    return f"{round(rating, 2):g}"


def gap_text(gap: float, scale: Scale) -> str:
    """'0.4 above', for a gap in the scale's own points."""
    return f"{abs(gap):.{0 if scale.high > 20 else 1}f} {'above' if gap > 0 else 'below'}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
