"""How reasons and tables write ratings, and which of a drink's reasons are told."""

from collections.abc import Iterable
from typing import NamedTuple

from nextpour.drinker.terms import SEASONS, season_of
from nextpour.reading.tables import Scale

MOST_REASONS = 3
NOTICEABLE = 0.03  # stars


class Reason(NamedTuple):
    effect: float  # on the prediction, in stars
    text: str


def strongest(reasons: Iterable[Reason], good: bool) -> list[str]:
    """The largest effects, first those that agree with whether the drink is a good pick."""
    noticeable = (reason for reason in reasons if abs(reason.effect) >= NOTICEABLE)
    ranked = sorted(noticeable, key=lambda r: ((r.effect > 0) != good, -abs(r.effect)))
    return [reason.text for reason in ranked[:MOST_REASONS]]


def rating_text(rating: float) -> str:
    return f"{round(rating, 2):g}"


def gap_text(gap: float, scale: Scale) -> str:
    """'0.4 above', for a gap in the scale's own points."""
    return f"{abs(gap):.{0 if scale.high > 20 else 1}f} {'above' if gap > 0 else 'below'}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def season_reason(effect: float, day: float) -> Reason:
    season = SEASONS[season_of(day)]
    return Reason(effect, f"Best in {season}" if effect > 0 else f"Less liked in {season}")


def kinship_reason(effect: float) -> Reason:
    return Reason(effect, f"People with your taste rate it {'highly' if effect > 0 else 'low'}")
