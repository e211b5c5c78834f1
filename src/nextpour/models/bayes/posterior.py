"""The fitted model's arrays, checked, and the vectors of users and beers known or not."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.models.bayes.features import (
    PLAIN_FEATURES,
    Residualiser,
    flavours,
    plain_features,
    strength,
)
from nextpour.models.bayes.priors import PLAIN_USER_FEATURES
from nextpour.models.bayes.terms import (
    CONTRAST,
    SHARED_TERMS,
    SLOT_BITS,
    USER_TERMS,
    YEAR,
    BayesOptions,
    EffectTable,
    Term,
)
from nextpour.models.contract import known
from nextpour.models.data import UNKNOWN, Dataset, Query, Traits, owners, rows_of_users
from nextpour.storage import Stored

CEILING = 2.5  # standard deviations of a beer's ratings, above their mean
STRONG_TASTE = 4.0  # times the usual variance
_KINSHIP = 0.5  # the correlation of a strong dislike between two styles of one family
_PRIOR_RATINGS = 10  # what the model's view of that deviation is worth, beside the ratings' own
_RETURN_DAYS = 15  # this far into the future, a stranger is as likely a newcomer as a one-time user
MEMBERSHIPS = 1, 10, 60, 300, 1500  # days since a user's first rating
_MOST_STALE = 0.25  # of what sets a user apart


class BeerRows(NamedTuple):
    """What the model holds of each row's beer."""

    vectors: Floats
    variance: Floats  # that is left about it
    noise: Floats  # its factor in a rating's variance


class UserPrior(NamedTuple):
    slopes: Floats  # from a user's features to the mean of their vector
    noise_slopes: Floats  # and to the log of their noise precision
    root: Floats  # of the covariance around that mean, where `prior_precision` is 1


