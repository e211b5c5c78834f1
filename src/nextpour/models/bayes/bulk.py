"""Many users' predictions for many beers: one matrix product, and then their sparse effects."""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel
from nextpour.models.bayes.posterior import Posterior
from nextpour.models.bayes.terms import SLOT_BITS, Table
from nextpour.models.data import UNKNOWN, Query


class BulkScorer:
    def __init__(self, fitted: Posterior, beers: Ints, time: float) -> None:
        self.fitted, self.time = fitted, time
        traits = fitted.traits.take(beers)
        rows = Query(np.full(len(beers), UNKNOWN), beers, np.full(len(beers), time), traits)
        vectors = fitted.beers[beers]
        shared = np.full(len(beers), fitted.centre / fitted.spread)
        self.timed: list[Table] = []
        self.grouped: list[tuple[Table, Ints, Ints]] = []
        for table in fitted.tables.values():
            if table.term.owner != "user":
                shared += fitted.effect(table, rows, vectors)[0]
            elif table.term.timed:
                self.timed.append(table)
            else:
                group = getattr(traits, table.term.slot)
                members = np.argsort(group, kind="stable").astype(np.uint32)
                start = np.searchsorted(group[members], np.arange(group.max(initial=0) + 2))
                self.grouped.append((table, start, members))
        columns = [vectors, shared, np.ones(len(beers))]
        self.beers = (np.column_stack(columns) * fitted.spread).astype(np.float32)

    def __call__(self, users: Ints) -> Floats:
        fitted, time = self.fitted, np.full(len(users), self.time)
        anything = np.zeros(len(users), np.int32)  # a user's time terms ignore the beer
        rows, beers = (
            Query(users, anything, time, fitted.traits.take(anything)),
            fitted.beers[anything],
        )
        own = sum((fitted.effect(t, rows, beers)[0] for t in self.timed), np.zeros(len(users)))
        vectors = np.column_stack([fitted.user_vectors(users, time), np.ones(len(users)), own])
        scores: Floats = vectors.astype(np.float32) @ self.beers.T
        for table, start, members in self.grouped:
            ends = np.searchsorted(table.keys, (users[:, None] + np.arange(2)) << SLOT_BITS)
            _add_effects(ends, table.keys, table.values, self.fitted.spread, start, members, scores)
        return scores


@kernel
def _add_effects(
    ends: Ints, keys: Ints, values: Floats, unit: float, start: Ints, members: Ints, scores: Floats
) -> None:
    """Add each user's liking for a style or brewery to the beers that are its members."""
    for user in range(len(scores)):
        for cell in range(ends[user, 0], ends[user, 1]):
            group, effect = keys[cell] % 2**SLOT_BITS, np.float32(unit * values[cell])
            if group < len(start) - 1:
                for member in range(np.uint64(start[group]), np.uint64(start[group + 1])):
                    scores[user, members[member]] += effect
