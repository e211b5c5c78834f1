"""The spread of each term, by maximising the marginal likelihood of the histories.

This is average-information REML. Each history is cut into stretches, which are small enough for
exact algebra on their covariance matrices.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from nextpour.arrays import Floats, Ints
from nextpour.drinker.posterior import Problem
from nextpour.drinker.regression import Regression

_STRETCH = 600
_STEP_VARIANCE = (
    4.0  # prior variance of the change in a log variance, which steadies the unclear ones
)
_LEAST = 0.003


@dataclass(frozen=True)
class Stretch:
    columns: sparse.csc_array  # the design, and then a column for each row's noise
    term: Ints  # of each column
    known: Floats  # the part of each column's variance that is not being fitted
    share: Floats  # and what multiplies the part that is
    target: Floats


def fit_spreads(
    problems: Sequence[Problem], terms: Sequence[str], start: Mapping[str, float], steps: int
) -> dict[str, float]:
    """`terms` names each dense column and slot of the problems' designs."""
    names = [*dict.fromkeys(terms), "noise"]
    numbers = np.array([names.index(term) for term in terms])
    histories = [_stretches(problem, numbers, len(names) - 1) for problem in problems]
    logs = 2 * np.log([max(start[name], _LEAST) for name in names])
    for _ in range(steps):
        gradient, information, log_scale = (
            np.sum(part, axis=0)
            for part in zip(*(_slopes(history, np.exp(logs)) for history in histories), strict=True)
        )
        step = np.linalg.solve(information + np.eye(len(names)) / _STEP_VARIANCE, gradient)
        logs = np.maximum(
            logs + step.clip(-1.5, 1.5) + log_scale / len(histories), 2 * np.log(_LEAST)
        )
    return dict(zip(names, np.exp(logs / 2).tolist(), strict=True))


def _stretches(problem: Problem, term: Ints, noise_term: int) -> list[Stretch]:
    usable = np.flatnonzero(np.isfinite(problem.noise_share))
    found = []
    for rows in np.array_split(usable, -(-len(usable) // _STRETCH)):
        design = problem.regression.design.take(rows)
        indexed = Regression(design)
        entries = indexed.values, (indexed.rows, indexed.columns)
        keyed = sparse.csc_array(entries, (len(rows), len(indexed.keys) + 1))
        place = indexed.place
        columns = sparse.hstack([design.dense, keyed, sparse.eye_array(len(rows))], format="csc")
        columns.eliminate_zeros()
        found.append(
            Stretch(
                columns,
                np.concatenate([term[place], np.full(len(rows), noise_term)]),
                np.concatenate([problem.known_variances[place], problem.known_noise[rows]]),
                np.concatenate([np.ones(len(place)), problem.noise_share[rows]]),
                problem.target[rows],
            )
        )
    return found


def _slopes(history: list[Stretch], variances: Floats) -> tuple[Floats, Floats, float]:
    """The gradient and information in the log variances, and the log of the history's own scale."""
    parts = zip(*(_forms(stretch, variances) for stretch in history), strict=True)
    explained, expected, information, size = (np.sum(part, axis=0) for part in parts)
    scale = size / sum(len(stretch.target) for stretch in history)
    return (explained / scale - expected) / 2, information / scale / 2, float(np.log(scale))


def _forms(stretch: Stretch, variances: Floats) -> tuple[Floats, Floats, Floats, float]:
    columns, fitted = stretch.columns, variances[stretch.term] * stretch.share
    by_term = sparse.csc_array(
        (fitted, (np.arange(len(fitted)), stretch.term)), (len(fitted), len(variances))
    )
    scaled = columns * np.sqrt(fitted + stretch.known)
    busy = np.diff(columns.indptr) > 30
    dense, rest = scaled.tocsc()[:, busy].toarray(), scaled.tocsc()[:, ~busy]
    covariance = dense @ dense.T + (rest @ rest.T).toarray()
    inverse = cho_solve(cho_factor(covariance), np.eye(len(covariance)))
    influence = inverse @ stretch.target
    reach = columns.T @ influence
    traces = (columns.T * (columns.T @ inverse)).sum(axis=1)
    effects = (columns @ (by_term * reach[:, None])).toarray()
    return (
        reach**2 @ by_term,
        traces @ by_term,
        effects.T @ inverse @ effects,
        influence @ stretch.target,
    )
