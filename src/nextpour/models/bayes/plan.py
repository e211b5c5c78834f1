"""What a run will fit, given the options, the columns that the ratings have, and their size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats, Ints
from nextpour.models.bayes.collectives import BeerRanges, Communicator, sorted_union
from nextpour.models.bayes.effects import random_stream
from nextpour.models.bayes.features import QUALITY
from nextpour.models.bayes.terms import TERMS, BayesOptions, Term, coarsened
from nextpour.models.data import UNKNOWN, Traits
from nextpour.progress import log

_MOST_FACTORS, _MOST_CHOICES = 13, 24
_SUBSPACE_ITERATIONS = 4
# Past these sizes, what takes most memory and adds least is left out.
MANY_RATINGS = 50_000_000
MANY_BEERS, _FEW_FACTORS = 1_000_000, 4
MOST_CELLS = 12_000_000


class ShardStats(NamedTuple):
    """What a shard holds."""

    ratings: Floats  # a column for each beer: their count, sum and sum of squares
    quarters: Ints  # the keys of BEER_QUARTER in use, sorted, after NO_KEY
    first: float  # time of the earliest rating, or NaN
    last: float
    has_hours: bool

    def pooled(self, comm: Communicator) -> Self:
        """Over all the shards, but for `quarters`."""
        first, last, has_hours = zip(*comm.all_gather(self[2:]), strict=True)
        return self._replace(
            ratings=comm.all_reduce(self.ratings),
            first=np.fmin.reduce(first),
            last=np.fmax.reduce(last),
            has_hours=any(has_hours),
        )


@dataclass(frozen=True)
class Plan:
    """What holds for a whole run."""

    seed: int
    centre: float  # the sampler works on (rating - centre) / spread
    spread: float
    size: int  # of a user's or a beer's vector
    user_terms: tuple[Term, ...]
    shared_terms: tuple[Term, ...]
    quarters: Ints  # this shard's pairs of beer and quarter, whose sums the shared terms need
    stride: int  # quarters in each
    first: float
    last: float
    choice_factors: Floats  # a row for each beer: which kinds of user choose it


def make_plan(
    stats: ShardStats,
    ranges: BeerRanges,
    cooccurrence_product: Callable[[Floats], Floats],
    traits: Traits,
    options: BayesOptions,
    seed: int,
) -> Plan:
    count = stats.ratings[0]
    factors = options.factors
    if factors is None:  # a short run has no time to learn many, and is quicker without them
        most = _FEW_FACTORS if len(count) > MANY_BEERS else _MOST_FACTORS
        factors = min(options.most_sweeps // 3, most)
    choices = 0 if "choices" in options.without else min(2 * factors, _MOST_CHOICES)
    quarters, stride = stats.quarters, 1
    while ranges.cell_count(quarters) > MOST_CELLS and stride < 32:
        stride *= 2
        quarters = sorted_union([coarsened(quarters, stride)])
    terms = [t for t in TERMS if t.name not in options.without and _has_columns(t, stats, traits)]
    costly = ["day", "hour", "month"] * (int(count.sum()) > MANY_RATINGS)
    costly += ["season"] * (stride > 1)
    if left_out := [term.name for term in terms if term.slot in costly]:
        log.info("To save memory at this size, bayes leaves out %s.", ", ".join(left_out))
    terms = [term for term in terms if term.name not in left_out]
    return Plan(
        seed,
        *_centre_and_spread(stats),
        size=QUALITY + 1 + factors,
        user_terms=tuple(term for term in terms if term.owner == "user"),
        shared_terms=tuple(term for term in terms if term.owner != "user"),
        quarters=quarters,
        stride=stride,
        first=stats.first,
        last=stats.last,
        choice_factors=_choice_factors(
            cooccurrence_product, ranges.comm, count, choices, random_stream(seed, "audience")
        ),
    )


def _centre_and_spread(stats: ShardStats) -> tuple[float, float]:
    """The spread counts one more, ordinary, rating. So it is never zero."""
    count, total, squares = stats.ratings.sum(axis=1).tolist()
    centre = total / count
    squares = max(squares - count * centre**2, 0) + (centre**2 + 1) / 20
    return centre, math.sqrt(squares / count)


def _has_columns(term: Term, stats: ShardStats, traits: Traits) -> bool:
    has = {
        "style": traits.style.max() != UNKNOWN,
        "brewery": traits.brewery.max() != UNKNOWN,
        "hour": stats.has_hours,
    }
    timeless = term.timed and np.isnan(stats.last)
    return has.get(term.owner, True) and has.get(term.slot, True) and not timeless


def _choice_factors(
    product: Callable[[Floats], Floats],
    comm: Communicator,
    count: Floats,
    size: int,
    random: Generator,
) -> Floats:
    """Leading singular vectors of who rated what, with zero mean and unit spread over ratings."""
    size = min(size, int(np.count_nonzero(count)) // 4)
    basis = random.standard_normal((len(count), size), np.float32)
    if not size:
        return basis
    share = (count / count.sum()).astype(np.float32)
    damping = ((count + 5) ** -0.8).astype(np.float32)[:, None]
    for _ in range(_SUBSPACE_ITERATIONS):
        basis = comm.all_reduce(product(basis)) * damping
        basis -= share @ basis
        spread, axes = comm.broadcast(np.linalg.eigh((basis.T * share) @ basis))
        whitening = axes / np.sqrt(np.maximum(spread, 1e-5 * spread[-1]) + 1e-6)
        basis = basis @ np.ascontiguousarray(whitening[:, ::-1])
    return basis * (count > 0)[:, None]
