"""The beers' half of a sweep: their vectors, noise and priors, and the shared time terms.

A shard draws what belongs to the beers that it owns. Every shard draws what all beers have in
common, from the same sums and the same random numbers, so that need not be sent.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.models.bayes import kernels
from nextpour.models.bayes.collectives import BeerRanges, Communicator, sorted_union
from nextpour.models.bayes.effects import Effects, SharedEffects, Variance, random_stream
from nextpour.models.bayes.features import GIVEN, QUALITY, Residualiser, flavours, plain_features
from nextpour.models.bayes.plan import Plan
from nextpour.models.bayes.products import pair
from nextpour.models.bayes.terms import CONTRAST, NO_KEY, SLOT_BITS, Term, middle_of_quarter
from nextpour.models.data import Query, Traits

_SPAN = 1600  # beers solved by one thread at a time
_QUALITY_GUESS, _FACTOR_GUESS = 0.1, 0.002  # of the variance of a beer's own part
_NOISE_SHAPE = 25.0  # of the gamma prior on a beer's factor in the precision
_FULL_SWEEPS = 6  # before factors take turns
_BEERS_A_GROUP, _MOST_GROUPS = 10_000, 4
_MANY_CELLS = 200_000  # of beer and quarter


class EntryPrior:
    """The prior of one entry of the beers' vectors: style + brewery + features + their own."""

    def __init__(self, traits: Traits, features: list[Floats], guess: float, random: Generator):
        self.random, self.features = random, features
        self.groups = [
            SharedEffects(keys, random, guess / 2) for keys in (traits.style, traits.brewery)
        ]
        self.slopes = [np.zeros(len(kind), np.float32) for kind in features]
        self.slope_variances = [Variance(guess / len(kind), random) for kind in features]
        self.own = Variance(guess, random)
        self.mean = np.zeros(len(traits), np.float32)

    def draw(self, seen: Floats, weight: Floats) -> Floats:
        """Draw the prior and then the entry, which the ratings put at `seen` with this weight.

        Each beer's own part is integrated out first, or unrated beers would pin the prior down.
        """
        residual, own = seen - self.mean, self.own.value
        weight = weight / (1 + weight * own)
        for effects in self.groups:
            effects.step(residual, weight)
        kinds = zip(self.features, self.slopes, self.slope_variances, strict=True)
        for kind, slopes, variance in kinds:
            noise = self.random.standard_normal(len(slopes), np.float32)
            variance.learn(
                kernels.draw_slopes(kind, variance.value, slopes, noise, residual, weight)
            )
        self.mean = seen - residual
        shrinkage = weight * own
        score = float(shrinkage @ (weight * residual**2 - 1)) / 2
        self.own.learn((score, float(shrinkage @ shrinkage) / 2))
        noise = self.random.standard_normal(len(seen), np.float32)
        noise *= np.sqrt(np.maximum(1 - shrinkage, 0) * own)
        return self.mean + shrinkage * residual + noise


