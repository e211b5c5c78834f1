"""What to expect of someone who joins after the last training rating.

They are taken to be like the latest users who had been members for no longer than they can have.
"""

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import in_parallel, serial_blas
from nextpour.models.bayes.posterior import MEMBERSHIPS, Posterior
from nextpour.models.bayes.terms import YEAR
from nextpour.models.data import UNKNOWN, Dataset, Query

_MOST_ROWS = 400_000
_MEMORY = 3 * YEAR  # over which a rating's weight falls to 1/e
_NEW_DAYS = 300  # of membership, likewise, for the beers' effects
_SLIGHT = 0.01  # of the greatest weight
_BREWERY_DAMPING, _BEER_DAMPING = 100, 150  # ratings' worth


@serial_blas
def describe_newcomers(fitted: Posterior, data: Dataset) -> dict[str, Array]:
    """Their mean vector at each of MEMBERSHIPS, and how much more they give each beer than that."""
    rows = np.arange(0, len(data), len(data) // _MOST_ROWS + 1)
    if data.time is None or not len(rows := rows[~np.isnan(data.time[rows])]):
        return {}
    user, time = data.start.searchsorted(rows, "right") - 1, data.time[rows]
    membership = time - np.fmin.reduceat(data.time, data.start[:-1])[user]

    def weights(days: float) -> Floats:
        logs = (time - fitted.last) / _MEMORY - membership / days
        return np.asarray(np.exp(np.maximum(logs - logs.max(), -40)))

    def mean_user(days: float) -> Floats:
        shares = np.bincount(user, weights(days), data.user_count)
        return np.asarray((shares / shares.sum()).astype(np.float32) @ fitted.users)

    *vectors, usual = in_parallel(mean_user, [*MEMBERSHIPS, _NEW_DAYS])
    weight = weights(_NEW_DAYS)
    counted = weight > _SLIGHT
    beer = data.beer[rows[counted]]
    query = Query(user[counted], beer, time[counted], data.traits.take(beer))
    beers, tables = fitted.beers[beer], fitted.shared_tables.values()
    left = (data.rating[rows[counted]] - fitted.centre) / fitted.spread - beers @ usual
    left -= sum(in_parallel(lambda table: fitted.effect(table, query, beers)[0], tables))
    effects = _beer_effects(data, beer, left, weight[counted])
    return {"newcomers.vectors": np.array(vectors), "newcomers.effects": effects}


def _beer_effects(data: Dataset, beer: Ints, residual: Floats, weight: Floats) -> Floats:
    """A damped mean for each brewery, and then one of what is left for each beer."""
    residual = residual - weight @ residual / weight.sum()
    totals, masses = (np.bincount(beer, v, data.beer_count) for v in (weight * residual, weight))
    brewery = data.traits.brewery + 1
    means = np.bincount(brewery, totals) / (np.bincount(brewery, masses) + _BREWERY_DAMPING)
    effects = means[brewery] * (data.traits.brewery != UNKNOWN)
    effects += (totals - masses * effects) / (masses + _BEER_DAMPING)
    return np.asarray(effects, np.float32)
