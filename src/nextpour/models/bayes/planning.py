"""What a run will fit, given the options, the columns that the ratings have, and their size."""

import math

import numpy as np

from nextpour.arrays import Ints
from nextpour.models.bayes.audience import find_audience
from nextpour.models.bayes.effects import stream
from nextpour.models.bayes.messages import QUALITY, Census, Plan, merged
from nextpour.models.bayes.options import BayesOptions
from nextpour.models.bayes.shard import Crew
from nextpour.models.bayes.terms import TERMS, Term, coarsened
from nextpour.models.data import UNKNOWN, Traits
from nextpour.progress import log

_MOST_FACTORS, _MOST_CHOICES = 13, 24
# Past these sizes, what takes most memory and adds least is left out.
MANY_RATINGS = 50_000_000
MANY_BEERS, _FEW_FACTORS = 1_000_000, 4
MOST_CELLS = 12_000_000


def make_plan(crew: Crew, census: Census, traits: Traits, options: BayesOptions, seed: int) -> Plan:
    count = census.ratings[:, 0]
    factors = options.factors
    if factors is None:  # a short run has no time to learn many, and is quicker without them
        most = _FEW_FACTORS if len(count) > MANY_BEERS else _MOST_FACTORS
        factors = min(options.sweeps // 3, most)
    choices = 0 if "choices" in options.without else min(2 * factors, _MOST_CHOICES)
    quarters, stride = _timeline(census.quarters)
    centre, spread = _centre_and_spread(census)
    terms = [t for t in TERMS if t.name not in options.without and _has_columns(t, census, traits)]
    costly = ("day", "hour", "month") * (int(count.sum()) > MANY_RATINGS) + ("season",) * (
        stride > 1
    )
    if left_out := [term.name for term in terms if term.slot in costly]:
        log.info("To save memory at this size, bayes leaves out %s.", ", ".join(left_out))
    terms = [term for term in terms if term.name not in left_out]
    return Plan(
        seed=seed,
        centre=centre,
        spread=spread,
        size=QUALITY + 1 + factors,
        user_terms=tuple(term for term in terms if term.owner == "user"),
        shared_terms=tuple(term for term in terms if term.owner != "user"),
        quarters=quarters,
        stride=stride,
        first=census.first,
        last=census.last,
        audience=find_audience(crew, count, choices, stream(seed, "audience")),
    )


def _centre_and_spread(census: Census) -> tuple[float, float]:
    """The spread counts one more, ordinary, rating. So it is never zero."""
    count, total = census.ratings.sum(axis=0).tolist()
    centre = total / count
    squares = max(census.squares - count * centre**2, 0) + (centre**2 + 1) / 20
    return centre, math.sqrt(squares / count)


def _timeline(quarters: Ints) -> tuple[Ints, int]:
    """Its cells, and how many quarters each spans."""
    stride = 1
    while len(quarters) > MOST_CELLS and stride < 32:
        stride *= 2
        quarters = merged([coarsened(quarters, stride)])
    return quarters, stride


def _has_columns(term: Term, census: Census, traits: Traits) -> bool:
    has = {
        "style": traits.style.max() != UNKNOWN,
        "brewery": traits.brewery.max() != UNKNOWN,
        "hour": census.has_hours,
    }
    timeless = term.timed and np.isnan(census.last)
    return has.get(term.owner, True) and has.get(term.slot, True) and not timeless
