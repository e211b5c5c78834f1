"""Who is like whom, among users or among beers, with no array of all pairs."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import balanced_spans, in_parallel
from nextpour.models.neighbours.centring import Centred
from nextpour.models.neighbours.options import NeighbourOptions
from nextpour.models.neighbours.rows import Rows
from nextpour.progress import task, watching

Result = TypeVar("Result")
_WORK_PER_JOB = 4_000_000  # ratings read, and weights held
_JOBS_WORTH_A_BAR = 100


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Without a `table`, each shortlist is worked out when it is asked for."""

    ratings: Centred
    options: NeighbourOptions
    table: Rows | None = None

    @property
    def _shortlist(self) -> int:
        size = self.ratings.owner_count
        return min(self.options.shortlist or size, size)

    def alike(self, owners: Ints) -> Rows:
        """A row for each of `owners`: its shortlist, with the weights."""
        if self.table is not None:
            return self.table.take(owners)
        from nextpour.models.neighbours.kernels import correlate

        settings = self.options.min_overlap, float(self.options.shrinkage), self._shortlist
        own, cross = self.ratings.own, self.ratings.cross
        return Rows.of(*correlate(owners.astype(np.int32), own, cross, *settings))

    def tabulate(self) -> Rows:
        """Everyone's shortlist."""
        parts = self.visit(np.arange(self.ratings.owner_count), 0, _copy)
        lengths, columns, weights = map(np.concatenate, zip(*parts, strict=True))
        return Rows.of(np.cumsum(np.append(0, lengths)), columns, weights)

    def visit(
        self, owners: Ints, cost: Ints | int, work: Callable[[slice, Rows], Result]
    ) -> list[Result]:
        """Call `work` on all cores, with each part of `owners` and that part's shortlists.

        `cost` is about how many ratings `work` reads for each owner.
        """
        total = np.cumsum(np.append(0, self._cost[owners] + cost)).astype(np.int64)
        jobs = [slice(*job) for job in balanced_spans(total, total[-1] // _WORK_PER_JOB + 1)]
        quiet = watching(None) if len(jobs) < _JOBS_WORTH_A_BAR else nullcontext()
        with quiet, task("Finding neighbours", len(jobs)) as advance:

            def carry_out(job: slice) -> Result:
                done = work(job, self.alike(owners[job]))
                advance(1)
                return done

            return in_parallel(carry_out, jobs)

    @cached_property
    def _cost(self) -> Floats:
        if self.table is not None:
            return self.table.lengths.astype(float)
        own, crowd = self.ratings.own, self.ratings.cross.lengths
        read = np.cumsum(np.append(0, crowd[own.column]))
        return np.asarray(read[own.end] - read[own.start] + self._shortlist, float)


def _copy(job: slice, alike: Rows) -> tuple[Ints, Ints, Floats]:
    """Copies, since the rows are views of room for full shortlists."""
    return alike.lengths, alike.column.copy(), alike.value.copy()
