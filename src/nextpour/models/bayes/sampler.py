"""A run of the Gibbs sampler. It holds the beer side, and reaches the users through a crew."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from nextpour.arrays import Array, Floats
from nextpour.models.bayes.audience import find_audience
from nextpour.models.bayes.average import Average
from nextpour.models.bayes.beers import Beers
from nextpour.models.bayes.knobs import K
from nextpour.models.bayes.messages import GIVEN, QUALITY, Plan, Portrait, Tally, Turn, add_up
from nextpour.models.bayes.options import BayesOptions
from nextpour.models.bayes.population import Population
from nextpour.models.bayes.shard import Alone, Crew, Shard, merged
from nextpour.models.bayes.terms import SHARED_TERMS, USER_TERMS, Term
from nextpour.models.bayes.timeline import Timeline
from nextpour.models.bayes.users import ERROR_EDGES
from nextpour.models.data import Dataset, Traits
from nextpour.progress import task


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
        self.burn_in = max(int(options.sweeps * K["burn"]), min(options.sweeps // 2, 5))
        self.random = np.random.default_rng([seed, 0])
        if "flavour" in options.without:
            traits = replace(traits, flavour=None)
        shards = crew.each(Shard.census)
        count, total = add_up([shard.ratings.astype(np.float64) for shard in shards]).T
        centre = total.sum() / count.sum()
        variance = sum(shard.squares for shard in shards) / count.sum() - centre**2
        spread = np.sqrt(max(variance, 0) + (centre**2 + 1) / 50 / count.sum())
        quarters = merged([shard.quarters for shard in shards])
        absent = {
            "style": traits.style.max() < 0,
            "brewery": traits.brewery.max() < 0,
            "hour": not any(shard.has_hours for shard in shards),
        }

        def usable(term: Term) -> bool:
            lacking = absent.get(term.owner) or absent.get(term.slot)
            return not (
                lacking or term.name in options.without or (term.timed and len(quarters) == 1)
            )

        choices = 0 if "choices" in options.without else min(2 * options.rank, K["choice"])
        self.plan = Plan(
            seed=seed,
            centre=centre,
            spread=spread,
            size=QUALITY + 1 + options.rank,
            terms=tuple(filter(usable, USER_TERMS)),
            quarters=quarters,
            first=np.fmin.reduce([shard.first for shard in shards]),
            last=np.fmax.reduce([shard.last for shard in shards]),
            audience=find_audience(crew, count, choices, self.random),
        )
        crew.each(Shard.prepare, self.plan)
        quality = (total - count * centre) / (count + 3) / spread
        self.beers = Beers(traits, count, quality, self.plan.audience, self.plan.size, self.random)
        self.population = Population(self.plan)
        self.timeline = Timeline(tuple(filter(usable, SHARED_TERMS)), quarters, traits)
        self.groups = int(traits.style.max()) + 1, int(traits.brewery.max()) + 1
        self.average = Average(count, len(self.beers.prior_rows(*self.groups)), self.plan.size)
        self.means: dict[str, Floats | float] = defaultdict(float)

    def sweep(self, crew: Crew) -> None:
        share = (self.done >= self.burn_in) / (self.sweeps - self.burn_in)
        tally = add_up(crew.each(Shard.draw_users, self._turn(share)))
        self.population.draw(tally, self.random)
        change = None
        if self.timeline.terms:
            sums = add_up(crew.each(Shard.quarter_sums, len(self.plan.quarters)))
            change = self.timeline.draw(sums, self.random, share)
        self.beers.draw(add_up(crew.each(Shard.beer_sums, change)), self.random)
        self.done += 1
        if share:
            self._keep(tally, share)
        if self.average.draws == K["fold"] or self.done == self.sweeps:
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

    def _keep(self, tally: Tally, share: float) -> None:
        """Add this sweep to the posterior means."""
        beers = self.beers
        moments = tally.moments / tally.moments[0, 0]
        mean, products = moments[0, 1:], moments[1:, 1:]
        covariance = products - np.outer(mean, mean)
        self.average.add(beers.expected, beers.prior_rows(*self.groups), share * covariance)
        away = beers.vectors - beers.expected
        priors = [[v.value for v in (e.own, *e.group_variances)] for e in beers.entries]
        terms = zip(
            self.plan.terms + self.timeline.terms,
            self.population.variances + self.timeline.variances,
            strict=True,
        )
        found = {
            "beer_noise": beers.noise,
            "beer_doubt": np.einsum("ij,ij->i", away @ products, away),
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
        own = [f"{term.name}.{part}" for term in plan.terms for part in ("keys", "values")]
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
        "interval": np.array([min(low, -1), max(high, 1)]),
    }
