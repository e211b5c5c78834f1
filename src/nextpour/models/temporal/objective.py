"""Equation 7 over one dataset, as a function of one long vector of parameters."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel, spans
from nextpour.models.data import UNKNOWN, Dataset
from nextpour.models.temporal import kernels
from nextpour.models.temporal.clock import CELL_TERMS, Clock
from nextpour.models.temporal.options import TemporalOptions

_ROWS_PER_JOB, _PARAMETERS_PER_JOB = 25_000, 1 << 17


@dataclass(frozen=True)
class Cells:
    """The cells of one term that hold a rating. The optimum of any other is 0."""

    keys: Ints  # sorted
    owners: Ints
    counts: Ints


class Objective:
    """Call it with the parameters and a gradient to fill, for the loss.

    `parts` says where each term lies among the parameters. `penalties` is for the caller to set.
    """

    def __init__(self, data: Dataset, rating: Floats, clock: Clock, options: TemporalOptions):
        self.data, self.rating = data, rating
        self.factors = options.factors_in_use
        self.errors, self.deviation = np.zeros((2, len(data)), np.float32)
        self.user_slots, self.beer_slots = np.full((2, len(data), 2), UNKNOWN, np.int32)
        self.cells = self._read_times(clock, options.without)
        sizes = {
            "mean": 1,
            "user": data.user_count,
            "user_drift": data.user_count,
            "beer": data.beer_count,
            **{term: len(cells.keys) for term, cells in self.cells.items()},
            "user_factors": data.user_count * self.factors,
            "beer_factors": data.beer_count * self.factors,
        }
        edges = list(accumulate(sizes.values(), initial=0))
        self.parts = {name: slice(*ends) for name, ends in zip(sizes, pairwise(edges), strict=True)}
        self.penalties = np.zeros(edges[-1], np.float32)
        for term in CELL_TERMS:
            slots = self.slots(term)
            np.add(slots, self.parts[term].start, out=slots, where=slots != UNKNOWN)
        rows = np.arange(len(data), dtype=np.int32)
        shape = data.user_count, data.beer_count
        turned = csr_array((rows, data.beer, data.start.astype(np.int32)), shape).tocsc()
        slots = self.beer_slots.take(turned.data, axis=0)
        self._by_beer = turned.indptr, turned.indices, turned.data, slots
        jobs = 2 * (len(data) // (2 * _ROWS_PER_JOB)) or 1
        self._user_jobs = balanced_spans(data.start, jobs)
        self._beer_jobs = balanced_spans(turned.indptr, jobs)

    def slots(self, term: str) -> Ints:
        place = CELL_TERMS.index(term)
        return (self.user_slots, self.beer_slots)[place // 2][:, place % 2]

    def _read_times(self, clock: Clock, without: tuple[str, ...]) -> dict[str, Cells]:
        data, none = self.data, np.zeros(0, np.int64)
        cells = dict.fromkeys(CELL_TERMS, Cells(none, none, none))
        if data.time is None:
            return cells
        if "user_drift" not in without:
            self.deviation = clock.deviation(data.user, data.time)
        terms = [term for term in CELL_TERMS if term not in without]
        found = in_parallel(partial(self._find_cells, clock, data.time), terms)
        return cells | dict(zip(terms, found, strict=True))

    def _find_cells(self, clock: Clock, time: Floats, term: str) -> Cells:
        owner = self.data.user if term.startswith("user") else self.data.beer
        keys = clock.keys(term, owner, time)
        counts = np.bincount(keys + 1)[1:]
        held = np.flatnonzero(counts)
        place = np.full(len(counts) + 1, UNKNOWN, np.int32)  # UNKNOWN finds the spare last one
        place[held] = np.arange(len(held))
        self.slots(term)[:] = place[keys]
        return Cells(held, held // clock.width(term), counts[held])

    def __call__(self, parameters: Floats, gradient: Floats) -> float:
        def penalise(job: Span) -> float:
            part = slice(*job)
            return kernels.penalise(parameters[part], self.penalties[part], gradient[part])

        penalty = sum(in_parallel(penalise, spans(len(parameters), _PARAMETERS_PER_JOB)))
        state = self._views(parameters), self._views(gradient), self.errors
        rows = self.data.start, self.data.beer, self.rating, self.deviation
        by_user = *rows, self.user_slots, self.beer_slots, *state
        by_beer = *self._by_beer, *state
        sums = in_parallel(lambda job: kernels.by_user(job, *by_user), self._user_jobs)
        in_parallel(lambda job: kernels.by_beer(job, *by_beer), self._beer_jobs)
        loss, gradient[0] = np.sum(sums, axis=0)
        return float(loss + penalty)

    def named(self, flat: Floats) -> dict[str, Floats]:
        """A view of each term's part of a long vector."""
        views = {name: flat[part] for name, part in self.parts.items()}
        for side in "user", "beer":
            name = f"{side}_factors"
            views[name] = views[name].reshape(len(views[side]), self.factors)
        return views

    def _views(self, flat: Floats) -> kernels.Views:
        part = self.named(flat)
        of_users = part["user"], part["user_drift"], part["user_factors"]
        return flat, *of_users, part["beer"], part["beer_factors"]
