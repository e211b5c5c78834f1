"""The mean of the draws' predictions, as one model.

Factors rotate from draw to draw, so they cannot be averaged over a run. They barely do in a few
sweeps, though: each few are summed, set beside what is kept, and cut by a truncated SVD.
"""

import numpy as np

from nextpour.arrays import Floats
from nextpour.compute import in_parallel
from nextpour.models.bayes.collectives import Communicator, add_up
from nextpour.models.bayes.products import weighted_gram


class MeanVectors:
    """Some users' or beers' side of the mean, a column each. `weight` is their say in the SVD."""

    def __init__(self, size: int, weight: Floats) -> None:
        self.size, self.weight = size, weight.astype(np.float32)
        self.both: Floats = np.zeros((size, len(weight)), np.float32)

    @property
    def kept(self) -> Floats:
        return self.both[: -self.size]

    def add(self, vectors: Floats) -> None:
        self.both[-self.size :] += vectors

    def gram(self) -> Floats:
        """Products of the kept and the recent entries."""
        return weighted_gram(self.both, self.weight)

    def truncate(self, transform: Floats) -> None:
        kept = transform.T @ self.both
        if len(kept) != len(self.kept):
            self.both = np.empty((len(kept) + self.size, len(self.weight)), np.float32)
        self.both[: -self.size], self.both[-self.size :] = kept, 0


class LowRankMean:
    """It merges the beers' side, and says how the users' must be merged.

    A shard has the beers that it owns. Every shard has the `priors`, of styles and the like.
    """

    def __init__(
        self, comm: Communicator, beers: list[MeanVectors], priors: int, features: int, size: int
    ) -> None:
        self.comm, self.beers, self.size = comm, beers, size
        self.priors = MeanVectors(size, np.full(priors, 0.1 / comm.size))
        self.weight = comm.all_reduce(sum(float(part.weight.sum()) for part in self._parts()))
        # On the kept axes: the users' prior mean, and their covariance in all and around it.
        self.slopes = np.zeros((features, 0))
        self.covariances = np.zeros((2, 0, 0))
        self.recent_slopes = np.zeros((features, size))
        self.recent_covariances = np.zeros((2, size, size))
        self.draws = 0

    def _parts(self) -> list[MeanVectors]:
        return [*self.beers, self.priors]

    def add(self, priors: Floats, slopes: Floats, covariances: Floats) -> None:
        """The rest of a draw, whose beers have added themselves."""
        self.priors.add(priors)
        self.recent_slopes += slopes
        self.recent_covariances += covariances
        self.draws += 1

    def _scales(self, kept: float, recent: float) -> Floats:
        return np.repeat([kept, recent / self.draws], [self.slopes.shape[1], self.size])

    def gram(self) -> Floats:
        products = self.comm.all_reduce(add_up(in_parallel(MeanVectors.gram, self._parts())))
        return np.asarray(products, np.float64) / self.weight

    def squared_gap(self, gram: Floats, user_gram: Floats, kept: float, recent: float) -> float:
        """Between the kept and the recent predictions, each scaled, over all users and beers."""
        scales = self._scales(kept, -recent)
        return float(scales @ (gram * user_gram) @ scales)

    def truncate(self, gram: Floats, user_gram: Floats) -> Floats:
        """Merge the recent draws into what is kept. Returns the users' part of the merger."""
        scales = self._scales(1, 1)[:, None]
        spread, axes = np.linalg.eigh(scales * gram * scales.T)
        real = spread > 1e-6 * spread[-1]
        lengths, axes = np.sqrt(spread[real]), axes[:, real]
        root = axes * lengths
        leading = np.linalg.eigh(root.T @ user_gram @ root)[1][:, ::-1][:, : 2 * self.size]
        sides = [scales * axes / lengths @ leading, root @ leading]
        for_beers, transform = self.comm.broadcast(sides)
        in_parallel(lambda part: part.truncate(for_beers.astype(np.float32)), self._parts())
        old, new = np.split(transform, [self.slopes.shape[1]])
        self.slopes = self.slopes @ old + self.recent_slopes @ new
        self.covariances = old.T @ self.covariances @ old + new.T @ self.recent_covariances @ new
        self.recent_slopes[:] = self.recent_covariances[:] = self.draws = 0
        return np.asarray(transform, np.float32)
