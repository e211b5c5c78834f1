"""The fitted model's arrays, checked, and the vectors of users and beers known or not."""

from functools import cached_property

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.models.bayes.features import (
    PLAIN_FEATURES,
    Surprise,
    flavours,
    plain_features,
    strength,
)
from nextpour.models.bayes.options import BayesOptions
from nextpour.models.bayes.terms import CONTRAST, TERMS, YEAR, Table, Term
from nextpour.models.contract import known
from nextpour.models.data import UNKNOWN, Dataset, Query, Traits
from nextpour.storage import Stored

_RETURN_DAYS = 15  # this far into the future, a stranger is as likely a newcomer as a passer-by
_MOST_STALE = 0.25  # of what sets a user apart


class Posterior:
    """Everything but `centre` and `spread` is in units of `spread`, the ratings' deviation."""

    def __init__(self, stored: Stored, data: Dataset, options: BayesOptions) -> None:
        users, beers = data.user_count, data.beer_count
        self.traits, self._start = data.traits, data.start
        self.centre, self.spread = _positive(stored, "scale", 2).tolist()
        self.last = float(stored.floats("last", 1, gaps=True)[0])
        self.interval = stored.floats("interval", 2).tolist()  # in standard deviations
        tables = (_table(stored, term) for term in TERMS if f"{term.name}.keys" in stored)
        self.tables = {table.term.name: table for table in tables}

        self.beers = stored.floats("beers", beers, None)
        rank = self.beers.shape[1]
        stored.require(rank, "beers")
        self.audience = stored.floats("audience", beers, None)
        self.shares = _positive(stored, "shares", beers)  # of all ratings
        self._debut = stored.floats("debut", beers, gaps=True)
        self._beer_noise = _positive(stored, "beer_noise", beers)
        self._beer_doubt = _positive(stored, "beer_doubt", beers)

        profiles = data.traits.flavour if options.flavour else None
        self._flavours = None if profiles is None else flavours(profiles)
        features = PLAIN_FEATURES + (0 if self._flavours is None else self._flavours.shape[1])
        groups = np.cumsum([data.traits.style.max() + 1, data.traits.brewery.max() + 1])
        priors = stored.floats("priors", groups[-1] + features, rank)
        self._styles, self._breweries, self._slopes = np.split(priors, groups)
        self._novelty = _positive(stored, "novelty", 3)  # a beer's own, its style's, its brewery's

        self.users = stored.floats("users", users, rank)
        self._user_noise = _positive(stored, "user_noise", users)
        self._user_doubt = _positive(stored, "user_doubt", users)
        self._covariance = stored.floats("covariance", rank, rank)
        self.typical_user, self._passer_by, self._newcomer = stored.floats("kinds", 3, rank)
        self.typical_noise, *self._stranger_noise = _positive(stored, "kind_noise", 3).tolist()

    @cached_property
    def typical_beer(self) -> Floats:
        return self.shares @ self.beers

    @cached_property
    def strength_axis(self) -> tuple[float, Floats]:
        """The usual strength, and how beers' vectors change with it."""
        strong = strength(self.traits.abv)
        usual = float(self.shares @ strong)
        weighted = self.shares * (strong - usual)
        return usual, weighted @ self.beers / (weighted @ strong + 1e-3)

    @cached_property
    def differences(self) -> Floats:
        """Columns along which users differ, scaled to their spread. The first is their level."""
        level = self._covariance @ self.typical_beer
        level /= np.sqrt(max(float(level @ self.typical_beer), 1e-12))
        spread, axes = np.linalg.eigh(self._covariance - np.outer(level, level))
        rest = (axes * np.sqrt(np.maximum(spread, 0)))[:, :0:-1]
        return np.column_stack([level, rest[:, :23]]).astype(np.float32)

    def beer_rows(self, query: Query) -> tuple[Floats, Floats, Floats]:
        """Each row's beer: its vector, the variance left about it, and its factor in the noise."""
        beer = query.beer
        vectors, doubt, noise = self.beers[beer], self._beer_doubt[beer], self._beer_noise[beer]
        new = np.flatnonzero(beer == UNKNOWN)
        if len(new):
            traits = query.traits.take(new)
            features = self._features(traits)
            vectors[new] = features.T @ self._slopes[: len(features)]
            vectors[new] += known(self._styles, traits.style) + known(
                self._breweries, traits.brewery
            )
            own, style, brewery = self._novelty
            doubt[new] = own + style * (traits.style < 0) + brewery * (traits.brewery < 0)
            noise[new] = 1
        return vectors, doubt, noise

    def user_vectors(self, user: Ints, time: Floats) -> Floats:
        """Each user's vector at that time.

        Whoever comes back after the last training rating was no passer-by after all, which moves
        those with few ratings. And over years, part of what was known of anyone goes stale.
        """
        vectors, new = self.users[user], user == UNKNOWN
        vectors[new] = self._passer_by
        if (time > self.last).any():
            count = np.where(new, 0, self._start[user + 1] - self._start[user])
            returned = self._ahead(time, _RETURN_DAYS) * 4 / (4 + count**2)
            vectors += np.outer(returned, self._newcomer - self._passer_by)
            vectors += (
                _MOST_STALE * self._ahead(time, 2 * YEAR)[:, None] * (self._newcomer - vectors)
            )
        return vectors

    def user_variances(self, query: Query, beers: Floats) -> tuple[Floats, Floats]:
        """The variance left about each row's user, and that of their noise."""
        doubt, noise = self._user_doubt[query.user], self._user_noise[query.user]
        new = np.flatnonzero(query.user == UNKNOWN)
        if len(new):
            returned = self._ahead(query.time[new], _RETURN_DAYS)
            noise[new] = np.interp(returned, (0, 1), self._stranger_noise)
            doubt[new] = np.square(beers[new] @ self.differences).sum(axis=1)
            doubt[new] *= noise[new] / self.typical_noise
        return doubt, noise

    def effect(self, table: Table, query: Query, beers: Floats) -> tuple[Floats, Floats | float]:
        """A term's effect on each row, and the variance left about it."""
        if table.term.memory:  # with no time given, a drift stands where it last stood
            time = np.where(np.isnan(query.time), self.last, query.time)
            if table.term.slot == "age":
                debut = np.where(query.beer == UNKNOWN, np.nan, self._debut[query.beer])
                unseen = (time + self.last) / 2  # a beer with no ratings has come out since
                time = np.maximum(time - np.where(np.isnan(debut), unseen, debut), 0)
            query = Query(query.user, query.beer, time, query.traits)
        effect, doubt = table.at(query)
        if table.term == CONTRAST:
            quality = (beers - self.typical_beer) @ self.typical_user
            return effect * quality, doubt * quality**2
        return effect, doubt

    def _ahead(self, time: Floats, halfway: float) -> Floats:
        """From 0 at the last training rating towards 1 in the far future."""
        days = np.fmax(time - self.last, 0)
        share: Floats = days / (days + halfway)
        return share

    def _features(self, traits: Traits) -> Floats:
        """As many of the features as these traits have, a row each."""
        plain = plain_features(traits)
        if self._flavours is None or traits.flavour is None or not traits.flavour.any():
            return plain
        return np.vstack([plain, self._flavour_surprise.of(flavours(traits.flavour), traits)])

    @cached_property
    def _flavour_surprise(self) -> Surprise:
        assert self._flavours is not None
        return Surprise(self._flavours, self.traits)


def _positive(stored: Stored, name: str, length: int) -> Floats:
    values = stored.floats(name, length)
    stored.require(values.min() >= 0, name)
    return values


def _table(stored: Stored, term: Term) -> Table:
    section = stored.section(term.name)
    keys = section.indices("keys", None, below=2**63)
    variance = float(_positive(section, "variance", 1)[0])
    return Table(term, keys, section.floats("values", len(keys)), variance)
