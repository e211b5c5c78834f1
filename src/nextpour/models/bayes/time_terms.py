"""The time terms that all users share. They are drawn from sums by beer and quarter: the cells."""

from dataclasses import replace

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.bayes.collectives import BeerRanges, Communicator, add_up, sorted_union
from nextpour.models.bayes.effects import Effects, Variance, by_owner, random_stream
from nextpour.models.bayes.kernels import subtract_cells
from nextpour.models.bayes.plan import Plan
from nextpour.models.bayes.terms import CONTRAST, NO_KEY, SLOT_BITS, Term, middle_of_quarter
from nextpour.models.data import Query, Traits

_MANY_CELLS = 200_000
_PIECES = 4  # each piece sums into tables of its own, so they are few


class BeerTerm:
    """Each beer has its own effects, so each piece of the cells is drawn apart."""

    def __init__(self, term: Term, keys: Ints, pieces: list[slice], seed: int, comm: Communicator):
        self.comm, self.variance = comm, Variance(term.guess, random_stream(seed, term.name))
        self.pieces = [
            (Effects(keys[cells], random_stream(seed, term.name, comm.rank, number), term), cells)
            for number, cells in enumerate(pieces)
        ]

    def step(self, residual: Floats, weight: Floats, share: float) -> None:
        def draw(piece: tuple[Effects, slice]) -> Floats:
            effects, cells = piece
            sums = effects.sums(residual[cells], weight[cells])
            return np.array(effects.draw(sums, residual[cells], self.variance.value, share))

        self.variance.learn(self.comm.all_reduce(add_up(in_parallel(draw, self.pieces))).tolist())

    def table(self, keys: Ints) -> tuple[Ints, Floats]:
        """This shard's keys and posterior means."""
        distinct = [effects.distinct(keys[cells])[1:] for effects, cells in self.pieces]
        return np.concatenate(distinct), np.concatenate([e.mean[1:] for e, _ in self.pieces])


class GroupTerm:
    """Many beers share each effect, so every shard draws them all, from the same sums."""

    def __init__(
        self, term: Term, keys: Ints, elsewhere: Ints, pieces: list[slice], seed: int,
        comm: Communicator,
    ) -> None:  # fmt: skip
        self.comm, self.pieces = comm, pieces
        random = random_stream(seed, term.name, 0)
        self.effects = Effects(np.append(keys, elsewhere), random, term, _PIECES)
        self.effects.cell = self.effects.cell[: len(keys)]
        self.variance = Variance(term.guess, random_stream(seed, term.name))

    def step(self, residual: Floats, weight: Floats, share: float) -> None:
        effects, pieces = self.effects, self.pieces
        sums = in_parallel(lambda at: effects.sums(residual[at], weight[at], at), pieces)
        change = self._redraw(self.comm.all_reduce(add_up(sums)), share)
        in_parallel(lambda at: subtract_cells(effects.cell[at], change, residual[at]), pieces)

    def _redraw(self, sums: Floats, share: float) -> Floats:
        change, score = self.effects.redraw(sums, self.variance.value, share)
        self.variance.learn(score)
        return change

    def table(self, keys: Ints) -> tuple[Ints, Floats]:
        keys = sorted_union(self.comm.all_gather(self.effects.distinct(keys)))
        return keys[1:], self.effects.mean[1:]


class Contrast(GroupTerm):
    """This term multiplies each beer's distance from the usual quality."""

    def scaled_step(
        self, residual: Floats, weight: Floats, share: float, quality: Floats, before: Floats
    ) -> None:
        """`before` is its part in each cell so far, under earlier qualities, and is updated."""
        effects = self.effects

        def sums_of(at: slice) -> Floats:
            residual[at] += before[at]
            left = residual[at] / quality[at]
            subtract_cells(effects.cell[at], effects.value, left)
            return effects.sums(left, weight[at] * quality[at] ** 2, at)

        def subtract(at: slice) -> None:
            np.multiply(quality[at], effects.value.take(effects.cell[at]), out=before[at])
            residual[at] -= before[at]

        sums = self.comm.all_reduce(add_up(in_parallel(sums_of, self.pieces)))
        self._redraw(sums, share)
        # Its level would trade off against the qualities themselves, so it is held at zero.
        level = (sums[:, 0] * effects.value).sum() / (sums[:, 0].sum() + 1)
        effects.value[1:] -= level
        effects.mean[1:] -= share * level
        in_parallel(subtract, self.pieces)


