"""The model of choice: which beers a drinker will go on to have. docs/choice.md explains it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats
from nextpour.models.choice.links import Links
from nextpour.models.choice.scoring import FEATURES
from nextpour.storage import Stored, prefixed

_TRENDS_LAST = 365  # days after the latest row, as a half-life


@dataclass(frozen=True, eq=False)
class Choice:
    """What is learned. Popularity is only counted, as `Model.counts`."""

    links: Links
    any_time: Floats  # the features' weights, for what a drinker has sooner or later
    soon: Floats | None  # and for what they have next, if the rows had times
    like: Floats  # slope and intercept of the log odds of a like

    def arrays(self) -> dict[str, Array]:
        own = {"any_time": self.any_time, "like": self.like}
        own |= {} if self.soon is None else {"soon": self.soon}
        return own | prefixed("links", self.links.arrays())

    @classmethod
    def restore(cls, stored: Stored, beers: int) -> Self:
        return cls(
            Links.restore(stored.section("links"), beers),
            stored.floats("any_time", len(FEATURES)),
            stored.floats("soon", len(FEATURES)) if "soon" in stored else None,
            stored.floats("like", 2),
        )

    def freshness(self, days_since: float) -> float:
        """How far the latest trends still hold, from 1 to 0, so long after the latest row."""
        if self.soon is None or np.isnan(days_since):
            return 0.0
        return round(math.pow(0.5, max(days_since, 0) / _TRENDS_LAST), 2)

    def weights(self, freshness: float) -> dict[str, float]:
        soon = self.any_time if self.soon is None else self.soon
        mixed = freshness * soon + (1 - freshness) * self.any_time
        return dict(zip(FEATURES, mixed.tolist(), strict=True))


def log_like(curve: Floats, lead: Floats) -> Floats:
    """The log of the chance of a like, where a prediction is this far above a user's mean."""
    slope, intercept = curve.tolist()
    return np.asarray(-np.log(1 + np.exp(-(slope * lead + intercept).clip(-60, 60))))
