"""How many have had each beer, in all and lately, and what to expect of one that is new."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import balanced_spans
from nextpour.models.data import Interactions, Traits
from nextpour.storage import Stored

HALF_LIVES = (30, 180, 720)  # days
ERAS = 32  # stretches of time, each with as many rows
_FEW, _ESTABLISHED = 5, 20  # people, between whom a beer's own count takes over
_NEW_FOR = 90  # days, as a half-life
_CHUNK = 1_000_000  # rows, so that a cluster's model can stay on disk


@dataclass(frozen=True)
class Counts:
    """What the rows say of each beer."""

    people: Ints
    vouched: Ints  # two rows: those of the people, and of the raters, who are no VISITOR
    merit: Floats  # how far they rate it above their own means, in standard deviations, shrunk
    spread: float  # that standard deviation
    lately: Floats  # a row for each half-life: the people, who fade with time
    age: Floats  # days from when it was first had until `last`; 0 if that is not known
    eras: Floats  # a row for each beer of the head: the people in each era
    era_ends: Floats
    last: float  # the day of the latest row, or NaN

    @classmethod
    def of(cls, had: Interactions, beers: int, head: Ints) -> Self:
        (people, raters), leads = np.zeros((2, beers), np.int64), np.zeros(beers)
        vouched = np.zeros((2, beers), np.int64)
        lately, age = np.zeros((len(HALF_LIVES), beers)), np.zeros(beers, np.float32)
        slot, eras = np.full(beers, len(head)), np.zeros((len(head) + 1) * ERAS, np.float32)
        slot[head], squares = np.arange(len(head)), 0.0
        last, ends = np.nan, np.zeros(ERAS - 1)
        if had.time is not None:
            last, some = float(np.fmax.reduce(had.time)), had.time[:: len(had) // 20_000 + 1]
            ends = np.quantile(np.fmax(some, 0), np.arange(1, ERAS) / ERAS)
        for span in balanced_spans(had.start, len(had) // _CHUNK + 1):
            part = had.of_users(np.arange(*span)) if len(had) > _CHUNK else had
            beer, rated = part.beer.astype(np.intp), ~np.isnan(part.lead)
            people += np.bincount(beer, minlength=beers)
            raters += np.bincount(beer[rated], minlength=beers)
            if part.vouched is not None:
                counted = part.vouched.repeat(np.diff(part.start))
                vouched += [np.bincount(beer[counted & r], minlength=beers) for r in (True, rated)]
            leads += np.bincount(beer[rated], part.lead[rated], beers)
            squares += float(np.square(part.lead[rated]).sum())
            if part.time is not None:  # a row with no time is taken for an old one
                days = np.fmin(last - part.time, 20_000).astype(np.float32)
                np.maximum.at(age, beer, days)
                for row, half_life in zip(lately, HALF_LIVES, strict=True):
                    row += np.bincount(beer, np.exp2(np.maximum(days / -half_life, -60)), beers)
                cells = slot[beer] * ERAS + ends.searchsorted(np.fmax(part.time, 0))
                eras += np.bincount(cells, minlength=len(eras))
        spread = float(squares / max(raters.sum(), 1)) ** 0.5 or 1.0
        merit, eras = leads / (raters + 5) / spread, eras.reshape(-1, ERAS)[:-1]
        vouched = np.array([people, raters]) if had.vouched is None else vouched
        return cls(people, vouched, merit, spread, lately, age, eras, ends, last)

    def arrays(self) -> dict[str, Array]:
        return {field.name: np.atleast_1d(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def restore(cls, stored: Stored, beers: int, head: int) -> Self:
        stored.require((spread := stored.number("spread")) > 0, "spread")
        return cls(
            people=stored.indices("people", beers, below=2**31),
            vouched=stored.indices("vouched", 2, beers, below=2**31),
            merit=stored.floats("merit", beers),
            spread=spread,
            lately=stored.floats("lately", len(HALF_LIVES), beers, least=0),
            age=stored.floats("age", beers, least=0),
            eras=stored.floats("eras", head, ERAS, least=0),
            era_ends=stored.floats("era_ends", ERAS - 1),
            last=float(stored.floats("last", 1, gaps=True)[0]),
        )

    def hiding(self, least: int, head: Ints) -> Self:
        """As if nobody had had, or rated, the beers that fewer than `least` have.

        They share their usual age, or else each old and rare beer would be offered as a new one.
        """
        shown, rated = self.vouched >= least
        ages = self.age[~shown]
        usual = np.median(ages) // _NEW_FOR * _NEW_FOR if np.count_nonzero(ages) > least else 0
        return replace(
            self,
            people=self.people * shown,
            merit=self.merit * rated,
            lately=self.lately * shown,
            age=np.where(shown, self.age, np.float32(usual)),
            eras=self.eras * shown[head, None],
        )


class Popularity:
    """A new beer is credited with the people that its brewery's and style's beers usually have.

    The credit runs out as the beer ages, and as its own count grows.
    """

    def __init__(self, counts: Counts, traits: Traits) -> None:
        self.counts, had = counts, counts.people > 0
        self._styles = int(traits.style.max()) + 1
        self._size = 1 + self._styles + int(traits.brewery.max()) + 1
        groups, logs = self.groups(traits)[:, had], np.log(counts.people[had])
        self._level, self._effects = float(logs.mean()) if had.any() else 0.0, np.zeros(self._size)
        left = logs - self._level
        for own in groups:  # a style's effect, and then a brewery's on top
            sizes = np.bincount(own, minlength=self._size)
            self._effects[1:] += (np.bincount(own, left, self._size) / (sizes + 2))[1:]
            left = left - self._effects[own]
        totals = np.bincount(groups.ravel(), np.tile(counts.people[had], 2), self._size)
        self.group_share = (totals / max(counts.people.sum(), 1)).astype(np.float32)
        self.group_share[0] = 0

    def groups(self, traits: Traits) -> Ints:
        """Two rows: styles and breweries in one numbering, where 0 is for none."""
        brewery = (traits.brewery + 1 + self._styles) * (traits.brewery >= 0)
        return np.array([traits.style + 1, brewery], np.int32)

    def credit(self, traits: Traits, people: Ints | int = 0, age: Floats | int = 0) -> Floats:
        usual = np.exp(self._level + self._effects[self.groups(traits)].sum(axis=0))
        newness = np.interp(people, (_FEW, _ESTABLISHED), (1, 0)) * np.exp2(-age / _NEW_FOR)
        return np.asarray(np.maximum(usual - people, 0) * newness)
