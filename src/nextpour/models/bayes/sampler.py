"""A run of the Gibbs sampler. It holds the beer side, and reaches the users through a crew."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from nextpour.arrays import Array, Floats
from nextpour.models.bayes.average import Average
from nextpour.models.bayes.beers import Beers
from nextpour.models.bayes.messages import (
    GIVEN,
    Census,
    Portrait,
    Turn,
    add_up,
)
from nextpour.models.bayes.options import BayesOptions
from nextpour.models.bayes.planning import make_plan
from nextpour.models.bayes.population import Population
from nextpour.models.bayes.shard import Alone, Crew, Shard
from nextpour.models.bayes.timeline import Timeline
from nextpour.models.bayes.users import ERROR_EDGES
from nextpour.models.data import Dataset, Traits
from nextpour.progress import task

_FOLD_SWEEPS = 4  # so few that factors barely turn


def sample(data: Dataset, options: BayesOptions, seed: int) -> dict[str, Array]:
    """The fitted arrays, from a run on this machine."""
    # The pool already uses every core, and BLAS rounds differently on several threads.
    with threadpool_limits(1, "blas"), task("Training", options.sweeps) as advance:
        crew = Alone(data)
        sampler = Sampler(crew, data.traits, options, seed)
        for _ in range(options.sweeps):
            sampler.sweep(crew)
            advance(1)
        return sampler.finish(crew)


class Sampler:
    def __init__(self, crew: Crew, traits: Traits, options: BayesOptions, seed: int) -> None:
        self.sweeps, self.done = options.sweeps, 0
        self.burn_in = max(options.sweeps // 5, min(options.sweeps // 2, 5))
        traits = traits if options.flavour else replace(traits, flavour=None)
        census = Census.combined(crew.each(Shard.census))
        self.plan = plan = make_plan(crew, census, traits, options, seed)
        count, total = census.ratings.T
        del census  # its quarters may be long
        self.timeline = Timeline(plan, traits)
        quality = (total - count * plan.centre) / (count + 3) / plan.spread
        self.beers = Beers(traits, count, quality, self.timeline.seniority, plan)
        crew.each(Shard.prepare, plan)
        self.population = Population(self.plan)
        self.average = Average(count, len(self.beers.prior_rows()), self.plan.size)
        self.means: dict[str, Floats | float] = defaultdict(float)

    def sweep(self, crew: Crew) -> None:
        share = (self.done >= self.burn_in) / (self.sweeps - self.burn_in)
        tally = add_up(crew.each(Shard.draw_users, self._turn(share)))
        self.population.draw(tally)
        if self.timeline.is_due(self.sweeps - self.done):
            sums = add_up(crew.each(Shard.quarter_sums, len(self.plan.quarters)))
            crew.each(Shard.catch_up, self.timeline.draw(sums, self.beers.quality(), share))
        moments = tally.moments / tally.moments[0, 0]
        self.beers.draw(add_up(crew.each(Shard.beer_sums)), moments[1:, 1:], self.done)
        self.done += 1
        if share:
            self._keep(moments, share)
        if self.average.draws == _FOLD_SWEEPS or self.done == self.sweeps:
            crew.each(Shard.fold, self.average.fold(add_up(crew.each(Shard.overlap))))

    def _turn(self, share: float) -> Turn:
        slopes = self.population.slopes.astype(np.float32)
        return Turn(
            vectors=self.beers.vectors,
            moments=self.beers.moments(),
            steadiness=self.beers.steadiness,
            timeline=self.timeline.total,
            slopes=slopes[:, :-1],
            precision=np.linalg.inv(self.population.covariance).astype(np.float32),
            noise_slopes=slopes[:, -1],
            variances=tuple(variance.value for variance in self.population.variances),
            share=share,
        )

    def _keep(self, moments: Floats, share: float) -> None:
        """Add this sweep to the posterior means."""
        beers = self.beers
        mean, products = moments[0, 1:], moments[1:, 1:]
        covariance = products - np.outer(mean, mean)
        self.average.add(beers.expected, beers.prior_rows(), share * covariance)
        priors = [[e.own.value, *(g.variance.value for g in e.groups)] for e in beers.entries]
        terms = [
            *zip(self.plan.user_terms, self.population.variances, strict=True),
            *((term, effects.variance) for term, effects in self.timeline.effects.items()),
        ]
        found = {
            "beer_noise": beers.noise,
            "beer_doubt": beers.doubt,
            "novelty": products.diagonal()[GIVEN:] @ np.array(priors),
            **{f"{term.name}.variance": np.array([variance.value]) for term, variance in terms},
        }
        for name, values in found.items():
            self.means[name] += share * values

    def finish(self, crew: Crew) -> dict[str, Array]:
        """The arrays of `Posterior`."""
        plan, beer_count = self.plan, len(self.beers.count)
        beers, priors = np.split(self.average.kept, [beer_count])
        found = {name: np.asarray(values, np.float32) for name, values in self.means.items()}
        found |= _describe_users(add_up(crew.each(Shard.finish)))
        own = [f"{term.name}.{part}" for term in plan.user_terms for part in ("keys", "values")]
        return {
            "scale": np.array([plan.centre, plan.spread]),
            "last": np.array([plan.last]),
            "beers": beers,
            "priors": priors,
            "shares": self.beers.share,
            "audience": plan.audience,
            "covariance": self.average.covariance,
            **found,
            **self.timeline.results(),
            **{name: crew.join(name) for name in ("users", "user_noise", "user_doubt", *own)},
        }


def _describe_users(portrait: Portrait) -> dict[str, Array]:
    kinds = (portrait.kinds[:, :-1] / portrait.kinds[:, -1:]).astype(np.float32)
    below = np.append(0, np.cumsum(portrait.errors)) / portrait.errors.sum()
    low, high = np.interp([0.1, 0.9], below, ERROR_EDGES)
    return {
        "kinds": kinds[:, :-1],
        "kind_noise": np.exp(kinds[:, -1]),
        "interval": np.array([min(low, -1.0), max(high, 1.0)]),
    }
