"""What a drinker usually orders, whatever they then make of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.features import DrinkFeatures, ModelFeatures
from nextpour.drinker.ratings import RatedBeers
from nextpour.drinker.terms import NO_STYLE, lineages, usual_strengths

if TYPE_CHECKING:
    from nextpour.models.model import Model

_RECENT, _FEWEST = 500, 10  # check-ins
_USUAL_SHARES = 0.1, 0.8  # of their drinks, those between these are of their usual strength
_STRENGTHS = np.log(np.geomspace(2, 16, 40))
_NOTABLY_STRONGER = 1.25  # times their median
_BANDWIDTH = 0.1  # in log ABV


def _latest(days: Floats) -> Ints:
    return np.argsort(np.nan_to_num(days, nan=-np.inf), kind="stable")[-_RECENT:]


@dataclass(frozen=True, eq=False)
class Habits:
    """From the latest check-ins, so that a beer had ten times counts ten times."""

    strengths: Floats  # sorted; none if too few are known
    styles: Ints

    @classmethod
    def of(cls, beers: RatedBeers) -> "Habits":
        had = beers.checkins.beer[_latest(beers.checkins.day)]
        return cls._of(beers.features.style[had], beers.features.abv[had])

    @classmethod
    def of_user(cls, model: "Model", user: int) -> "Habits":
        """Straight from the model's arrays, since reading their beers' names is slow."""
        rows = model.data.rows_of(user)
        had, days = model.data.beer[rows], model.data.time
        had = had if days is None else had[_latest(days[rows])]
        styles = model.index(ModelFeatures).style_numbers[model.catalogue.traits.style[had]]
        return cls._of(styles, model.catalogue.traits.abv[had].astype(np.float64).round(2))

    @classmethod
    def _of(cls, styles: Ints, abv: Floats) -> "Habits":
        strengths = np.where(np.isnan(abv), usual_strengths()[styles], abv)
        strengths = np.sort(strengths[(styles != NO_STYLE) | np.isfinite(abv)])
        return cls(
            strengths[: len(strengths) * (len(strengths) >= _FEWEST)], styles[styles != NO_STYLE]
        )

    def __bool__(self) -> bool:
        return bool(len(self.strengths) or len(self.styles))

    def share_weaker(self, abv: Floats) -> Floats:
        """The share of what they drink that is weaker than each of these.

        It is 0 if that is unknown, or if the drink is too near their median for it to matter.
        """
        count = len(self.strengths)
        if not count:
            return np.zeros(len(abv))
        weaker = self.strengths.searchsorted(np.fmax(abv, 0) - 0.05)
        share = np.minimum(weaker / count, count / (count + 1))  # 22 drinks cannot show 99%
        return np.where(abv >= self.strengths[count // 2] * _NOTABLY_STRONGER, share, 0)

    @property
    def usual_range(self) -> tuple[float, float]:
        low, high = self.strengths[(np.array(_USUAL_SHARES) * len(self.strengths)).astype(int)]
        return float(low), float(high)

    def familiarity(self, features: DrinkFeatures) -> Floats:
        """From 0 to 1, which is for their commonest style at their commonest strength."""
        found = []
        if len(self.styles):
            for ours, theirs in (
                (lineages()[self.styles, 0], lineages()[features.style, 0]),
                (self.styles, features.style),
            ):
                counts = np.bincount(ours, minlength=len(lineages()))  # the last is for no style
                found.append(np.sqrt(counts / counts.max())[theirs])
        if len(self.strengths):
            gaps = (np.log(self.strengths.clip(2, 16))[:, None] - _STRENGTHS) / _BANDWIDTH
            density = np.exp(-(gaps**2) / 2).sum(axis=0)
            level = np.log(features.strength.clip(2, 16))
            found += [np.interp(level, _STRENGTHS, np.sqrt(density / density.max()))] * 2
        familiarity: Floats = np.mean(found, axis=0) if found else np.zeros(len(features))
        return familiarity
