"""Bayesian linear regression over a few dense columns and any number of keyed ones.

The work grows linearly with the rows. The dense columns and the busiest keyed ones form a small
core, which is inverted outright. That preconditions conjugate gradients, which find the exact
posterior mean, and it gives the variances, in which the other columns count as independent.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.compute import serial_blas, spans

CORE_KEYS = 140
BLOCK_ROWS = 512
TOLERANCE = 1e-4
MOST_STEPS = 300


@dataclass(frozen=True)
class Design:
    """Rows of features. Each keyed slot holds a value for the column that its key names."""

    dense: Floats
    keys: Ints
    values: Floats  # zero where a slot is unused

    def take(self, rows: Ints) -> "Design":
        return Design(self.dense[rows], self.keys[rows], self.values[rows])


@dataclass(frozen=True)
class Posterior:
    """What is believed of each weight. Arrays over keys end with an entry for unseen ones."""

    keys: Ints  # sorted
    dense_mean: Floats
    key_mean: Floats
    slot_variance: Floats
    core_place: Ints  # each key's column in `core`, or -1
    core: Floats  # covariance of the dense columns and the core keys
    unexplained: Floats  # share of each key's prior variance that the core does not account for

    def find(self, keys: Ints) -> Ints:
        places = self.keys[:-1].searchsorted(keys)
        return np.where(self.keys[places] == keys, places, -1)

    def parts(self, design: Design, places: Ints) -> Floats:
        """What each dense column, and then each slot, adds to each row's mean.

        `places` is what `find` gives for the design's keys.
        """
        keyed = design.values * self.key_mean[places]
        return np.concatenate([design.dense * self.dense_mean, keyed], axis=1)

    def variance(self, design: Design) -> Floats:
        places = self.find(design.keys)
        rows = _core_rows(design.dense, self.core_place[places], design.values, len(self.core))
        rest = (design.values**2 * self.unexplained[places]) @ self.slot_variance
        variance: Floats = ((rows @ self.core) * rows).sum(axis=1) + rest
        return variance


@dataclass(frozen=True)
class Solution:
    posterior: Posterior
    fitted: Floats  # the posterior mean of each row
    # For each dense column and slot, three sums over its weights: of their squares in units of
    # the prior, of the shares by which the rows shrink their variances, and of those squared.
    evidence: Floats

    def inflation(self, slots: Flags, scale: float, bar: float) -> float:
        """By how much the prior variance of `slots` is too small, beyond `bar` standard errors.

        This is one step of Fisher scoring on the marginal likelihood.
        """
        seen, expected, information = self.evidence[:, slots].sum(axis=1)
        excess = seen / scale - expected - bar * np.sqrt(2 * information)
        return float(1 + excess / information) if excess > 0 and information > 0 else 1.0


def _core_rows(dense: Floats, places: Ints, values: Floats, width: int) -> Floats:
    rows = np.zeros((len(dense), width + 1))  # place -1 lands in the spare last column
    rows[np.arange(len(dense))[:, None], places] = values
    rows[:, : dense.shape[1]] = dense
    return rows[:, :width]


class Regression:
    """One design, to be solved for any target, noise and prior variances."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.width = design.dense.shape[1]
        used = design.values != 0
        # The keyed part is a sparse matrix, with an entry for each slot in use.
        self.rows, slots = used.nonzero()
        self.values = design.values[used]
        self.keys, self.columns = np.unique(design.keys[used], return_inverse=True)
        slot = np.full(len(self.keys) + 1, used.shape[1] - 1)
        slot[self.columns] = slots
        self.place = np.concatenate([np.arange(self.width), self.width + slot])  # of each weight
        self._filled = np.flatnonzero(used.any(axis=1))
        self._starts = self.rows.searchsorted(self._filled)
        activity = self._key_sums(self.values**2)[:-1]
        self._core_keys = np.argsort(-activity, kind="stable")[:CORE_KEYS]
        self._core_place = np.full(len(self.keys) + 1, -1)
        self._core_place[self._core_keys] = self.width + np.arange(len(self._core_keys))
        own = np.flatnonzero((column := self._core_place[self.columns]) >= 0)
        in_block = self.rows[own] % BLOCK_ROWS * (self.width + len(self._core_keys)) + column[own]
        self._core_entries = self.rows[own], in_block, self.values[own]

    def with_dense(self, dense: Floats) -> "Regression":
        """The same, with other values in the dense columns."""
        other = copy(self)
        other.design = replace(self.design, dense=dense)
        return other

    def _key_sums(self, entries: Floats) -> Floats:
        sums = np.bincount(self.columns, entries, len(self.keys) + 1)
        return sums.astype(np.float64, copy=False)

    def _times(self, weights: Floats) -> Floats:
        product: Floats = self.design.dense @ weights[: self.width]
        entries = weights[self.width :].take(self.columns)
        entries *= self.values
        product[self._filled] += np.add.reduceat(entries, self._starts)
        return product

    def _transposed_times(self, rows: Floats) -> Floats:
        entries = rows.take(self.rows)
        entries *= self.values
        return np.concatenate([rows @ self.design.dense, self._key_sums(entries)])

    def _core_covariance(self, precision: Floats, prior: Floats) -> Floats:
        gram, root = np.diag(1 / prior), np.sqrt(precision)
        row, place, values = self._core_entries
        values = values * root[row]
        # Single precision is twice as quick, and the sum of the blocks is in double.
        block = np.empty((min(len(root), BLOCK_ROWS), len(prior)), np.float32)
        for first, last in spans(len(root), BLOCK_ROWS):
            rows, here = block[: last - first], slice(*row.searchsorted([first, last]))
            rows.fill(0)
            rows[:, : self.width] = self.design.dense[first:last] * root[first:last, None]
            block.ravel()[place[here]] = values[here]
            gram += rows.T @ rows
        return np.linalg.inv(gram)

    @serial_blas
    def solve(
        self, target: Floats, noise: Floats, variances: Floats, near: Solution | None = None
    ) -> Solution:
        """`variances` has the prior's, for each dense column and then each slot.

        A row with infinite noise is ignored. The search starts from a `near` solution.
        """
        precision = 1 / noise
        prior = variances[self.place]
        core = np.concatenate([np.arange(self.width), self.width + self._core_keys])
        covariance = self._core_covariance(precision, prior[core])
        evidence = self._key_sums(self.values**2 * precision[self.rows])
        unexplained = 1 / (1 + evidence * prior[self.width :])
        diagonal = prior * np.concatenate([np.ones(self.width), unexplained])

        def precondition(residual: Floats) -> Floats:
            step: Floats = residual * diagonal
            step[core] = covariance @ residual[core]
            return step

        def curvature(weights: Floats) -> Floats:
            pulled = self._transposed_times(self._times(weights) * precision)
            pulled += weights / prior
            return pulled

        goal = self._transposed_times(target * precision)
        start = np.append(near.posterior.dense_mean, near.posterior.key_mean) if near else None
        mean = _conjugate_gradients(curvature, precondition, goal, start)
        posterior = Posterior(
            keys=np.append(self.keys, -1),
            dense_mean=mean[: self.width],
            key_mean=mean[self.width :],
            slot_variance=variances[self.width :],
            core_place=self._core_place,
            core=covariance,
            unexplained=np.where(self._core_place < 0, unexplained, 0),
        )
        diagonal[core] = np.diag(covariance)
        settled = 1 - diagonal / prior
        sums = [
            np.bincount(self.place, amounts, len(variances))
            for amounts in (mean**2 / prior, settled, settled**2)
        ]
        return Solution(posterior, self._times(mean), np.array(sums, np.float64))


Operator = Callable[[Floats], Floats]


def _conjugate_gradients(
    apply: Operator, precondition: Operator, goal: Floats, start: Floats | None
) -> Floats:
    # SciPy has this, but importing scipy.sparse takes longer than a whole pick.
    enough = goal @ precondition(goal) * TOLERANCE**2
    solution = np.zeros_like(goal) if start is None else start
    residual = goal.copy() if start is None else goal - apply(start)
    direction = precondition(residual)
    size = residual @ direction
    for _ in range(MOST_STEPS):
        if size <= enough:
            break
        image = apply(direction)
        length = size / (direction @ image)
        solution += length * direction
        residual -= length * image
        step = precondition(residual)
        size, before = residual @ step, size
        direction = step + size / before * direction
    return solution