class SharedTimeTerms:
    def __init__(self, plan: Plan, traits: Traits, ranges: BeerRanges) -> None:
        self.comm, self.own, self.traits = ranges.comm, ranges.own, replace(traits, flavour=None)
        self.quarters, self.route = ranges.cell_route(plan.quarters)
        self.many_cells = self.comm.all_reduce(len(self.quarters)) >= _MANY_CELLS
        self.beer = (self.quarters >> SLOT_BITS).astype(np.int32)
        self.pieces = by_owner(self.quarters, _PIECES)
        cells = self._cells()
        first_rated = np.full(len(traits), np.nan)
        np.fmin.at(first_rated, cells.beer, cells.time)
        self.first_rated = self.comm.joined(first_rated[self.own])  # when each beer was first rated
        first = np.fmin.reduce(self.first_rated)
        last = np.fmax.reduce(self.comm.all_gather(np.fmax.reduce(cells.time, initial=np.nan)))
        self.age = np.nan_to_num((last - self.first_rated) / (last - first + 1))  # from 0 to 1
        terms = plan.shared_terms
        elsewhere = {t: self._keys_elsewhere(t, cells) for t in terms if t.owner != "beer"}

        def effects_of(term: Term) -> BeerTerm | GroupTerm:
            keys, given = self._keys(term, cells), (self.pieces, plan.seed, self.comm)
            if term.owner == "beer":
                return BeerTerm(term, keys, *given)
            return (Contrast if term == CONTRAST else GroupTerm)(
                term, keys, elsewhere[term], *given
            )

        self.effects = dict(zip(terms, in_parallel(effects_of, terms), strict=True))
        self.total = np.zeros(len(plan.quarters), np.float32)  # of all the terms, in each cell used
        self.contrast = np.zeros(len(cells), np.float32)  # of CONTRAST, in each cell owned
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
        if self.comm.size == 1:
            return np.array([NO_KEY])
        return sorted_union(self.comm.all_gather(sorted_union([self._keys(term, cells)])))

    def is_due(self, sweeps_left: int) -> bool:
        """They change slowly, so with many cells they skip every other sweep."""
        return bool(self.effects) and (not self.many_cells or sweeps_left % 2 == 1)

    def draw(self, sums: Floats, quality: Floats, share: float) -> Floats:
        """Draw each term from this shard's `quarter_sums`, and return the change in `total`."""
        sums, quality = self.route.reduce(sums.T), np.where(np.abs(quality) < 1e-3, 1e-3, quality)
        weight, seen, residual, loading = (np.empty(len(self.beer), np.float32) for _ in range(4))

        def begin(at: slice) -> None:
            weight[at] = sums[0, at]
            residual[at] = seen[at] = sums[1, at] / np.maximum(weight[at], 1e-6)
            loading[at] = quality.take(self.beer[at] - self.own.start)

        in_parallel(begin, self.pieces)
        for effects in self.effects.values():
            if isinstance(effects, Contrast):
                effects.scaled_step(residual, weight, share, loading, self.contrast)
            else:
                effects.step(residual, weight, share)
        self.kept += share
        in_parallel(lambda at: np.subtract(seen[at], residual[at], out=seen[at]), self.pieces)
        change = self.route.gather(seen)
        self.total += change
        return change

    def results(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """The fitted arrays that are whole, and those of which this shard has a part."""
        whole: dict[str, Array] = {"debut": self.first_rated}
        parts: dict[str, Array] = {}
        cells = self._cells()
        for term, effects in self.effects.items():
            keys, values = effects.table(self._keys(term, cells))
            found = parts if term.owner == "beer" else whole
            found |= {f"{term.name}.keys": keys, f"{term.name}.values": values / self.kept}
        return whole, parts
