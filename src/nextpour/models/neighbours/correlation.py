"""Who is like whom, among users or among beers, with no array of all pairs."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import balanced_spans, in_parallel
from nextpour.models.contract import Options
from nextpour.models.data import Dataset
from nextpour.models.offsets import Offsets, OffsetsOptions
from nextpour.progress import task, watching
from nextpour.storage import Stored

Correlation = Literal["offsets", "mean"]
CORRELATION = "What ratings are measured from when they are correlated."
SHRINKAGE = "The overlap at which a correlation counts for about half."
DAMPING = "The weight of the baseline in the average."
Side = Literal["user", "beer"]
Result = TypeVar("Result")
_WORK_PER_JOB = 4_000_000  # ratings read, and weights held
_JOBS_WORTH_A_BAR = 100
# Unshrunk, the top of any list is filled by perfect correlations over two ratings.
_USER_SHRINKAGE, _BEER_SHRINKAGE = 25.0, 300.0


class NeighbourOptions(Options):
    correlation: Correlation = Field(default="offsets", description=CORRELATION)
    centre: Literal["offsets", "mean", "zero"] = Field(
        default="offsets", description="What ratings are measured from when they are averaged."
    )
    neighbours: int | None = Field(
        default=None, ge=1, description="How many to average, of those with a rating. None is all."
    )
    shortlist: int | None = Field(
        default=300, ge=1, description="How many of the most alike can be neighbours. None is all."
    )
    shrinkage: float = Field(default=300, ge=0, description=SHRINKAGE)
    damping: float = Field(default=0.4, ge=0, description=DAMPING)
    min_overlap: int = Field(
        default=2, ge=1, le=10**9, description="The fewest shared ratings for a correlation."
    )


class Rows(NamedTuple):
    """Row r is `column` and `value` from `start[r]` to `end[r]`, so taking rows copies no entry."""

    start: Ints
    end: Ints
    column: Ints
    value: Floats

    @classmethod
    def of(cls, pointer: Ints, column: Ints, value: Floats) -> "Rows":
        pointer = pointer.astype(np.int64, copy=False)
        column, value = column.astype(np.int32, copy=False), value.astype(np.float32, copy=False)
        return cls(pointer[:-1], pointer[1:], column, value)

    @classmethod
    def restore(cls, stored: Stored, size: int) -> "Rows":
        """A square matrix of weights."""
        column = stored.indices("column", None, below=size)
        value = stored.floats("value", len(column))
        stored.require((value > 0).all(), "value")
        return cls.of(stored.starts("pointer", size, len(column)), column, value)

    def arrays(self) -> dict[str, Array]:
        return {"pointer": self.pointer, "column": self.column, "value": self.value}

    @property
    def lengths(self) -> Ints:
        return self.end - self.start

    @property
    def pointer(self) -> Ints:
        """Of a whole matrix."""
        return np.append(self.start, len(self.column))

    def take(self, rows: Ints | slice) -> "Rows":
        return self._replace(start=self.start[rows], end=self.end[rows])

    def row(self, row: int) -> tuple[Ints, Floats]:
        entries = slice(self.start[row], self.end[row])
        return self.column[entries], self.value[entries]

    def transposed(self, columns: int) -> "Rows":
        """Of a whole matrix."""
        from scipy.sparse import csr_array

        turned = csr_array(
            (self.value, self.column, self.pointer), (len(self.start), columns)
        ).tocsc()
        return Rows.of(turned.indptr, turned.indices, np.asarray(turned.data))


def plain_means(data: Dataset) -> Offsets:
    """Each user's and each beer's own mean, as offsets from that of all ratings."""
    level, counts = float(data.rating.mean(dtype=np.float64)), data.ratings_per_beer
    user = np.add.reduceat(data.rating, data.start[:-1], dtype=np.float64) / np.diff(data.start)
    beer = np.bincount(data.beer, data.rating, data.beer_count) / counts.clip(1)
    return Offsets(level, user - level, np.where(counts > 0, beer - level, 0))


def only(side: Side, means: Offsets) -> Offsets:
    """`means` without the other side's."""
    return Offsets(means.level, means.user * (side == "user"), means.beer * (side == "beer"))


