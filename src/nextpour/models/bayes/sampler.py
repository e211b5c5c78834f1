"""A run of the Gibbs sampler. On a cluster, every worker runs it on a shard, in step."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Array, Floats
from nextpour.compute import serial_blas
from nextpour.models.bayes.average import LowRankMean
from nextpour.models.bayes.beers import Beers
from nextpour.models.bayes.collectives import BeerRanges, Communicator
from nextpour.models.bayes.features import GIVEN
from nextpour.models.bayes.plan import make_plan
from nextpour.models.bayes.posterior import CEILING
from nextpour.models.bayes.shard import Shard
from nextpour.models.bayes.terms import BayesOptions
from nextpour.models.bayes.time_terms import SharedTimeTerms
from nextpour.models.bayes.users import ERROR_EDGES, BeerDraw, Population, UserSummary
from nextpour.models.data import Dataset
from nextpour.progress import task

_TASTE_SWEEPS = 8  # between updates of the variances of each user's tastes
_SHORT_RUN = 5  # fewer sweeps leave those variances alone
_TRUNCATION_SWEEPS = 4  # so few that factors barely rotate
# A run of no set length stops once chance leaves this share of the ratings' variance in its
# predictions. On validation rows, that costs under 0.0001 stars of RMSE.
_SETTLED, _LEAST_SWEEPS = 2e-4, 60


def sample(data: Dataset, options: BayesOptions, seed: int) -> dict[str, Array]:
    """The fitted arrays, from a run on this machine."""
    with serial_blas, task("Training", options.most_sweeps) as advance:
        sampler = Sampler(data, options, seed, Communicator())
        while sampler.done < sampler.sweeps:
            sampler.sweep()
            advance(1)
        whole, parts = sampler.finish()
        return whole | parts


class Fitted(NamedTuple):
    """The arrays of `Posterior`. Their names are fixed by the model file."""

    whole: dict[str, Array]
    parts: dict[str, Array]  # to be put end to end with the other shards'


class Sampler:
    """It draws a range of the users, whose ratings are `data`, and a range of the beers."""

    def __init__(self, data: Dataset, options: BayesOptions, seed: int, comm: Communicator) -> None:
        self.sweeps, self.done = options.most_sweeps, 0
        self.least_sweeps = options.sweeps or _LEAST_SWEEPS
        self.burn_in = max(self.sweeps // 5, min(self.sweeps // 2, 5))
        traits = data.traits if options.flavour else replace(data.traits, flavour=None)
        first_user = sum(comm.all_gather(data.user_count)[: comm.rank])
        self.comm, self.shard = comm, Shard(data, comm.rank, first_user)
        stats = self.shard.stats().pooled(comm)
        ranges = BeerRanges(comm, stats.ratings[0])
        self.route = ranges.beer_route(np.diff(self.shard.beer_start))
        product = self.shard.cooccurrence_product
        self.plan = plan = make_plan(stats, ranges, product, traits, options, seed)
        count, total, squares = stats.ratings
        scatter = np.maximum(squares - total**2 / np.maximum(count, 1), 0) / plan.spread**2
        self.beer_scatter = np.array([np.maximum(count - 1, 0), scatter], np.float32)
        del stats  # its quarters may be long
        self.time_terms = SharedTimeTerms(plan, traits, ranges)
        quality = (total - count * plan.centre) / (count + 3) / plan.spread
        self.beers = Beers(traits, count, quality, self.time_terms.age, plan, ranges)
        self.shard.prepare(plan)
        self.population = Population(self.plan)
        sizes = len(self.beers.prior_rows()), len(self.population.slopes), plan.size
        self.average = LowRankMean(comm, [piece.mean for piece in self.beers.pieces], *sizes)
        self.means: dict[str, Floats | float] = defaultdict(float)

    def sweep(self) -> None:
        shard, comm = self.shard, self.comm
        share = (self.done >= self.burn_in) / (self.sweeps - self.burn_in)
        sums = comm.all_reduce(shard.draw_users(self._beer_draw(share)))
        self.population.draw(sums)
        if self.time_terms.is_due(self.sweeps - self.done):
            by_quarter = shard.quarter_sums(len(self.plan.quarters))
            shard.subtract_time_terms(self.time_terms.draw(by_quarter, self.beers.quality(), share))
        moments = sums.moments / sums.moments[0, 0]
        by_beer = self.route.reduce(shard.beer_sums())
        self.beers.draw(by_beer, moments[1:, 1:], self.done, keep=share > 0)
        self.done += 1
        if share:
            self._keep(moments, share)
        if self.average.draws == _TRUNCATION_SWEEPS or self.done == self.sweeps:
            grams = self.average.gram(), comm.all_reduce(shard.gram())
            settled = self.least_sweeps <= self.done < self.sweeps and self._settled(*grams)
            shard.truncate(self.average.truncate(*grams))
            if settled:
                self._stop()

    def _settled(self, gram: Floats, user_gram: Floats) -> bool:
        """The variance of the mean, as the latest batch of sweeps shows it, is small enough."""
        planned, kept = self.sweeps - self.burn_in, self.done - self.burn_in
        batch = self.average.draws
        user_gram = user_gram / self.comm.all_reduce(self.shard.gram_weight())
        gap = self.average.squared_gap(gram, user_gram, planned / (kept - batch), planned / batch)
        return self.comm.broadcast(gap * batch / kept < _SETTLED)

    def _stop(self) -> None:
        """End the run here. The sweeps so far take the shares of those that were to come."""
        factor = (self.sweeps - self.burn_in) / (self.done - self.burn_in)
        self.shard.rescale(factor)
        self.average.slopes *= factor
        self.average.covariances *= factor
        for name in self.means:
            self.means[name] *= factor
        self.sweeps = self.done

    def _beer_draw(self, share: float) -> BeerDraw:
        slopes = self.population.slopes.astype(np.float32)
        return BeerDraw(
            vectors=self.route.gather(self.beers.vectors),
            moments=self.beers.moments(),
            noise_precision=self.route.gather(self.beers.noise_precision),
            time_terms=self.time_terms.total,
            slopes=slopes[:, :-1],
            precision=np.linalg.inv(self.population.covariance).astype(np.float32),
            noise_slopes=slopes[:, -1],
            variances=tuple(variance.value for variance in self.population.variances),
            # Soon, or a spare factor would bend itself to a strong taste.
            taste_due=self.done % _TASTE_SWEEPS - 2 if self.sweeps >= _SHORT_RUN else -1,
            curvature_due=self.done < _TASTE_SWEEPS or self.done % _TASTE_SWEEPS == 0,
            share=share,
        )

    def _keep(self, moments: Floats, share: float) -> None:
        """Add this sweep to the posterior means."""
        beers = self.beers
        mean, products = moments[0, 1:], moments[1:, 1:]
        covariance = products - np.outer(mean, mean)
        covariances = share * np.array([covariance, self.population.covariance])
        slopes = share * self.population.slopes[:, :-1]
        self.average.add(beers.prior_rows().T, slopes, covariances)
        priors = [[e.own.value, *(g.variance.value for g in e.groups)] for e in beers.entries]
        terms = [
            *zip(self.plan.user_terms, self.population.variances, strict=True),
            *((term, effects.variance) for term, effects in self.time_terms.effects.items()),
        ]
        found = {
            "user_prior.noise_slopes": self.population.slopes[:, -1],
            "beer_noise": beers.noise,
            "beer_doubt": beers.variance,
            "novelty": products.diagonal()[GIVEN:] @ np.array(priors),
            **{f"{term.name}.variance": np.array([variance.value]) for term, variance in terms},
        }
        for name, values in found.items():
            self.means[name] += share * values

    def finish(self) -> Fitted:
        plan, priors = self.plan, self.average.priors.kept
        beers = np.hstack([priors[:, :0], *(part.kept for part in self.average.beers)])
        found = {name: np.asarray(values, np.float32) for name, values in self.means.items()}
        found |= _describe_users(self.comm.all_reduce(self.shard.finish()))
        whole, parts = self.time_terms.results()
        parts |= {name: found.pop(name) for name in ("beer_noise", "beer_doubt")}
        parts |= {"beers": np.ascontiguousarray(beers.T), "shares": self.beers.share}
        own = [f"{term.name}.{part}" for term in plan.user_terms for part in ("keys", "values")]
        own += [f"{term.name}.scales" for term in plan.user_terms if not term.timed]
        for name in "users", "user_noise", "user_doubt", *own:
            parts[name] = self.shard.part(name)
        whole |= {
            "scale": np.array([plan.centre, plan.spread]),
            "last": np.array([plan.last]),
            "priors": np.ascontiguousarray(priors.T),
            "audience": plan.choice_factors,
            "covariance": self.average.covariances[0],
            "user_prior.covariance": self.average.covariances[1],
            "user_prior.slopes": self.average.slopes,
            "first": np.array([plan.first]),
            "beer_scatter": self.beer_scatter,
            "ceiling": np.array([CEILING]),
        }
        return Fitted(whole | found, parts)


def _describe_users(summary: UserSummary) -> dict[str, Array]:
    kinds = (summary.kinds[:, :-1] / summary.kinds[:, -1:]).astype(np.float32)
    below = np.append(0, np.cumsum(summary.errors)) / summary.errors.sum()
    low, high = np.interp([0.1, 0.9], below, ERROR_EDGES)
    return {
        "kinds": kinds[:, :-1],
        "kind_noise": np.exp(kinds[:, -1]),
        "interval": np.array([min(low, -1.0), max(high, 1.0)]),
    }
