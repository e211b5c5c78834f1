"""The fitted model's arrays, checked, and the vectors of users and beers known or not."""

from functools import cached_property

import numpy as np

from nextpour.arrays import Floats
from nextpour.models.bayes.features import FLAVOURS, plain_features, strength
from nextpour.models.bayes.options import BayesOptions
from nextpour.models.bayes.terms import TERMS, Table, Term
from nextpour.models.contract import known
from nextpour.models.data import UNKNOWN, Dataset, Query, Traits
from nextpour.storage import Stored

_SETTLING_DAYS = 90  # this far into the future, a stranger is as likely a newcomer as not


class Posterior:
    """Everything but `centre` and `spread` is in units of `spread`, the ratings' deviation."""

    def __init__(self, stored: Stored, data: Dataset, options: BayesOptions) -> None:
        users, beers = data.user_count, data.beer_count
        self.traits = data.traits
        self.centre, self.spread = stored.floats("scale", 2).tolist()
        self.last = float(stored.floats("last", 1, gaps=True)[0])
        self.beers = stored.floats("beers", beers, None)
        rank = self.beers.shape[1]
        self.users = stored.floats("users", users, rank)
        self.with_flavour = data.traits.flavour is not None and "flavour" not in options.without
        groups = np.cumsum([data.style_count, data.brewery_count])
        features = len(self._features(data.traits.take(np.arange(0))))
        priors = stored.floats("priors", groups[-1] + features, rank)
        self.styles, self.breweries, self.slopes = np.split(priors, groups)
        self.typical_user, self.passer_by, self.newcomer = stored.floats("kinds", 3, rank)
        self.covariance = stored.floats("covariance", rank, rank)
        self.audience = stored.floats("audience", beers, None)
        self.shares = _positive(stored, "shares", beers)  # of all ratings
        self.user_noise = _positive(stored, "user_noise", users)
        self.user_doubt = _positive(stored, "user_doubt", users)
        self.beer_noise = _positive(stored, "beer_noise", beers)
        self.beer_doubt = _positive(stored, "beer_doubt", beers)
        self.typical_noise, *self._stranger_noise = _positive(stored, "kind_noise", 3).tolist()
        self._novelty = _positive(stored, "novelty", 3)  # a beer's own, its style's, its brewery's
        self.interval = stored.floats("interval", 2).tolist()  # in standard deviations
        tables = (_table(stored, term) for term in TERMS if f"{term.name}.keys" in stored)
        self.tables = {table.term.name: table for table in tables}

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
        level = self.covariance @ self.typical_beer
        level /= np.sqrt(max(level @ self.typical_beer, 1e-12))
        spread, axes = np.linalg.eigh(self.covariance - np.outer(level, level))
        rest = (axes * np.sqrt(np.maximum(spread, 0)))[:, :0:-1]
        return np.column_stack([level, rest[:, :23]]).astype(np.float32)

    def beer_rows(self, query: Query) -> tuple[Floats, Floats, Floats]:
        """Each row's beer: its vector, the variance left about it, and its factor in the noise."""
        beer = query.beer
        vectors, doubt, noise = self.beers[beer], self.beer_doubt[beer], self.beer_noise[beer]
        new = np.flatnonzero(beer == UNKNOWN)
        if len(new):
            traits = query.traits.take(new)
            vectors[new] = self._features(traits).T @ self.slopes
            vectors[new] += known(self.styles, traits.style) + known(self.breweries, traits.brewery)
            own, style, brewery = self._novelty
            doubt[new] = own + style * (traits.style < 0) + brewery * (traits.brewery < 0)
            noise[new] = 1
        return vectors, doubt, noise

    def user_rows(self, query: Query, beers: Floats) -> tuple[Floats, Floats, Floats]:
        """As `beer_rows`, for each row's user."""
        user = query.user
        vectors, doubt, noise = self.users[user], self.user_doubt[user], self.user_noise[user]
        new = np.flatnonzero(user == UNKNOWN)
        if len(new):
            ahead = np.fmax(query.time[new] - self.last, 0)
            late = ahead / (ahead + _SETTLING_DAYS)
            vectors[new] = self.passer_by + np.outer(late, self.newcomer - self.passer_by)
            noise[new] = np.interp(late, (0, 1), self._stranger_noise)
            doubt[new] = np.square(beers[new] @ self.differences).sum(axis=1)
            doubt[new] *= noise[new] / self.typical_noise
        return vectors, doubt, noise

    def _features(self, traits: Traits) -> Floats:
        plain = plain_features(traits)
        if not self.with_flavour or self.traits.flavour is None:
            return plain
        flavour = traits.flavour
        if flavour is None:
            flavour = np.zeros((len(traits), self.traits.flavour.shape[1]), np.float32)
        return np.vstack([plain, flavour[:, :FLAVOURS].T * 4])


def _positive(stored: Stored, name: str, length: int) -> Floats:
    values = stored.floats(name, length)
    stored.require(values.min() >= 0, name)
    return values


def _table(stored: Stored, term: Term) -> Table:
    section = stored.section(term.name)
    keys = section.indices("keys", None, below=2**63)
    section.require((keys[1:] > keys[:-1]).all(), "keys")
    variance = float(_positive(section, "variance", 1)[0])
    return Table(term, keys, section.floats("values", len(keys)), variance)