@dataclass(frozen=True, eq=False)
class Centred:
    """The owners, who have neighbours, are those on `side`. No baseline leaves ratings raw."""

    data: Dataset
    side: Side
    baseline: Offsets | None

    @cached_property
    def _by_user(self) -> Rows:
        values = self.baseline.residuals(self.data) if self.baseline else self.data.rating
        return Rows.of(self.data.start, self.data.beer, values)

    @cached_property
    def _by_beer(self) -> Rows:
        return self._by_user.transposed(self.data.beer_count)

    @property
    def own(self) -> Rows:
        """A row for each owner."""
        return self._by_user if self.side == "user" else self._by_beer

    @property
    def cross(self) -> Rows:
        """A column for each owner."""
        return self._by_beer if self.side == "user" else self._by_user

    @property
    def owner_count(self) -> int:
        return self.data.user_count if self.side == "user" else self.data.beer_count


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
        parts = self.map_shortlists(np.arange(self.ratings.owner_count), 0, _copy)
        lengths, columns, weights = map(np.concatenate, zip(*parts, strict=True))
        return Rows.of(np.cumsum(np.append(0, lengths)), columns, weights)

    def map_shortlists(
        self, owners: Ints, cost: Ints | int, work: Callable[[slice, Rows], Result]
    ) -> list[Result]:
        """Call `work` on all cores, with each part of `owners` and that part's shortlists.

        `cost` is about how many ratings `work` reads for each owner.
        """
        total = np.cumsum(np.append(0, self._cost[owners] + cost)).astype(np.int64)
        jobs = [slice(*job) for job in balanced_spans(total, total[-1] // _WORK_PER_JOB + 1)]
        quiet = watching(None) if len(jobs) < _JOBS_WORTH_A_BAR else nullcontext()
        with quiet, task("Finding neighbours", len(jobs)) as advance:

            def run(job: slice) -> Result:
                done = work(job, self.alike(owners[job]))
                advance(1)
                return done

            return in_parallel(run, jobs)

    @cached_property
    def _cost(self) -> Floats:
        if self.table is not None:
            return self.table.lengths.astype(float)
        own, raters = self.ratings.own, self.ratings.cross.lengths
        read = np.cumsum(np.append(0, raters[own.column]))
        return np.asarray(read[own.end] - read[own.start] + self._shortlist, float)


def _copy(job: slice, alike: Rows) -> tuple[Ints, Ints, Floats]:
    """Copies, since the rows are views of room for full shortlists."""
    return alike.lengths, alike.column.copy(), alike.value.copy()


@dataclass(frozen=True)
class Alike:
    """The most alike first. Only positive correlations count, so there may be few, or none."""

    positions: Ints
    likeness: Floats  # the correlation, shrunk by the overlap
    correlation: Floats
    overlap: Ints  # beers that both users rated, or users who rated both beers


def about_users_means(data: Dataset) -> Centred:
    return Centred(data, "user", only("user", plain_means(data)))


def alike_users(
    data: Dataset | Centred, user: int, top: int, shrinkage: float = _USER_SHRINKAGE
) -> Alike:
    """By Pearson's correlation about each user's mean. With no shrinkage it is the paper's list.

    To ask for many users, give `about_users_means(data)`.
    """
    ratings = data if isinstance(data, Centred) else about_users_means(data)
    return _most_alike(ratings, user, top, shrinkage)


def alike_beers(data: Dataset, beer: int, top: int, shrinkage: float = _BEER_SHRINKAGE) -> Alike:
    """By the correlation of what offsets leave, or generous raters would make all beers alike."""
    offsets = Offsets.fit(data, OffsetsOptions(), 0)
    return _most_alike(Centred(data, "beer", offsets), beer, top, shrinkage)


def _most_alike(ratings: Centred, owner: int, top: int, shrinkage: float) -> Alike:
    options = NeighbourOptions.model_validate({"shortlist": top, "shrinkage": shrinkage})
    others, weights = Neighbourhood(ratings, options).alike(np.array([owner])).row(0)
    order = np.lexsort((others, -weights))
    positions, likeness = others[order], weights[order].astype(float)
    mine = np.zeros(len(ratings.cross.start), bool)
    mine[ratings.own.row(owner)[0]] = True
    overlap = np.array([mine[ratings.own.row(other)[0]].sum() for other in positions], int)
    correlation = likeness * (overlap - 1 + shrinkage) / (overlap - 1)
    return Alike(positions, likeness, correlation.clip(max=1), overlap)