class Beers:
    """Its priors, and what it is made from, cover all beers. Its other arrays cover those owned."""

    def __init__(
        self,
        traits: Traits,
        count: Floats,
        quality: Floats,
        age: Floats,
        plan: Plan,
        ranges: BeerRanges,
    ) -> None:
        self.comm, self.own = ranges.comm, ranges.own
        self.count, self.share = count[self.own], (count / count.sum()).astype(np.float32)[self.own]
        self.groups = min(1 + len(count) // _BEERS_A_GROUP, _MOST_GROUPS)  # of factors
        self.given = [plain_features(traits)]  # features that a beer outside the catalogue has too
        if traits.flavour is not None:
            notes = flavours(traits.flavour)
            self.given.append(Residualiser(notes, traits).of(notes, traits))
        popularity = np.log1p(count)
        popularity = (popularity - popularity[count > 0].mean()) * (count > 0)
        features = [*self.given, np.array([popularity, 3 * age], np.float32)]
        self.entries = [
            EntryPrior(traits, features, _QUALITY_GUESS, random_stream(plan.seed, "quality"))
        ]
        if plan.choice_factors.size:  # it says who will like a beer, but misleads about its quality
            choices = plan.choice_factors
            features = [*features, Residualiser(choices, traits).of(choices, traits)]
        for factor in range(QUALITY + 1, plan.size):
            self.entries.append(
                EntryPrior(traits, features, _FACTOR_GUESS, random_stream(plan.seed, factor))
            )
        self.pieces = [
            ((a, b), random_stream(plan.seed, "beers", (self.own.start + a, self.own.start + b)))
            for a, b in spans(len(self.count), _SPAN)
        ]
        self.vectors = self._start(quality, plan)[self.own]
        self.expected = self.vectors.copy()  # the posterior mean round which `vectors` was drawn
        self.noise_precision = np.ones(len(self.count), np.float32)
        self.noise = np.ones(len(self.count), np.float32)  # one over its posterior mean
        self.variance = np.zeros(len(self.count), np.float32)  # that its error adds to a rating's

    def _start(self, quality: Floats, plan: Plan) -> Floats:
        """Who chooses a beer is a good first guess at who likes it."""
        shape = len(quality), plan.size - QUALITY - 1
        factors = 0.03 * random_stream(plan.seed, "start").standard_normal(shape)
        factors[:, : plan.choice_factors.shape[1]] += 0.04 * plan.choice_factors[:, : shape[1]]
        columns = [self.given[0][:GIVEN].T, quality, factors]
        return np.ascontiguousarray(np.column_stack(columns), np.float32)

    def quality(self) -> Floats:
        """Each beer's, above the usual."""
        quality = self.expected[:, QUALITY]
        above: Floats = quality - self.comm.all_reduce(self.share @ quality)
        return above

    def moments(self) -> Floats:
        products: Floats = self.comm.all_reduce((self.vectors.T * self.share) @ self.vectors)
        return products

    def draw(self, sums: Floats, user_moments: Floats, sweep: int) -> None:
        """Draw everything about the beers from all the shards' `beer_sums` for them."""
        self._draw_priors(sums, sweep)
        precision = np.array([1 / entry.own.value for entry in self.entries], np.float32)
        given = sums, precision, user_moments[GIVEN:, GIVEN:]
        in_parallel(lambda piece: self._draw_vectors(*given, *piece), self.pieces)

    def _draw_priors(self, sums: Floats, sweep: int) -> None:
        """One entry after another, on one core. So in a large catalogue, factors take turns."""
        size = len(self.entries)
        changes: dict[int, Floats] = {}
        for k, entry in enumerate(self.entries):
            if k and sweep >= _FULL_SWEEPS and (k + sweep) % self.groups:
                continue
            gradient = sums[pair(size, k)] - sum(sums[pair(k, j)] * changes[j] for j in changes)
            weight, current = sums[pair(k, k)], self.vectors[:, GIVEN + k].copy()
            seen = current + gradient / np.maximum(weight, 1e-6)
            changes[k] = entry.draw(*self.comm.joined(np.array([seen, weight])))[self.own] - current

    def _draw_vectors(
        self, sums: Floats, precision: Floats, user_moments: Floats, span: Span, random: Generator
    ) -> None:
        beers = slice(*span)
        sums, current = np.ascontiguousarray(sums[:, beers]), self.vectors[beers, GIVEN:]
        shape = _NOISE_SHAPE + self.count[beers] / 2
        rate = _NOISE_SHAPE + sums[-1] / self.noise_precision[beers] / 2
        self.noise_precision[beers] = random.standard_gamma(shape) / rate
        self.noise[beers] = rate / shape
        step = np.array([entry.mean[self.own][beers] for entry in self.entries])
        step -= current.T
        step *= precision[:, None]
        noise = random.standard_normal(step.shape, np.float32)
        kernels.draw_vectors(sums, np.diag(precision), np.ones(len(shape), np.float32), step, noise)
        self.expected[beers, GIVEN:] = current + step.T
        self.variance[beers] = (user_moments @ noise * noise).sum(axis=0)
        current += (step + noise).T

    def prior_rows(self) -> Floats:
        """What each style, brewery and feature adds to the vector of a beer with no ratings."""
        features = sum(map(len, self.given))
        cells = sum(len(effects.value) - 1 for effects in self.entries[0].groups)
        rows = np.zeros((cells + features, self.vectors.shape[1]), np.float32)
        rows[-features:][:GIVEN, :GIVEN] = np.eye(GIVEN)
        for column, entry in enumerate(self.entries, GIVEN):
            groups = [effects.value[1:] for effects in entry.groups]
            rows[:, column] = np.concatenate(groups + entry.slopes[: len(self.given)])
        return rows


class TermEffects(Effects):
    """A shared time term. A beer's effects are with its owner; any others are on every shard."""

    def __init__(self, term: Term, keys: Ints, elsewhere: Ints, seed: int, comm: Communicator):
        self.comm, self.owned = comm, term.owner == "beer"
        random = random_stream(seed, term.name, comm.rank if self.owned else 0)
        super().__init__(np.append(keys, elsewhere), random, term)
        self.cell = self.cell[: len(keys)]
        self.variance = Variance(term.guess, random_stream(seed, term.name))

    def step(self, residual: Floats, weight: Floats, share: float) -> None:
        variances = np.full(len(self.value), self.variance.value, np.float32)
        sums = self.sums(residual, weight)
        if self.owned:
            score = self.draw(sums, residual, variances, share)
            self.variance.learn(self.comm.all_reduce(np.array(score)).tolist())
        else:
            self.variance.learn(self.draw(self.comm.all_reduce(sums), residual, variances, share))


class SharedTimeTerms:
    """The time terms that all users share. They are drawn from sums by beer and quarter."""

    def __init__(self, plan: Plan, traits: Traits, ranges: BeerRanges) -> None:
        self.comm, self.own, self.traits = ranges.comm, ranges.own, replace(traits, flavour=None)
        self.quarters, self.route = ranges.cell_route(plan.quarters)
        self.many_cells = self.comm.all_reduce(len(self.quarters)) >= _MANY_CELLS
        self.beer = (self.quarters >> SLOT_BITS).astype(np.int32)
        cells = self._cells()
        first_rated = np.full(len(traits), np.nan)
        np.fmin.at(first_rated, cells.beer, cells.time)
        self.first_rated = self.comm.joined(first_rated[self.own])  # when each beer was first rated
        first = np.fmin.reduce(self.first_rated)
        last = np.fmax.reduce(self.comm.all_gather(np.fmax.reduce(cells.time, initial=np.nan)))
        self.age = np.nan_to_num((last - self.first_rated) / (last - first + 1))  # from 0 to 1
        terms = plan.shared_terms
        elsewhere = {term: self._keys_elsewhere(term, cells) for term in terms}

        def effects_of(term: Term) -> TermEffects:
            return TermEffects(term, self._keys(term, cells), elsewhere[term], plan.seed, self.comm)

        self.effects = dict(zip(terms, in_parallel(effects_of, terms), strict=True))
        self.total = np.zeros(len(plan.quarters), np.float32)  # of all the terms, in each cell used
        self.contrast: Floats = np.zeros(len(cells), np.float32)  # of CONTRAST, in each cell owned
        self.kept = 0.0  # the shares that the posterior means hold so far

    def _cells(self) -> Query:
        time = middle_of_quarter(self.quarters % 2**SLOT_BITS)
        time[self.quarters == NO_KEY] = np.nan
        return Query(self.beer, self.beer, time, self.traits.take(self.beer))

    def _keys(self, term: Term, cells: Query) -> Ints:
        if term.slot == "age":
            return term.keys(replace(cells, time=cells.time - self.first_rated[cells.beer]))
        return term.keys(cells)

    def _keys_elsewhere(self, term: Term, cells: Query) -> Ints:
        """The keys that a shard must hold effects for, whether or not its own cells have them."""
        if term.owner == "beer" or self.comm.size == 1:
            return np.array([NO_KEY])
        return sorted_union(self.comm.all_gather(sorted_union([self._keys(term, cells)])))

    def is_due(self, sweeps_left: int) -> bool:
        """It is drawn on one core, so with many cells it skips every other sweep."""
        return bool(self.effects) and (not self.many_cells or sweeps_left % 2 == 1)

    def draw(self, sums: Floats, quality: Floats, share: float) -> Floats:
        """Draw each term from this shard's `quarter_sums`, and return the change in `total`."""
        weight, moment = self.route.reduce(sums.T)
        weight = np.ascontiguousarray(weight)
        change: Floats = moment / np.maximum(weight, 1e-6)
        residual = change.copy()
        for term, effects in self.effects.items():
            if term == CONTRAST:
                self._draw_contrast(effects, quality, residual, weight, share)
            else:
                effects.step(residual, weight, share)
        self.kept += share
        change = self.route.gather(change - residual)
        self.total += change
        return change

    def _draw_contrast(
        self,
        effects: TermEffects,
        quality: Floats,
        residual: Floats,
        weight: Floats,
        share: float,
    ) -> None:
        """This term multiplies each beer's distance from the usual quality."""
        quality = np.where(np.abs(quality) < 1e-3, 1e-3, quality).take(self.beer - self.own.start)
        weight = weight * quality**2
        residual += self.contrast
        effects.step(residual / quality - effects.value.take(effects.cell), weight, share)
        # Its level would trade off against the qualities themselves, so it is held at zero.
        sums = np.array([weight @ effects.value.take(effects.cell), weight.sum()])
        moment, mass = self.comm.all_reduce(sums)
        level = moment / (mass + 1)
        effects.value[1:] -= level
        effects.mean[1:] -= share * level
        self.contrast = quality * effects.value.take(effects.cell)
        residual -= self.contrast

    def results(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """The fitted arrays that are whole, and those of which this shard has a part."""
        whole: dict[str, Array] = {"debut": self.first_rated}
        parts: dict[str, Array] = {}
        cells = self._cells()
        for term, effects in self.effects.items():
            keys = effects.distinct(self._keys(term, cells))
            if not effects.owned:
                keys = sorted_union(self.comm.all_gather(keys))
            found = parts if effects.owned else whole
            found[f"{term.name}.keys"] = keys[1:]
            found[f"{term.name}.values"] = effects.mean[1:] / self.kept
        return whole, parts
