"""The mean of the draws' predictions, kept as one model of low rank.

Factors turn from draw to draw, so they cannot be averaged over a run. They barely turn in a few
sweeps, though: each few are summed, set beside what is kept, and cut back by a truncated SVD.
"""

import numpy as np

from nextpour.arrays import Floats


class Average:
    """The beers' side of it. Each block of users keeps its own side."""

    def __init__(self, count: Floats, extra_rows: int, size: int) -> None:
        weight = np.sqrt(np.append(count, np.zeros(extra_rows)) + 0.01)
        self.weight = (weight / weight.sum()).astype(np.float32)
        self.rank = 2 * size
        self.kept = np.zeros((len(weight), 0), np.float32)
        self.covariance = np.zeros((0, 0))  # of users' vectors, on the axes of `kept`
        self.recent = np.zeros((len(weight), size), np.float32)
        self.recent_covariance = np.zeros((size, size))
        self.draws = 0

    def add(self, beers: Floats, extra: Floats, covariance: Floats) -> None:
        self.recent[: len(beers)] += beers
        self.recent[len(beers) :] += extra
        self.recent_covariance += covariance
        self.draws += 1

    def fold(self, user_overlap: Floats) -> Floats:
        """Merge the recent draws into what is kept. Returns the users' part of the merger."""
        both = np.hstack([self.kept, self.recent / self.draws])
        spread, axes = np.linalg.eigh(((both.T * self.weight) @ both).astype(np.float64))
        real = spread > 1e-6 * spread[-1]
        lengths, axes = np.sqrt(spread[real]), axes[:, real]
        root = axes * lengths
        leading = np.linalg.eigh(root.T @ user_overlap @ root)[1][:, ::-1][:, : self.rank]
        self.kept = both @ (axes / lengths @ leading).astype(np.float32)
        transform: Floats = root @ leading
        old, new = np.split(transform, [len(self.covariance)])
        self.covariance = old.T @ self.covariance @ old + new.T @ self.recent_covariance @ new
        self.recent[:] = self.recent_covariance[:] = self.draws = 0
        return transform.astype(np.float32)
