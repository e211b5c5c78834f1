"""From histories to each drinker's likeliest beers, with the named parts of their scores."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.models.choice.links import Links
from nextpour.models.choice.popularity import ERAS, Counts, Popularity
from nextpour.models.choice.tables import FLOOR, Histories, Offer, Signals
from nextpour.models.data import UNKNOWN, Interactions, Traits, owners

# Each feature's weight before any data, and the part of the score that it belongs to.
FEATURES: Mapping[str, tuple[float, str]] = {
    "log_link": (1.0, "links"),
    "link": (0.0, "links"),
    "log_link_by_activity": (0.0, "links"),
    "recent_link": (0.3, "links"),
    "log_share": (0.0, "popularity"),
    "share": (0.0, "popularity"),
    "log_share_by_activity": (0.0, "popularity"),
    "credit": (2.2, "popularity"),  # optimism, or a new beer would never be tried
    "outside_head": (0.0, "popularity"),
    "trend_month": (0.1, "trend"),
    "trend_half_year": (0.6, "trend"),
    "trend_two_years": (0.0, "trend"),
    "trend_by_absence": (0.0, "trend"),
    "era": (0.0, "era"),
    "merit": (0.0, "merit"),
    "merit_by_habit": (0.0, "merit"),
    "fame_by_habit": (0.0, "popularity"),
    "strength": (0.0, "strength"),
    "strength_by_habit": (0.5, "strength"),
    "style_lift": (0.3, "style"),
    "style_lift_by_activity": (0.0, "style"),
    "no_style": (0.0, "popularity"),
    "brewery_lift": (0.4, "brewery"),
    "brewery_lift_by_activity": (0.0, "brewery"),
    "brewery_count": (0.1, "brewery"),
    "like": (1.0, "like"),
}
_TRENDS = ("trend_month", "trend_half_year", "trend_two_years")
TIMED_FEATURES = (*_TRENDS, "recent_link", "trend_by_absence")  # of use for the near future alone
_DISLIKED_WEIGHT = 0.6  # of a beer that the drinker rated below their mean
_USUAL_ABV = 6.5
_POOL = 2048  # beers outside the head that are considered without a link to them
_FEW = 8  # drinkers
_LATEST = 12  # of a drinker's beers, which count as recent


class Had(NamedTuple):
    """What some drinkers have had. A beer outside the catalogue is UNKNOWN, with its traits."""

    rows: Interactions
    traits: Traits | None = None  # of each row, or else the catalogue's
    again: Floats | None = None  # the pull of having each once more


class Market:
    """The catalogue as the model of choice sees it, by rank. `least` hides what few have had."""

    def __init__(
        self, links: Links, had: Interactions | Counts, traits: Traits, least: int = 0
    ) -> None:
        counts = had if isinstance(had, Counts) else Counts.of(had, len(traits), links.head)
        counts = counts.hiding(least, links.head)
        order, self.era_ends, self.merit = links.order, counts.era_ends, counts.merit[links.order]
        usual = counts.eras.sum(axis=1, keepdims=True) * _shares(counts.eras.sum(axis=0))
        self.eras = (counts.eras + 1) / (usual + 1)
        self.links, self.popularity, self.last = links, Popularity(counts, traits), counts.last
        self.graph = links.shared if least else links.graph
        # Each ends in UNKNOWN, and so maps that to itself.
        self.order, self.rank = (np.append(one, np.int32(UNKNOWN)) for one in (order, links.rank))
        self.people, self.lately = counts.people[order], counts.lately[:, order]
        self.credit = self.popularity.credit(traits, counts.people, counts.age)[order]
        self.spread, self.strength = counts.spread, _strength(traits)[order]
        self.groups = np.ascontiguousarray(self.popularity.groups(traits)[:, order])

    def with_others(self, traits: Traits) -> "Market":
        """With beers from outside the catalogue, whose positions follow its own."""
        count, own = len(traits), len(self.people)
        added, wider = np.arange(own, own + count, dtype=np.int32), copy(self)
        vars(wider).pop("columns", None)
        wider.order, wider.rank = (np.insert(one, own, added) for one in (self.order, self.rank))
        wider.merit = np.pad(self.merit, (0, count))
        wider.strength = np.append(self.strength, _strength(traits))
        wider.people = np.pad(self.people, (0, count))
        wider.lately = np.pad(self.lately, ((0, 0), (0, count)))
        wider.credit = np.append(self.credit, self.popularity.credit(traits))
        wider.groups = np.hstack([self.groups, self.popularity.groups(traits)])
        return wider

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """The features that are the same for every drinker, and `unlinked` for the kernel."""
        people = self.people + self.credit + 0.5
        share = people / people.max()
        outside = (np.arange(len(people)) >= len(self.graph.dense)) | (self.people == 0)
        usual = (self.lately.sum(axis=1, keepdims=True) + 1) / (self.people.sum() + 1)
        trends = np.log((self.lately + self.credit * usual + 0.5) / (people * usual + 0.5))
        columns = {
            "share": share,
            "merit": self.merit,
            "strength": self.strength,
            "fame": np.log(share.clip(0.01)) + 1.5,
            "log_share": np.log(share),
            "credit": self.credit / people,
            "outside_head": outside * (1 - self.credit / people),
            "no_style": self.groups[0] == 0,
            **dict(zip(_TRENDS, trends, strict=True)),
            "unlinked": share * np.where(outside, 1, self.credit / people),
        }
        return {name: column.astype(np.float32) for name, column in columns.items()}

    def _histories(self, had: Had, closed: Interactions, timed: bool) -> Histories:
        rows, rank = had.rows, self.rank[had.rows.beer]
        weight = np.where(rows.lead < -1e-5, np.float32(_DISLIKED_WEIGHT), np.float32(1))
        if rows.amount is not None:  # a second glass says more than the twentieth
            weight *= 1 + np.log(rows.amount.clip(1, 20)) / 3
        traits, none = had.traits, np.zeros(len(rows), np.float32)
        groups = self.groups.take(rank, 1) if traits is None else self.popularity.groups(traits)
        recency = _recency(rows.start, rows.time) if timed and rows.time is not None else none
        again = none if had.again is None else had.again.astype(np.float32)
        eras = np.zeros((len(rows.start) - 1, 0), np.float32)
        if rows.time is not None and not np.isnan(self.last):
            dated = ~np.isnan(rows.time)
            cells = (owners(rows.start) * ERAS + self.era_ends.searchsorted(rows.time))[dated]
            eras = _shares(np.bincount(cells, minlength=len(eras) * ERAS).reshape(-1, ERAS) + 0.02)
        known = closed.where(closed.beer != UNKNOWN) if (closed.beer < 0).any() else closed
        shut = rank if known is rows else self.rank[known.beer]
        return Histories(rows.start, rank, weight, recency, again, groups, eras, known.start, shut)

    def offer(self, allowed: Flags, freshness: float) -> Offer:
        columns, head = self.columns, len(self.graph.dense)
        boost = np.exp(
            0.7 * (freshness * columns["trend_half_year"] + columns["merit"].clip(max=0.5))
        )
        boost *= allowed.take(self.order[:-1])
        promise = (boost * columns["share"])[head:]
        pool = np.flatnonzero(promise > 0)
        if len(pool) > _POOL:
            pool = np.sort(pool[np.argpartition(-promise[pool], _POOL)[:_POOL]])
        return Offer(
            columns["share"], columns["unlinked"], boost, (head + pool).astype(np.int32),
            self.groups, self.popularity.group_share, self.eras,
        )  # fmt: skip

    def shortlist(
        self, had: Had, closed: Interactions, offer: Offer, size: int, timed: bool
    ) -> "Shortlist":
        """Each drinker's `size` likeliest beers, in no exact order."""
        if size > _POOL // 4:
            head = len(self.graph.dense)
            pool = head + np.flatnonzero(offer.boost[head:])
            offer = offer._replace(pool=pool.astype(np.int32))
        histories = self._histories(had, closed, timed)
        shape = len(histories.start) - 1, max(min(size, int(np.count_nonzero(offer.boost))), 1)
        link, recent, era = np.ones((3, *shape), np.float32)
        counts = np.zeros((2, *shape), np.float32)
        found = Signals(np.empty(shape, np.int32), link, recent, era, counts)
        _steps(shape[0]).shortlist(self.graph, offer, histories, found)
        return Shortlist(self, had.rows, histories, found)


