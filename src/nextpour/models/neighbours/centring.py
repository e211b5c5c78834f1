"""Ratings measured from a baseline, to be read by user or by beer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nextpour.models.data import Dataset
from nextpour.models.neighbours.rows import Rows
from nextpour.models.offsets import Offsets

Side = Literal["user", "beer"]


def plain_means(data: Dataset) -> Offsets:
    """Each user's and each beer's own mean, as offsets from that of all ratings."""
    level, counts = float(data.rating.mean(dtype=np.float64)), data.ratings_per_beer
    user = np.add.reduceat(data.rating, data.start[:-1], dtype=np.float64) / np.diff(data.start)
    beer = np.bincount(data.beer, data.rating, data.beer_count) / counts.clip(1)
    return Offsets(level, user - level, np.where(counts > 0, beer - level, 0))


def only(side: Side, means: Offsets) -> Offsets:
    """`means` without the other side's."""
    return Offsets(means.level, means.user * (side == "user"), means.beer * (side == "beer"))


@dataclass(frozen=True, eq=False)
class Centred:
    """The owners, who have neighbours, are those on `side`. No baseline leaves ratings raw."""

    data: Dataset
    side: Side
    baseline: Offsets | None

    @cached_property
    def _by_user(self) -> Rows:
        values = self.baseline.residuals(self.data) if self.baseline else self.data.rating
        return Rows.of(self.data.start, self.data.beer, values)

    @cached_property
    def _by_beer(self) -> Rows:
        return self._by_user.transposed(self.data.beer_count)

    @property
    def own(self) -> Rows:
        """A row for each owner."""
        return self._by_user if self.side == "user" else self._by_beer

    @property
    def cross(self) -> Rows:
        """A column for each owner."""
        return self._by_beer if self.side == "user" else self._by_user

    @property
    def owner_count(self) -> int:
        return self.data.user_count if self.side == "user" else self.data.beer_count
