"""Many users' predictions for many beers: one matrix product, and then their sparse effects."""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.models.bayes.posterior import Posterior
from nextpour.models.bayes.terms import EffectTable
from nextpour.models.contract import UpperBound
from nextpour.models.data import UNKNOWN, Query

_SAMPLE = 1000  # users or beers, from whom the axes of a bound are found


class BulkScorer:
    def __init__(self, fitted: Posterior, beers: Ints, time: float) -> None:
        self.fitted, self.time = fitted, time
        traits = fitted.traits.take(beers)
        query = Query(np.full(len(beers), UNKNOWN), beers, np.full(len(beers), time), traits)
        rows = fitted.beer_rows(query)
        shared = np.full(len(beers), fitted.centre / fitted.spread)
        for table in fitted.shared_tables.values():
            shared += fitted.effect(table, query, rows.vectors)[0]
        self.timed = [table for table in fitted.user_tables.values() if table.term.timed]
        self.grouped: list[tuple[EffectTable, Ints, Ints]] = []
        for table in (*fitted.user_tables.values(), fitted.kin_styles):
            if not table.term.timed and len(table.keys):
                group = getattr(traits, table.term.slot)
                members = np.argsort(group, kind="stable").astype(np.uint32)
                start = np.searchsorted(group[members], np.arange(group.max(initial=0) + 2))
                self.grouped.append((table, start, members))
        columns = [rows.vectors, shared, np.ones(len(beers))]
        self.beers = (np.column_stack(columns) * fitted.spread).astype(np.float32)
        self.ceiling = ((shared + fitted.ceiling(beers, rows)) * fitted.spread).astype(np.float32)

    def __call__(self, users: Ints) -> Floats:
        from nextpour.models.bayes.kernels import add_group_effects

        scores: Floats = self._user_vectors(users).astype(np.float32) @ self.beers.T
        for table, start, members in self.grouped:
            effects = table.cells_of(users), table.keys, table.values
            add_group_effects(*effects, self.fitted.spread, start, members, scores)
        np.minimum(scores, self.ceiling, out=scores)
        return scores

    def _user_vectors(self, users: Ints) -> Floats:
        fitted, time = self.fitted, np.full(len(users), self.time)
        anything = np.zeros(len(users), np.int32)  # a user's time terms ignore the beer
        query = Query(users, anything, time, fitted.traits.take(anything))
        own = np.zeros(len(users))
        for table in self.timed:
            own += fitted.effect(table, query, fitted.beers[anything])[0]
        return np.column_stack([fitted.user_vectors(users, time), np.ones(len(users)), own])

    def upper_bound(self) -> UpperBound:
        """By Cauchy-Schwarz around the usual user and beer, with each sparse term at its best."""
        from nextpour.models.bayes.kernels import add_largest_effects

        count = len(self.fitted.users)
        users = self._user_vectors(np.arange(0, count, count // _SAMPLE + 1, dtype=np.int32))
        beers = self.beers[:: len(self.beers) // _SAMPLE + 1].astype(np.float64)
        usual_user, usual_beer = users.mean(axis=0), beers.mean(axis=0)
        axes = _balanced_axes(users - usual_user, beers - usual_beer)
        inverse = np.linalg.inv(axes).T

        def of_users(users: Ints) -> tuple[Floats, Floats]:
            away = self._user_vectors(users) - usual_user
            level = away @ usual_beer
            for table, _, _ in self.grouped:
                add_largest_effects(table.cells_of(users), table.values, self.fitted.spread, level)
            return level, np.linalg.norm(away @ inverse, axis=1)

        spread = np.linalg.norm((self.beers - usual_beer) @ axes, axis=1)
        return UpperBound(self.beers @ usual_user, spread, of_users)


def _balanced_axes(users: Floats, beers: Floats) -> Floats:
    """The beers' axes along which both sides vary alike. The bound is tightest there."""

    def covariance(rows: Floats) -> Floats:
        found: Floats = rows.T @ rows / len(rows)
        found += np.eye(len(found)) * (1e-6 * np.trace(found) + 1e-12)
        return found

    root = np.linalg.cholesky(covariance(users))
    variances, rotation = np.linalg.eigh(covariance(beers @ root))
    axes: Floats = root @ rotation / variances**0.25
    return axes
