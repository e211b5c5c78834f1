"""Solving for one drinker, while learning how noisy they are and what matters most to them."""

from dataclasses import dataclass

import numpy as np

from nextpour.arrays import Floats
from nextpour.drinker.figures import DOUBT, TAILS
from nextpour.drinker.outlook import STYLE_TERMS
from nextpour.models.regression import Regression, Solution

_LEAST_ROUNDS, _MOST_ROUNDS = 2, 8
_MOST_BOOST, _SETTLED = 200, 1.1
_SHIFT_DOUBT = 100  # beers
# Terms whose spread differs most between people, so that each history has its say in it.
# Each has the standard errors of evidence that it takes to widen it.
_BOOSTED = {
    (*STYLE_TERMS, "style word", "affinity"): 3.0,
    ("standing", "strength"): 3.0,
    ("brewery",): 3.0,
    ("family drift",): 1.5,
}


@dataclass(frozen=True)
class Adapted:
    solution: Solution
    pull: Floats  # each residual over its noise
    scale: float  # of this drinker's variances, beside the prior's
    shift: float  # to add to the level, since the ratings played down are mostly low ones


def adapt(
    regression: Regression,
    target: Floats,
    noise: Floats,
    variances: Floats,
    recency: Floats,
    terms: tuple[str, ...],
) -> Adapted:
    """Solve a few times, playing down odd ratings and widening the terms that clearly matter."""
    groups = [np.array([term in group for term in terms]) for group in _BOOSTED]
    oddness, boosts = np.ones(len(target)), np.ones(len(variances))
    most = min(1 + recency.sum() ** 2 / 2, _MOST_BOOST)  # a rating or two prove little
    for done in range(1, _MOST_ROUNDS + 1):
        discounted = noise * oddness / np.where(recency > 0, recency, 1)
        solution = regression.solve(target, discounted, variances * boosts)
        residual = target - solution.fitted
        pull, errors = residual / discounted, np.abs(residual) / np.sqrt(noise)
        # The fit makes its errors look smaller than they will be for new beers.
        flattery = (pull @ target + 1) / (pull @ residual + 1)
        seen = flattery * np.pi / 2 * (recency @ errors) ** 2 / max(recency.sum(), 1)
        scale = float((DOUBT + seen) / (DOUBT + recency.sum()))
        # These weights cap a rating's influence, yet a lower rating never counts for less.
        oddness = np.sqrt((TAILS + errors**2 / scale) / (TAILS + 1))
        before = boosts.copy()
        for slots, usual in zip(groups, _BOOSTED.values(), strict=True):
            proof = usual / np.sqrt(boosts[slots][0])  # less, once the term is known to matter
            boosts[slots] = np.minimum(boosts[slots] * solution.boost(slots, scale, proof), most)
        if done >= _LEAST_ROUNDS and (boosts < _SETTLED * before).all():
            break
    return Adapted(solution, pull, scale, recency @ residual / (recency.sum() + _SHIFT_DOUBT))
