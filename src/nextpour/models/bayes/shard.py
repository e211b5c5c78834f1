"""A share of the users, with their ratings. One machine holds one, and uses all its cores on it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel
from nextpour.models.bayes import kernels
from nextpour.models.bayes.average import MeanVectors
from nextpour.models.bayes.collectives import add_up, sorted_union
from nextpour.models.bayes.features import GIVEN
from nextpour.models.bayes.plan import Plan, ShardStats
from nextpour.models.bayes.products import aligned, pair_count, sum_products, sum_vectors
from nextpour.models.bayes.terms import BEER_QUARTER, NO_KEY, SLOT_BITS
from nextpour.models.bayes.users import BeerDraw, Block, UserSummary, UserSums, rows_of
from nextpour.models.data import Dataset

_BLOCK_RATINGS = 200_000
_LEAST_SPLIT = 10_000  # fewer ratings are not worth a second thread
_BEER_COST = 16
_PRIOR_COUNT = 5.0  # ratings' worth of damping for users and beers who have few


class Shard:
    """Its methods are a run's steps, in order. None gives or takes anything as long as the ratings.

    Work is cut by the data alone, so the number of threads never changes a result.
    """

    def __init__(self, data: Dataset, number: int = 0, first_user: int = 0) -> None:
        self.data, self.number, self.first_user = data, number, first_user
        pieces = 1 if len(data) < _LEAST_SPLIT else 2 * (len(data) // (2 * _BLOCK_RATINGS) + 1)
        self.user_spans = balanced_spans(data.start, pieces)
        self.beer = data.beer.view(np.uint32)
        # The ratings are also listed beer by beer, so that the beers' sums read memory in order.
        self.beer_start = np.zeros(data.beer_count + 1, np.int64)
        self.place, self.user = np.empty((2, len(data)), np.uint32)
        kernels.sort_by_beer(data.start, self.beer, self.beer_start, self.place, self.user)
        # A beer costs about as much as its ratings and `_BEER_COST` more.
        cost = self.beer_start + _BEER_COST * np.arange(len(self.beer_start))
        self.beer_spans = balanced_spans(cost, min(pieces, 64))

    def stats(self) -> ShardStats:
        rating, time = self.data.rating, self.data.time
        sums = np.zeros((3, self.data.beer_count))
        kernels.sum_powers(self.beer, rating, sums)
        quarters = np.array([NO_KEY])
        if time is None:
            return ShardStats(sums, quarters, np.nan, np.nan, False)
        has_hours = False
        for first in range(0, len(self.user_spans), 64):  # merged as they come, to save memory
            found = in_parallel(self._span_stats, self.user_spans[first : first + 64])
            quarters = sorted_union([quarters, *(keys for keys, _ in found)])
            has_hours = has_hours or any(hours for _, hours in found)
        first, last = np.fmin.reduce(time), np.fmax.reduce(time)
        return ShardStats(sums, quarters, first, last, has_hours)

    def _span_stats(self, span: Span) -> tuple[Ints, bool]:
        rows = rows_of(self.data, span)
        return sorted_union([BEER_QUARTER.keys(rows)]), bool(
            (rows.time > np.floor(rows.time)).any()
        )

    def cooccurrence_product(self, vectors: Floats) -> Floats:
        """For each beer, the sum over its raters of the mean of `vectors` over their beers."""
        start = self.data.start
        means = np.zeros((self.data.user_count, vectors.shape[1]), np.float32)
        sums = np.zeros_like(vectors)
        _sum_vectors(self.user_spans, start, self.beer, vectors, means)
        means /= (np.diff(start) + _PRIOR_COUNT).astype(np.float32)[:, None]
        _sum_vectors(self.beer_spans, self.beer_start, self.user, means, sums)
        return sums

    def prepare(self, plan: Plan) -> None:
        def block_of(number: int) -> Block:
            block = Block(self.data, self.user_spans[number], plan, (self.number, number))
            if plan.shared_terms:
                self.quarter[self.place[block.rows]] = block.quarter
            return block

        self.vectors = aligned(np.zeros((self.data.user_count, plan.size), np.float32))
        # Beer by beer: each rating's residual and weight, and its cell of Plan.quarters.
        self.errors = np.zeros((len(self.data), 2), np.float32)
        self.quarter = np.zeros(len(self.data) if plan.shared_terms else 0, np.uint32)
        self.blocks = in_parallel(block_of, range(len(self.user_spans)))

    def draw_users(self, given: BeerDraw) -> UserSums:
        def draw(block: Block) -> UserSums:
            own = self.beer[block.rows], self.place[block.rows], self.vectors[slice(*block.span)]
            return block.draw(given, *own, self.errors)

        return add_up(in_parallel(draw, self.blocks))

    def quarter_sums(self, cells: int) -> Floats:
        """The weight and the weighted residual in each cell of Plan.quarters."""
        sums, (residual, weight) = np.zeros((cells, 2), np.float32), self.errors.T
        self._by_beer(
            lambda at: kernels.sum_cells(self.quarter[at], residual[at], weight[at], sums)
        )
        sums[0] = 0  # of ratings with no time: the only cell that threads share, and unused
        return sums

    def subtract_time_terms(self, change: Floats) -> None:
        self._by_beer(
            lambda at: kernels.subtract_cells(self.quarter[at], change, self.errors[at, 0])
        )

    def _by_beer(self, work: Callable[[slice], None]) -> None:
        in_parallel(work, [slice(*self.beer_start[list(span)]) for span in self.beer_spans])

    def beer_sums(self) -> Floats:
        """`sum_products` of the users' vectors and the residuals, with a column for each beer."""

        def total(span: Span) -> None:
            start = self.beer_start[span[0] : span[1] + 1]
            sum_products(start, self.user, self.vectors, GIVEN, residual, weight, sums, span[0])

        residual, weight = self.errors.T
        sums = self._beer_sums
        in_parallel(total, self.beer_spans)
        return sums

    @cached_property
    def _beer_sums(self) -> Floats:
        """It is used again each sweep, since fresh memory is slow."""
        products = pair_count(self.vectors.shape[1] - GIVEN)
        return np.empty((products, self.data.beer_count), np.float32)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_beer_sums"}

    def gram(self) -> Floats:
        return add_up(in_parallel(MeanVectors.gram, [block.mean for block in self.blocks]))

    def gram_weight(self) -> float:
        """The sum of the users' weights in `gram`."""
        return sum(float(block.mean.weight.sum()) for block in self.blocks)

    def rescale(self, factor: float) -> None:
        in_parallel(lambda block: block.rescale(factor), self.blocks)

    def truncate(self, transform: Floats) -> None:
        in_parallel(lambda block: block.mean.truncate(transform), self.blocks)

    def finish(self) -> UserSummary:
        """Trade the sampler's state for the users' rows of the fitted arrays, block by block."""

        def summary_of(block: Block) -> UserSummary:
            return block.summary(self.errors[self.place[block.rows], 0])

        summaries = in_parallel(summary_of, self.blocks)
        del self.errors, self.place, self.user, self.quarter, self.vectors
        vars(self).pop("_beer_sums", None)

        def results_of(number: int) -> dict[str, Array]:
            return waiting.pop(number).results(self.data)

        waiting, self.blocks = dict(enumerate(self.blocks)), []
        self.results = in_parallel(results_of, range(len(waiting)))
        return add_up(summaries)

    def part(self, name: str) -> Array:
        """Hand over this shard's part of a fitted array."""
        values = np.concatenate([found.pop(name) for found in self.results])
        if name.endswith(".keys"):
            values += self.first_user << SLOT_BITS
        return np.ascontiguousarray(values)


def _sum_vectors(spans: list[Span], start: Ints, other: Ints, vectors: Floats, out: Floats) -> None:
    def total(span: Span) -> None:
        sum_vectors(start[span[0] : span[1] + 1], other, vectors, out[slice(*span)])

    in_parallel(total, spans)
