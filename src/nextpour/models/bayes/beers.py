"""The beers' half of a sweep: their vectors, noise and priors, and the shared time terms."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.models.bayes import kernels
from nextpour.models.bayes.effects import SharedEffects, Variance, random_stream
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
    def __init__(
        self, traits: Traits, count: Floats, quality: Floats, age: Floats, plan: Plan
    ) -> None:
        self.count, self.share = count, (count / count.sum()).astype(np.float32)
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
        pieces = spans(len(traits), _SPAN)
        self.pieces = [(span, random_stream(plan.seed, "beers", span)) for span in pieces]
        self.vectors = self._start(quality, plan)
        self.expected = self.vectors.copy()  # the posterior mean round which `vectors` was drawn
        self.noise_precision = np.ones(len(traits), np.float32)
        self.noise = np.ones(len(traits), np.float32)  # one over its posterior mean
        self.variance = np.zeros(len(traits), np.float32)  # that its error adds to a rating's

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
        above: Floats = quality - self.share @ quality
        return above

    def moments(self) -> Floats:
        products: Floats = (self.vectors.T * self.share) @ self.vectors
        return products

    def draw(self, sums: Floats, user_moments: Floats, sweep: int) -> None:
        """Draw everything about the beers from the shards' `beer_sums`."""
        self._draw_priors(sums, sweep)
        precision = np.array([1 / entry.own.value for entry in self.entries], np.float32)
        given = sums, precision, user_moments[GIVEN:, GIVEN:]
        in_parallel(lambda piece: self._draw_vectors(*given, *piece), self.pieces)

    def _draw_priors(self, sums: Floats, sweep: int) -> None:
        """One entry after another, on one core. So in a large catalogue, factors take turns."""
        size = len(self.entries)
        groups = min(1 + len(self.count) // _BEERS_A_GROUP, _MOST_GROUPS)
        changes: dict[int, Floats] = {}
        for k, entry in enumerate(self.entries):
            if k and sweep >= _FULL_SWEEPS and (k + sweep) % groups:
                continue
            gradient = sums[pair(size, k)] - sum(sums[pair(k, j)] * changes[j] for j in changes)
            weight, current = sums[pair(k, k)], self.vectors[:, GIVEN + k].copy()
            changes[k] = entry.draw(current + gradient / np.maximum(weight, 1e-6), weight) - current

    def _draw_vectors(
        self, sums: Floats, precision: Floats, user_moments: Floats, span: Span, random: Generator
    ) -> None:
        beers = slice(*span)
        sums, current = np.ascontiguousarray(sums[:, beers]), self.vectors[beers, GIVEN:]
        shape = _NOISE_SHAPE + self.count[beers] / 2
        rate = _NOISE_SHAPE + sums[-1] / self.noise_precision[beers] / 2
        self.noise_precision[beers] = random.standard_gamma(shape) / rate
        self.noise[beers] = rate / shape
        step = np.array([entry.mean[beers] for entry in self.entries])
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


class SharedTimeTerms:
    """The time terms that all users share. They are drawn from sums by beer and quarter."""

    def __init__(self, plan: Plan, traits: Traits) -> None:
        self.quarters, self.traits = plan.quarters, replace(traits, flavour=None)
        self.beer = (plan.quarters >> SLOT_BITS).astype(np.int32)
        cells = self._cells()
        self.first_rated = np.full(len(traits), np.nan)  # when each beer was first rated
        np.fmin.at(self.first_rated, cells.beer, cells.time)
        first, last = np.fmin.reduce(cells.time), np.fmax.reduce(cells.time)
        self.age = np.nan_to_num((last - self.first_rated) / (last - first + 1))  # from 0 to 1

        def effects_of(term: Term) -> SharedEffects:
            return SharedEffects(
                self._keys(term, cells), random_stream(plan.seed, term.name), term.guess, term
            )

        terms = plan.shared_terms
        self.effects = dict(zip(terms, in_parallel(effects_of, terms), strict=True))
        self.total = np.zeros(len(cells), np.float32)
        self.contrast: Floats = np.zeros(
            len(cells), np.float32
        )  # the part of `total` from CONTRAST
        self.kept = 0.0  # the shares that the posterior means hold so far

    def _cells(self) -> Query:
        time = middle_of_quarter(self.quarters % 2**SLOT_BITS)
        time[self.quarters == NO_KEY] = np.nan
        return Query(self.beer, self.beer, time, self.traits.take(self.beer))

    def _keys(self, term: Term, cells: Query) -> Ints:
        if term.slot == "age":
            return term.keys(replace(cells, time=cells.time - self.first_rated[cells.beer]))
        return term.keys(cells)

    def is_due(self, sweeps_left: int) -> bool:
        """It is drawn on one core, so with many cells it skips every other sweep."""
        return bool(self.effects) and (len(self.total) < _MANY_CELLS or sweeps_left % 2 == 1)

    def draw(self, sums: Floats, quality: Floats, share: float) -> Floats:
        """Draw each term from the shards' `quarter_sums`, and return the change in `total`."""
        weight = np.ascontiguousarray(sums[:, 0])
        change: Floats = sums[:, 1] / np.maximum(weight, 1e-6)
        residual = change.copy()
        for term, effects in self.effects.items():
            if term == CONTRAST:
                self._draw_contrast(effects, quality, residual, weight, share)
            else:
                effects.step(residual, weight, share)
        self.kept += share
        change -= residual
        self.total += change
        return change

    def _draw_contrast(
        self,
        effects: SharedEffects,
        quality: Floats,
        residual: Floats,
        weight: Floats,
        share: float,
    ) -> None:
        """This term multiplies each beer's distance from the usual quality."""
        quality = np.where(np.abs(quality) < 1e-3, 1e-3, quality).take(self.beer)
        weight = weight * quality**2
        residual += self.contrast
        effects.step(residual / quality - effects.value.take(effects.cell), weight, share)
        # Its level would trade off against the qualities themselves, so it is held at zero.
        level = weight @ effects.value.take(effects.cell) / (weight.sum() + 1)
        effects.value[1:] -= level
        effects.mean[1:] -= share * level
        self.contrast = quality * effects.value.take(effects.cell)
        residual -= self.contrast

    def results(self) -> dict[str, Array]:
        found, cells = {"debut": self.first_rated}, self._cells()
        for term, effects in self.effects.items():
            found[f"{term.name}.keys"] = effects.distinct(self._keys(term, cells))[1:]
            found[f"{term.name}.values"] = effects.mean[1:] / self.kept
        return found
