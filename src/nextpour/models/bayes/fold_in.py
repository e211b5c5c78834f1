"""One user's posterior given the fitted beers, by the sampler's own model, without sampling.

The user's vector and drift are a few dense columns. Each other term has an effect for each cell,
and is solved exactly together with those columns, one term after another.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import serial_blas, spans
from nextpour.models.bayes import priors
from nextpour.models.bayes.posterior import CEILING, Posterior
from nextpour.models.bayes.terms import NO_KEY, USER_TERMS, EffectTable
from nextpour.models.contract import known
from nextpour.models.data import Query

_MOST_ROUNDS = 12
_TOLERANCE = 0.01  # the root mean square move in a round, as a share of the ratings' spread
_DRIFT_COLUMNS = 12
_CELLS_AT_ONCE = 512
_NO_TASTE = EffectTable(USER_TERMS[0], np.zeros(0, np.int64), np.zeros(0), 0.05)


class _Solution(NamedTuple):
    """Posterior means, given the other terms."""

    log_evidence: float
    coefficients: Floats  # of the dense columns
    effects: Floats
    noise_precision: float
    ratio: float  # of the effects' variance to the noise's
    degrees_of_freedom: float  # that the effects use up


class _Cells:
    """One term's cells, with their sums of the rows' weights and weighted dense columns."""

    def __init__(self, table: EffectTable, keys: Ints, weight: Floats, dense: Floats) -> None:
        self.table = table
        self.keys, self.cell = np.unique(keys, return_inverse=True)
        self.row_weight = weight * (keys != NO_KEY)
        self.weight = np.bincount(self.cell, self.row_weight)
        order = np.argsort(self.cell)
        starts = np.searchsorted(self.cell[order], np.arange(len(self.keys)))
        self.dense = np.add.reduceat((dense * self.row_weight[:, None])[order], starts)
        self.effects: Floats = np.zeros(len(self.keys))
        self.degrees_of_freedom, self.ratio = 0.0, table.variance

    def repeated(self, residual: Floats, weight: Floats) -> Floats:
        """The share of the squares that cells' means account for, less a rating's worth of each."""
        sums, size = np.bincount(self.cell, self.row_weight * residual), np.bincount(self.cell)
        shared = sums**2 @ ((size - 1) / (size * self.weight + 1e-9))
        return np.array([shared / (weight @ residual**2 + 1e-6)])


class _Problem:
    """`target = dense @ coefficients + each term's effect + noise`, and the estimates so far."""

    def __init__(
        self, target: Floats, weight: Floats, dense: Floats, terms: list[_Cells], expected: Floats
    ) -> None:
        self.weight, self.dense, self.terms, self.expected = weight, dense, terms, expected
        self.residual = target.copy()  # of the effects, but not of the dense columns
        self.gram = (dense.T * weight) @ dense
        self.coefficients: Floats = np.zeros(dense.shape[1])
        self.noise_precision = float(expected[0])

    @property
    def prior_precision(self) -> float:
        return float(priors.prior_precision(self.expected, np.array(self.noise_precision))[0])

    @property
    def dense_precision(self) -> Floats:
        """Of the coefficients given the effects, in units of the noise precision."""
        return self.gram + np.eye(len(self.gram)) * self.prior_precision / self.noise_precision

    def fit(self) -> None:
        # Where a style and a brewery could both explain a strong taste, the likelier goes first.
        first = {c: self._solve(c) for c in self.terms if not c.table.term.timed}
        self.terms.sort(key=lambda cells: -first[cells].log_evidence if cells in first else np.inf)
        for done in range(_MOST_ROUNDS):
            before = self.residual.copy(), self.coefficients
            for number, cells in enumerate(self.terms):
                self._accept(cells, self._solve(cells) if done or number else first[cells])
            moves = self.residual - before[0], self.dense @ (self.coefficients - before[1])
            if done and np.square(moves).mean() < _TOLERANCE**2:
                break

    def _accept(self, cells: _Cells, found: _Solution) -> None:
        self.residual -= (found.effects - cells.effects)[cells.cell]
        self.coefficients, self.noise_precision = found.coefficients, found.noise_precision
        cells.effects, cells.ratio = found.effects, found.ratio
        cells.degrees_of_freedom = found.degrees_of_freedom

    def _solve(self, cells: _Cells) -> _Solution:
        """A term of taste is averaged over its ratios. A time term has but one."""
        table, target = cells.table, self.residual + cells.effects[cells.cell]
        usual = np.array([table.variance * self.noise_precision / self.prior_precision])
        timed = table.term.timed
        ratios = usual if timed else priors.variance_ratios(table.variance)
        growth = 1 + np.outer(ratios, cells.weight)
        gain, sums = ratios[:, None] / growth, np.bincount(cells.cell, cells.row_weight * target)
        # The Schur complement leaves a system in the dense columns alone, for each ratio.
        system = self.dense_precision - _grams(cells.dense, gain)
        moments = (self.weight * target) @ self.dense - (gain * sums) @ cells.dense
        coefficients = np.linalg.solve(system, moments[..., None])[..., 0]
        effects = gain * (sums - coefficients @ cells.dense.T)
        used = gain @ cells.weight
        if timed:
            return _Solution(
                0, coefficients[0], effects[0], self.noise_precision, ratios[0], used[0]
            )
        squares = self.weight @ target**2 - gain @ sums**2 - (moments * coefficients).sum(axis=1)
        # The other terms stand at their means, which fit better than their true values would.
        others = sum(c.degrees_of_freedom for c in self.terms if c is not cells)
        squares = np.maximum(squares, 0) + others / self.noise_precision
        logs = np.log(growth).sum(axis=1) + np.linalg.slogdet(system)[1]
        count, repeated = (
            np.array([len(target)]),
            cells.repeated(target - self.dense @ coefficients[0], self.weight),
        )
        posterior, precision = priors.ratio_posterior(
            ratios, logs[:, None], squares[:, None], count, self.expected, usual, repeated
        )
        share = priors.normalised(posterior)[:, 0]
        return _Solution(
            float(np.logaddexp.reduce(posterior[:, 0])),
            share @ coefficients,
            share @ effects,
            float(share @ precision[:, 0]),
            float(np.exp(share @ np.log(ratios))),
            float(share @ used),
        )


@serial_blas
def fold_in(fitted: Posterior, rated: Query, ratings: Floats) -> dict[str, Array]:
    """The users' arrays of `Posterior`, for one user who gave these ratings."""
    rated, prior = replace(rated, user=np.zeros(len(rated), np.int32)), fitted.user_prior
    beers = fitted.beer_rows(rated)
    tenure = priors.tenure_of(np.fmin.reduce(rated.time, keepdims=True), fitted.first, fitted.last)
    chosen = known(fitted.choice_factors, rated.beer).sum(axis=0, keepdims=True)
    features = priors.user_features(np.array([len(rated)]), tenure, chosen)
    expected = priors.expected_precision(prior.noise_slopes, features)
    mean = features[:, 0] @ prior.slopes
    target = (ratings.astype(np.float64) - fitted.centre) / fitted.spread - beers.vectors @ mean
    for table in fitted.shared_tables.values():
        target -= fitted.effect(table, rated, beers.vectors)[0]
    weight = 1 / (beers.noise + beers.variance * expected).astype(np.float64)

    tables = dict(fitted.user_tables)
    dense, drift = beers.vectors @ prior.root, tables.pop("user_drift", None)
    if drift:
        months, month = np.unique(drift.term.keys(rated), return_inverse=True)
        walk = _drift_columns(drift, months)
        dense = np.hstack([dense, walk[month]])
    terms = [_Cells(table, table.term.keys(rated), weight, dense) for table in tables.values()]
    if all(table.term.timed for table in tables.values()):  # a term of taste finds the noise too
        terms.append(_Cells(_NO_TASTE, np.full(len(rated), NO_KEY), weight, dense))
    problem = _Problem(target, weight, dense, terms, expected)
    problem.fit()

    own, of_drift = np.split(problem.coefficients, [len(mean)])
    typical = fitted.beers[:: len(fitted.beers) // 200 + 1] @ prior.root
    covariance = np.linalg.inv(problem.dense_precision)[: len(mean), : len(mean)]
    found: dict[str, Array] = {
        "users": (mean + prior.root @ own)[None].astype(np.float32),
        "user_noise": np.array([1 / problem.noise_precision]),
        "user_doubt": np.array([(typical @ covariance * typical).sum(axis=1).mean()])
        / problem.noise_precision,
        "ceiling": np.array([CEILING]),
    }
    if drift:
        found |= _table_arrays(drift, months, walk @ of_drift)
    for cells in terms:
        table = cells.table
        if table is not _NO_TASTE:
            found |= _table_arrays(table, cells.keys, cells.effects)
            if not table.term.timed:
                usual = table.variance * problem.noise_precision / problem.prior_precision
                found[f"{table.term.name}.scales"] = np.array([cells.ratio / usual])
    return found


def _grams(rows: Floats, weights: Floats) -> Floats:
    """The rows' Gram matrix under each row of weights. A long history is taken in parts."""
    parts = (slice(*span) for span in spans(len(rows), _CELLS_AT_ONCE))
    return np.asarray(sum((rows[own].T * weights[:, None, own]) @ rows[own] for own in parts))


def _drift_columns(drift: EffectTable, months: Ints) -> Floats:
    """The leading principal components of the drift over these months, scaled to their spread."""
    variances, axes = np.linalg.eigh(drift.term.correlation(months[:, None], months))
    axes[months == NO_KEY] = 0
    columns: Floats = axes * np.sqrt(np.maximum(variances, 0) * drift.variance)
    return columns[:, -_DRIFT_COLUMNS:]


def _table_arrays(table: EffectTable, keys: Ints, values: Floats) -> dict[str, Array]:
    name, real = table.term.name, keys != NO_KEY
    return {
        f"{name}.keys": keys[real],
        f"{name}.values": values[real].astype(np.float32),
        f"{name}.variance": np.array([table.variance]),
    }