class Posterior:
    """Everything but `centre` and `spread` is in units of `spread`, the ratings' deviation."""

    def __init__(self, stored: Stored, data: Dataset, options: BayesOptions) -> None:
        beers, self.traits = data.beer_count, data.traits
        self.centre, self.spread = _positive(stored, "scale", 2).tolist()
        self.last = float(stored.floats("last", 1, gaps=True)[0])
        self.first = float(stored.floats("first", 1, gaps=True)[0]) if "first" in stored else np.nan
        # The mean and the ends of the interval, in standard deviations.
        self.quantiles = np.append(0, stored.floats("interval", 2))[:, None]
        self.shared_tables = _tables(stored, SHARED_TERMS)

        self.beers = stored.floats("beers", beers, None)
        rank = self.beers.shape[1]
        stored.require(rank, "beers")
        self.choice_factors = stored.floats("audience", beers, None)
        self.shares = _positive(stored, "shares", beers)  # of all ratings
        self._first_rated = stored.floats("debut", beers, gaps=True)
        self._beer_noise = _positive(stored, "beer_noise", beers)
        self._beer_variance = _positive(stored, "beer_doubt", beers)

        profiles = data.traits.flavour if options.flavour else None
        self._flavours = None if profiles is None else flavours(profiles)
        features = PLAIN_FEATURES + (0 if self._flavours is None else self._flavours.shape[1])
        groups = np.cumsum([data.traits.style.max() + 1, data.traits.brewery.max() + 1])
        priors = stored.floats("priors", groups[-1] + features, rank)
        self._styles, self._breweries, self._slopes = np.split(priors, groups)
        self._new_beer_variances = _positive(stored, "novelty", 3)  # its own, style's, brewery's

        self._families = None
        if "style_families" in stored:
            count = data.style_count
            self._families = stored.indices("style_families", count, below=count)

        covariance = stored.floats("covariance", rank, rank)
        self.typical_user, self._one_time_user, self._newcomer = stored.floats("kinds", 3, rank)
        self.typical_noise, *self._stranger_noise = _positive(stored, "kind_noise", 3).tolist()
        self._newcomers = self._newcomer_effects = None
        if "newcomers.vectors" in stored:
            self._newcomers = stored.floats("newcomers.vectors", len(MEMBERSHIPS), rank)
            self._newcomer_effects = stored.floats("newcomers.effects", beers)
        self.summaries: dict[str, Floats] = {}
        summary = partial(self._summary, stored)
        self.typical_beer = summary("typical_beer", (rank,), lambda: self.shares @ self.beers)
        self.user_axes = _user_axes(covariance, self.typical_beer)
        self.user_prior = self._user_prior(stored, covariance)
        self._read_users(stored, data.start, self.last)
        self._means = summary("beer_means", (beers,), lambda: self.beers @ self.typical_user)
        sums = (
            stored.floats("beer_scatter", 2, beers, least=0) if "beer_scatter" in stored else None
        )
        self._deviations = summary("beer_deviations", (beers,), lambda: self._scatter(sums))
        axis = summary("strength_axis", (1 + rank,), self._strength_axis)
        # The usual strength, and how beers' vectors change with it.
        self.strength_axis = float(axis[0]), axis[1:]

    def _summary(
        self, stored: Stored, name: str, shape: tuple[int], work_out: Callable[[], Floats]
    ) -> Floats:
        """What rests on every beer is stored too, so that one pick need not read them all."""
        self.summaries[name] = stored.floats(name, *shape) if name in stored else work_out()
        return self.summaries[name]

    def _scatter(self, sums: Floats | None) -> Floats:
        """The standard deviation of each beer's ratings."""
        variances = self._rating_variance(
            BeerRows(self.beers, self._beer_variance, self._beer_noise)
        )
        if sums is not None:  # each beer's degrees of freedom, and its sum of squares
            count, squares = np.asarray(sums)
            variances = (squares + _PRIOR_RATINGS * variances) / (count + _PRIOR_RATINGS)
        return np.sqrt(variances)

    def _user_prior(self, stored: Stored, covariance: Floats) -> UserPrior:
        features, rank = PLAIN_USER_FEATURES + self.choice_factors.shape[1], len(covariance)
        if "user_prior.slopes" in stored:
            slopes = stored.floats("user_prior.slopes", features, rank)
            noise_slopes = stored.floats("user_prior.noise_slopes", features)
            covariance = stored.floats("user_prior.covariance", rank, rank)
        else:  # a file of release 0.1, where the typical user has to serve
            constant, noise = np.arange(features) == 0, max(self.typical_noise, 1e-6)
            slopes, noise_slopes = np.outer(constant, self.typical_user), constant * -np.log(noise)
            covariance = covariance / noise
        variances, axes = np.linalg.eigh(covariance)
        return UserPrior(slopes, noise_slopes, axes * np.sqrt(np.maximum(variances, 0)))

    def _read_users(self, stored: Stored, start: Ints, last: float) -> None:
        users = len(start) - 1
        self._start, self._users_last = start, last
        self.users = stored.floats("users", users, self.beers.shape[1])
        self._user_noise = _positive(stored, "user_noise", users)
        self._user_variance = _positive(stored, "user_doubt", users)
        self.user_tables = _tables(stored, USER_TERMS)
        self.tables = self.user_tables | self.shared_tables
        # Files of release 0.1 have neither of these, and predict as they did.
        self.taste_scales = {
            name: _positive(stored, f"{name}.scales", users)
            for name in self.user_tables
            if f"{name}.scales" in stored
        }
        self._ceiling = float(_positive(stored, "ceiling", 1)[0]) if "ceiling" in stored else 1e6

    def with_users(self, stored: Stored, start: Ints, last: float) -> Self:
        """The same beers with other users, whose ratings are fresh until the time `last`."""
        other = copy(self)
        vars(other).pop("kin_styles", None)
        other._read_users(stored, start, last)
        return other

    @cached_property
    def kin_styles(self) -> EffectTable:
        """What strong dislikes imply for the untried styles of the same families.

        The fit takes styles to be independent, so it would expect someone who hates three kinds
        of lambic to like a fourth. Likings stay with their styles: a love of light lager is far
        above the crowd's view, and would lift acclaimed bocks past the light lagers themselves.
        """
        scales, families = self.taste_scales.get("user_style", np.zeros(0)), self._families
        strong = np.flatnonzero(scales > STRONG_TASTE)
        if families is None or not len(strong):
            return EffectTable(USER_TERMS[0], np.zeros(0, np.int64), np.zeros(0, np.float32), 0)
        table = self.user_tables["user_style"]
        cells = np.concatenate([np.arange(*ends) for ends in table.cells_of(strong)])
        user, style = np.divmod(table.keys[cells], 1 << SLOT_BITS)
        pairs, pair, tried = np.unique(
            user << SLOT_BITS | families.take(style, mode="clip"),
            return_inverse=True,
            return_counts=True,
        )
        user, family = np.divmod(pairs, 1 << SLOT_BITS)
        # The conditional mean of one more of these styles, fading out towards ordinary tastes.
        effect = np.bincount(pair, table.values[cells]) * _KINSHIP / (1 + (tried - 1) * _KINSHIP)
        effect = np.minimum(effect, 0) * (1 - STRONG_TASTE / scales[user])
        start, members = rows_of_users(np.append(0, np.bincount(families).cumsum()), family)
        source = owners(start)
        keys = user[source] << SLOT_BITS | np.argsort(families, kind="stable")[members]
        untried = np.flatnonzero(~np.isin(keys, table.keys[cells]))
        untried = untried[np.argsort(keys[untried])]
        return replace(table, keys=keys[untried], values=effect[source[untried]].astype(np.float32))

    def _strength_axis(self) -> Floats:
        strong = strength(self.traits.abv)
        usual = float(self.shares @ strong)
        weighted = self.shares * (strong - usual)
        axis = weighted @ self.beers / (weighted @ strong + 1e-3)
        return np.append(np.float32(usual), axis)

    def beer_rows(self, query: Query) -> BeerRows:
        beer = query.beer
        rows = BeerRows(self.beers[beer], self._beer_variance[beer], self._beer_noise[beer])
        new = np.flatnonzero(beer == UNKNOWN)
        if len(new):
            traits = query.traits.take(new)
            features = self._features(traits)
            groups = known(self._styles, traits.style) + known(self._breweries, traits.brewery)
            rows.vectors[new] = features.T @ self._slopes[: len(features)] + groups
            own, style, brewery = self._new_beer_variances
            rows.variance[new] = own + style * (traits.style < 0) + brewery * (traits.brewery < 0)
            rows.noise[new] = 1
        return rows

    def ceiling(self, beer: Ints, rows: BeerRows) -> Floats:
        """The most that a user's vector and terms may give each row, before the shared terms.

        The model is linear, so without it someone who dislikes acclaimed beers would be sure to
        love the worst ones. This is about what a beer's keenest raters give it.
        """
        ceiling: Floats = self._means[beer] + self._ceiling * self._deviations[beer]
        if beer.min(initial=0) == UNKNOWN:
            unseen = rows.vectors @ self.typical_user
            unseen += self._ceiling * np.sqrt(self._rating_variance(rows))
            ceiling = np.where(beer == UNKNOWN, unseen, ceiling)
        return ceiling

    def _rating_variance(self, rows: BeerRows) -> Floats:
        """The variance that the model expects of each beer's ratings, over all users."""
        loadings = rows.vectors @ self.user_axes
        terms = sum(table.variance for table in self.user_tables.values())
        noise = self.typical_noise * (rows.noise + terms)
        variance: Floats = np.einsum("ij,ij->i", loadings, loadings) + rows.variance + noise
        return variance

    def user_vectors(self, user: Ints, time: Floats) -> Floats:
        """Each user's vector at that time.

        Whoever comes back after the last training rating was no one-time user after all, which
        moves those with few ratings. And over years, part of what was known of anyone goes stale.
        """
        vectors, new = self.users[user], user == UNKNOWN
        vectors[new] = self._one_time_user
        if (time > self._users_last).any():
            count = np.where(new, 0, self._start[user + 1] - self._start[user])
            returned = self._ahead(time, _RETURN_DAYS) * 4 / (4 + count**2)
            vectors += np.outer(returned, self._newcomer - self._one_time_user)
            stale = _MOST_STALE * self._ahead(time, 2 * YEAR)
            vectors += stale[:, None] * (self._newcomer - vectors)
            joining = np.flatnonzero(new & (time > self.last))
            if self._newcomers is not None and len(joining):
                # On average, they joined halfway between the last training rating and now.
                days, known_at = np.log((time[joining] - self.last) / 2), np.log(MEMBERSHIPS)
                shares = [np.interp(days, known_at, one) for one in np.eye(len(known_at))]
                vectors[joining] = np.transpose(shares) @ self._newcomers
        return vectors

    def newcomer_effect(self, query: Query) -> Floats:
        """Some beers draw fans who join only to rate them, and others draw detractors."""
        effect = np.zeros(len(query))
        rows = np.flatnonzero(
            (query.user == UNKNOWN) & (query.beer != UNKNOWN) & (query.time > self.last)
        )
        if self._newcomer_effects is not None and len(rows):
            effect[rows] = self._newcomer_effects[query.beer[rows]]
        return effect

    def user_variances(self, query: Query, beers: Floats) -> tuple[Floats, Floats]:
        """The variance left about each row's user, and that of their noise."""
        variance, noise = self._user_variance[query.user], self._user_noise[query.user]
        new = np.flatnonzero(query.user == UNKNOWN)
        if len(new):
            returned = self._ahead(query.time[new], _RETURN_DAYS)
            noise[new] = np.interp(returned, (0, 1), self._stranger_noise)
            variance[new] = np.square(beers[new] @ self.user_axes).sum(axis=1)
            variance[new] *= noise[new] / self.typical_noise
        return variance, noise

    def effect(
        self, table: EffectTable, query: Query, beers: Floats
    ) -> tuple[Floats, Floats | float]:
        """A term's effect on each row, and the variance left about it.

        That of a user's term is in units of their noise.
        """
        term = table.term
        if term.timescale:  # with no time given, a drift stands where it last stood
            last = self._users_last if term.owner == "user" else self.last
            time = np.where(np.isnan(query.time), last, query.time)
            if term.slot == "age":
                first = np.where(query.beer == UNKNOWN, np.nan, self._first_rated[query.beer])
                unseen = (time + self.last) / 2  # a beer with no ratings has come out since
                time = np.maximum(time - np.where(np.isnan(first), unseen, first), 0)
            query = replace(query, time=time)
        effect, variance = table.at(query)
        if term == CONTRAST:
            quality = (beers - self.typical_beer) @ self.typical_user
            return effect * quality, variance * quality**2
        return effect, variance

    def likeness(self, beer: int) -> Floats:
        """From -1 to 1: a mean of likeness in who likes it, who chooses it, style and strength."""
        traits = self.traits
        taste = self.beers @ self.user_axes[:, 1:]  # zero for the typical beer
        kinds = [(1.0, _cosines(taste, beer)), (0.6, _cosines(self.choice_factors, beer))]
        if traits.style[beer] != UNKNOWN:
            kinds.append((0.5, (traits.style == traits.style[beer]).astype(np.float32)))
        if not np.isnan(traits.abv[beer]):
            strong = strength(traits.abv)
            kinds.append((0.3, np.exp(-np.square(strong - strong[beer]))))
        weights, scores = zip(*kinds, strict=True)
        mean: Floats = np.average(scores, axis=0, weights=weights)
        return mean

    def _ahead(self, time: Floats, halfway: float) -> Floats:
        """From 0 at the last rating towards 1 in the far future."""
        days = np.fmax(time - self._users_last, 0)
        share: Floats = days / (days + halfway)
        return share

    def _features(self, traits: Traits) -> Floats:
        """As many of the features as these traits have, a row each."""
        plain = plain_features(traits)
        if self._flavours is None or traits.flavour is None or not traits.flavour.any():
            return plain
        return np.vstack([plain, self._flavour_residuals.of(flavours(traits.flavour), traits)])

    @cached_property
    def _flavour_residuals(self) -> Residualiser:
        assert self._flavours is not None
        return Residualiser(self._flavours, self.traits)


def _user_axes(covariance: Floats, typical_beer: Floats) -> Floats:
    """Columns along which users differ, scaled to their spread. The first is their level."""
    level = covariance @ typical_beer
    level /= np.sqrt(max(float(level @ typical_beer), 1e-12))
    spread, axes = np.linalg.eigh(covariance - np.outer(level, level))
    rest = (axes * np.sqrt(np.maximum(spread, 0)))[:, :0:-1]
    return np.column_stack([level, rest[:, :23]]).astype(np.float32)


def _cosines(vectors: Floats, row: int) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-6
    cosines: Floats = vectors @ vectors[row] / (lengths * lengths[row])
    return cosines


def _positive(stored: Stored, name: str, length: int) -> Floats:
    return stored.floats(name, length, least=0)


def _tables(stored: Stored, terms: tuple[Term, ...]) -> dict[str, EffectTable]:
    tables = {}
    for term in terms:
        if "keys" in (section := stored.section(term.name)):
            keys = section.indices("keys", None, below=2**63)
            values, variance = (
                section.floats("values", len(keys)),
                _positive(section, "variance", 1),
            )
            tables[term.name] = EffectTable(term, keys, values, float(variance[0]))
    return tables