def _steps(drinkers: int) -> ModuleType:
    """Only many drinkers are worth the wait for Numba."""
    return import_module(f"{__package__}.{'kernels' if drinkers > _FEW else 'shortlist'}")


def _strength(traits: Traits) -> Floats:
    return np.asarray(np.nan_to_num(2 * np.log(traits.abv.clip(2, 15) / _USUAL_ABV)))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True).clip(1e-9), np.float32)


def _recency(start: Ints, time: Floats) -> Floats:
    """1 for a drinker's latest beer, falling to 0 beyond their latest few. Ties count alike."""
    user = owners(start)
    keys = user * 2.0**17 + np.fmax(time, 0)
    order, later = np.argsort(keys), np.empty(len(time), np.float32)
    ordered = keys[order]
    later[order] = start[user + 1] - ordered.searchsorted(ordered, "right")
    return np.asarray((later < _LATEST) * np.isfinite(time) / (1 + later / 5), np.float32)


@dataclass(frozen=True)
class Shortlist:
    """A row for each drinker, and a column for each of their candidates."""

    market: Market
    had: Interactions
    histories: Histories
    signals: Signals

    @cached_property
    def beer(self) -> Ints:
        """Positions in the catalogue, or UNKNOWN where there are too few."""
        return self.market.order[self.signals.beer]

    @property
    def sizes(self) -> Floats:
        """How many beers each drinker has had, as a column."""
        return np.diff(self.histories.start).astype(np.float32)[:, None]

    @property
    def spreads(self) -> Floats:
        """How widely each drinker's ratings vary, where 1 is usual, as a column."""
        excess = self.had.means((self.had.lead / self.market.spread) ** 2 - 1, 5)
        return np.sqrt(1 + excess)[:, None]

    def take(self, columns: Ints) -> "Shortlist":
        """With these candidates of each drinker."""
        flat = columns + np.arange(len(columns))[:, None] * self.signals.beer.shape[1]
        taken = (table.reshape(*table.shape[:-2], -1).take(flat, -1) for table in self.signals)
        return replace(self, signals=Signals._make(taken))

    def features(self, timed: bool) -> dict[str, Floats]:
        market, found, sizes = self.market, self.signals, self.sizes
        rank, activity = found.beer.astype(np.intp), np.log1p(sizes) - 3
        names = market.columns.keys() & FEATURES.keys() - set(() if timed else TIMED_FEATURES)
        own = {name: market.columns[name].take(rank) for name in sorted(names)}
        expected = sizes * market.popularity.group_share.take(market.groups.take(rank, axis=1))
        own["style_lift"], own["brewery_lift"] = np.log((found.counts + 1) / (expected + 1))
        own["log_link"] = np.log(found.link + np.float32(FLOOR) * own["share"])
        own |= {"link": found.link.clip(max=1), "brewery_count": np.log(found.counts[1] + 1)}
        for name in ("log_link", "log_share", "style_lift", "brewery_lift"):
            own[f"{name}_by_activity"] = own[name] * activity
        for name in ("merit", "fame", "strength"):  # like draws to like
            column, had = market.columns[name], self.histories.beer
            habit = self.had.means(np.where(had == UNKNOWN, np.float32(np.nan), column[had]), 3)
            own[f"{name}_by_habit"] = column.take(rank) * habit[:, None]
        if self.histories.eras.size:
            own["era"] = np.log(found.era)
        if timed:
            away = np.fmax(market.last - self.had.latest(), 0).astype(np.float32)
            own["trend_by_absence"] = own["trend_half_year"] * (np.log(away + 30) - 5)[:, None]
            own["recent_link"] = found.recent
        return own

    def parts(self, weights: Mapping[str, float]) -> dict[str, Floats]:
        """They add up to the log of each beer's chance of being tried, but for a constant."""
        parts: dict[str, Floats] = {}
        for name, values in self.features(any(weights[name] for name in TIMED_FEATURES)).items():
            part = FEATURES[name][1]
            parts[part] = parts.get(part, 0) + weights[name] * values
        return parts

    def cited(self, citable: Flags | bool, most: int) -> Ints:
        """For each candidate, the drinker's `citable` beers that most lead to it, or UNKNOWN."""
        histories = self.histories._replace(weight=self.histories.weight * citable)
        cited = np.empty((*self.beer.shape, most), np.int32)
        if cited.size:
            links, steps = self.market.links, _steps(len(cited))
            steps.strongest_links(links.graph, links.common, histories, self.signals.beer, cited)
        return self.market.order[cited]
