"""What passes between the beer side and the shards of users."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.models.bayes.terms import Term

Sums = TypeVar("Sums", bound=Any)
# A beer's vector is (1, strength, quality, factors), and a user's is what multiplies those:
# (level, liking for strength, regard for quality, factors).
GIVEN = 2  # leading entries of a beer's vector that are not drawn
QUALITY = 2


def add_up(parts: Sequence[Sums]) -> Sums:
    """Add arrays, or named tuples of them, in order, so that the rounding is always the same."""
    first: Any = parts[0]
    if isinstance(first, tuple):
        columns = zip(*parts, strict=True)
        return cast(Sums, type(first)(*map(add_up, columns)))
    return reduce(add, parts)


def merged(keys: Sequence[Ints]) -> Ints:
    """The distinct keys, sorted."""
    ordered = np.sort(np.concatenate(keys))
    distinct: Ints = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return distinct


class Census(NamedTuple):
    """What a shard holds."""

    ratings: Floats  # for each beer, their count and their sum
    squares: float
    quarters: Ints  # the keys of BEER_QUARTER in use, sorted, after NO_KEY
    first: float  # time of the earliest rating, or NaN
    last: float
    has_hours: bool

    @classmethod
    def combined(cls, shards: Sequence[Self]) -> Self:
        return cls(
            ratings=add_up([shard.ratings.astype(np.float64) for shard in shards]),
            squares=sum(shard.squares for shard in shards),
            quarters=merged([shard.quarters for shard in shards]),
            first=np.fmin.reduce([shard.first for shard in shards]),
            last=np.fmax.reduce([shard.last for shard in shards]),
            has_hours=any(shard.has_hours for shard in shards),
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
    quarters: Ints  # the cells of the timeline
    stride: int  # quarters in each
    first: float
    last: float
    audience: Floats  # a row for each beer: which kinds of user choose it


@dataclass(frozen=True)
class Turn:
    """The beer side's latest draw, given which the users are drawn."""

    vectors: Floats  # a row for each beer
    moments: Floats  # their mean products, over ratings
    steadiness: Floats  # each beer's factor in the precision of its ratings
    timeline: Floats  # the shared time terms together, in each cell of Plan.quarters
    slopes: Floats  # from a user's features to the prior mean of their vector
    precision: Floats  # of that prior
    noise_slopes: Floats  # from their features to the log of their expected precision
    variances: tuple[float, ...]  # of Plan.user_terms
    share: float  # of this sweep in the posterior means; zero during burn-in


class Tally(NamedTuple):
    """Sums over users, from which the beer side learns what users are like."""

    users: int
    scatter: Floats  # products of the vectors' distances from their prior means
    gradient: Floats  # for `slopes`, and in the last column for `noise_slopes`
    curvature: Floats  # for the level, for the rest of the vector, and for the noise
    clues: Floats  # a row for each of Plan.user_terms
    moments: Floats  # products of (1, vector), over ratings


class Portrait(NamedTuple):
    """Sums over users at the end of a run."""

    kinds: Floats  # weighted sums of (vector, log noise, 1): everyone, passers-by and newcomers
    errors: Ints  # how many standardised residuals fall between neighbouring ERROR_EDGES
