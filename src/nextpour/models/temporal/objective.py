"""Equation 7 over one dataset, as a function of one long vector of parameters."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from operator import call

import numpy as np
from scipy.sparse import csr_array

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel, spans
from nextpour.models.data import UNKNOWN, Dataset
from nextpour.models.temporal import kernels
from nextpour.models.temporal.clock import CELL_TERMS, Clock
from nextpour.models.temporal.options import TIME_TERMS, TemporalOptions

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
        self.cells = dict.fromkeys(CELL_TERMS, Cells(*np.zeros((3, 0), np.int64)))
        timed = [term for term in TIME_TERMS if term not in options.without]
        steps = [partial(self._read_times, clock, term) for term in timed]
        in_parallel(call, [self._sort_by_beer, *steps])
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
        in_parallel(self._shift_slots, CELL_TERMS)
        self._slots_by_beer = self.beer_slots.take(self._by_beer[2], axis=0)
        jobs = 2 * (len(data) // (2 * _ROWS_PER_JOB)) or 1
        self._user_jobs = balanced_spans(data.start, jobs)
        self._beer_jobs = balanced_spans(self._by_beer[0], jobs)

    def slots(self, term: str) -> Ints:
        place = CELL_TERMS.index(term)
        return (self.user_slots, self.beer_slots)[place // 2][:, place % 2]

    def _sort_by_beer(self) -> None:
        data, rows = self.data, np.arange(len(self.data), dtype=np.int32)
        shape = data.user_count, data.beer_count
        turned = csr_array((rows, data.beer, data.start.astype(np.int32)), shape).tocsc()
        self._by_beer: tuple[Ints, Ints, Ints] = turned.indptr, turned.indices, turned.data

    def _read_times(self, clock: Clock, term: str) -> None:
        """Fill in what `term` takes from each rating's time."""
        data = self.data
        if data.time is None:
            return
        if term == "user_drift":
            self.deviation = clock.deviation(data.user, data.time)
            return
        keys = clock.keys(term, data.user if term.startswith("user") else data.beer, data.time)
        counts = np.bincount(keys + 1)[1:]
        held = np.flatnonzero(counts)
        place = np.full(len(counts) + 1, UNKNOWN, np.int32)  # UNKNOWN finds the spare last one
        place[held] = np.arange(len(held))
        self.slots(term)[:] = place[keys]
        self.cells[term] = Cells(held, held // clock.width(term), counts[held])

    def _shift_slots(self, term: str) -> None:
        """From places among the term's cells to places among all parameters."""
        slots = self.slots(term)
        np.add(slots, self.parts[term].start, out=slots, where=slots != UNKNOWN)

    def __call__(self, parameters: Floats, gradient: Floats) -> float:
        def penalise(job: Span) -> float:
            part = slice(*job)
            return kernels.penalise(parameters[part], self.penalties[part], gradient[part])

        penalty = sum(in_parallel(penalise, spans(len(parameters), _PARAMETERS_PER_JOB)))
        state = self._views(parameters), self._views(gradient), self.errors
        rows = self.data.start, self.data.beer, self.rating, self.deviation
        by_user = *rows, self.user_slots, self.beer_slots, *state
        by_beer = *self._by_beer, self._slots_by_beer, *state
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
