"""Fitting the model of choice. Its few weights are learned on rows that are held out for that."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from operator import call
from typing import Any, TypeVar

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.compute import in_parallel, serial_blas
from nextpour.models.choice import Choice, log_like
from nextpour.models.choice.links import Links
from nextpour.models.choice.scoring import FEATURES, TIMED_FEATURES, Had, Market
from nextpour.models.data import UNKNOWN, Dataset, Interactions, Traits, owners
from nextpour.progress import task

Result = TypeVar("Result")
_HELD_OUT, _LATEST = 0.15, 0.1  # shares of the rows
_MOST_ROWS = 5_000_000  # beyond these, the links are learned from a sample of the users
_MOST_JUDGED, _CANDIDATES = 5000, 60  # users, and beers for each
_VALIDATION_HEAD = 2048  # a third of the time, for much the same weights
_MOST_RATINGS = 200_000  # to learn the chance of a like from
_PRIOR_USERS = 50.0  # what the weights' starting values are worth
_USUAL_LIKE = np.array([2.2, 0.2])  # slope by the ratings' standard deviation, and intercept
_USUAL_SPREAD = 0.14  # of the top of the scale
_STEPS = 8


def fit_choice(had: Interactions, data: Dataset, seed: int) -> Choice:
    return fit_choice_beside(lambda: None, had, data, seed)[1]


def fit_choice_beside(
    work: Callable[[], Result], had: Interactions, data: Dataset, seed: int
) -> tuple[Result, Choice]:
    """Do other `work` on this thread meanwhile. It gets the other threads as they come free."""
    import_module("nextpour.models.choice.kernels")  # two threads must not import Numba at once
    rng = np.random.default_rng([seed, 1])
    sample = _sample(had, rng)
    anyhow = rng.random(len(sample), np.float32) < _HELD_OUT
    like = _like_curve(sample, data.beer_count, rng, data.scale.high)
    jobs: list[Callable[[], Any]] = [
        partial(_blend, sample, anyhow, data.traits, False, like, seed),
        partial(Links.fit, sample, data.beer_count, seed),
    ]
    if (latest := _latest(sample)) is not None:
        jobs.append(partial(_blend, sample, latest, data.traits, True, like, seed))
    with ExitStack() as shown, serial_blas:

        def work_and_wait() -> Result:
            result = work()
            shown.enter_context(task("Learning what people choose"))
            return result

        jobs.insert(0, work_and_wait)
        result, any_time, links, *soon = in_parallel(call, jobs)
    return result, Choice(links, any_time, soon[0] if soon else None, like)


def relinked(choice: Choice, had: Interactions, beers: int, seed: int) -> Choice:
    """With the links that training on `had` gives, so that they hold no trace of other rows."""
    sample = _sample(had, np.random.default_rng([seed, 1]))
    with serial_blas:
        return replace(choice, links=Links.fit(sample, beers, seed))


def _sample(had: Interactions, rng: np.random.Generator) -> Interactions:
    return had if len(had) <= _MOST_ROWS else had.of_users(_some(had.start, _MOST_ROWS, rng))


def _some(start: Ints, rows: int, rng: np.random.Generator) -> Ints:
    """Random users, with about so many rows in all."""
    users = rng.permutation(len(start) - 1)
    return np.sort(users[: np.diff(start)[users].cumsum().searchsorted(rows) + 1])


def _latest(had: Interactions) -> Flags | None:
    """The latest rows, if most have times and those differ."""
    if had.time is None or 2 * np.isnan(had.time).sum() > len(had):
        return None
    held = had.time > np.nanquantile(had.time, 1 - _LATEST)
    return held if held.any() else None


def _blend(
    had: Interactions, held: Flags, traits: Traits, timed: bool, like: Floats, seed: int
) -> Floats:
    """The weights under which the other rows best foretell the `held` ones."""
    usual = np.array([w * (timed or n not in TIMED_FEATURES) for n, (w, _) in FEATURES.items()])
    rest, later = had.where(~held), had.where(held)
    sizes, wanted = np.diff(rest.start), np.diff(later.start)
    # Most users have had a beer or two, and would crowd out those who come back for a list.
    chances = np.random.default_rng([seed, 2]).random(len(sizes)) / sizes.clip(1, 5) ** 6
    users = np.flatnonzero((sizes > 0) & (wanted > 0))
    users = np.sort(users[np.argsort(chances[users])[:_MOST_JUDGED]])
    if not len(users):
        return usual
    market = Market(Links.fit(rest, len(traits), seed, _VALIDATION_HEAD), rest, traits)
    level, by_beer = _offsets(rest, len(traits))
    rest, later = rest.of_users(users), later.of_users(users)
    offer = market.offer(np.ones(len(traits), bool), timed)
    found = market.shortlist(Had(rest), rest, offer, _CANDIDATES, timed)
    features, rows = found.features(timed), later.find(np.arange(len(users))[:, None], found.beer)
    if not (judged := (rows != UNKNOWN).any(axis=1)).any():
        return usual
    nothing, real = np.zeros(rows.shape, np.float32), found.beer[judged] != UNKNOWN
    table = np.stack([features.get(name, nothing)[judged] for name in FEATURES])
    # As in nDCG, each beer counts for more where the user went on to few.
    tried = ((rows != UNKNOWN) / np.sqrt(np.minimum(wanted[users, None], 5))).astype(np.float32)[
        judged
    ]
    weights = _softmax_regression(table, tried, real, usual, np.zeros(1, np.float32))
    if rest.rating is not None and later.rating is not None:
        liked = tried * (later.rating[rows] > rest.means(rest.rating)[:, None] - 1e-5)[judged]
        lead = level[users, None] + by_beer[found.beer]
        chance = log_like(like, lead / found.spreads)[None, judged]
        trying = np.tensordot(weights.astype(np.float32), table, 1)
        weights[-1:] = _softmax_regression(chance, liked, real, usual[-1:], trying)
    return weights


def _offsets(had: Interactions, beers: int) -> tuple[Floats, Floats]:
    """A user's and a beer's figure, which add up to the likely lead of a rating over their mean.

    The rating model has seen every row, so in validation these stand in for it.
    """
    rated, sizes = ~np.isnan(had.lead), np.diff(had.start)
    beer, lead = had.beer[rated].astype(np.intp), had.lead[rated]
    counts, level = np.bincount(beer, minlength=beers) + 3, np.zeros(len(sizes), np.float32)
    if had.rating is None or not len(beer):
        return level, np.zeros(beers, np.float32)
    mean = np.nan_to_num(had.means(had.rating) - had.rating[rated].mean())
    for _ in range(2):
        by_beer = (np.bincount(beer, lead - level.repeat(sizes)[rated], beers) / counts).astype(
            np.float32
        )
        level = had.means(had.lead + mean.repeat(sizes) - by_beer[had.beer], 4) - mean
    return level, by_beer


def _softmax_regression(
    table: Floats, targets: Floats, real: Flags, prior: Floats, offset: Floats
) -> Floats:
    """Newton's method. `table` is by feature, user and candidate. `offset` adds to scores."""
    table -= table.mean(axis=2, keepdims=True)
    flat, mass = table.reshape(len(table), -1), targets.sum(axis=1, keepdims=True)
    penalty = _PRIOR_USERS * (np.einsum("ij,ij->i", flat, flat) / flat.shape[1] + 0.2)

    def chances_and_loss(weights: Floats) -> tuple[Floats, float]:
        scores = (weights.astype(np.float32) @ flat).reshape(targets.shape) + offset
        scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(scores.clip(-60)) * real
        sums = chances.sum(axis=1, keepdims=True)
        loss = (targets * (np.log(sums) - scores)).sum(dtype=np.float64)
        return chances / sums, loss + penalty @ (weights - prior) ** 2 / 2

    weights = prior.copy()
    chances, loss = chances_and_loss(weights)
    for _ in range(_STEPS):
        gradient = flat @ (mass * chances - targets).ravel() + penalty * (weights - prior)
        means = np.einsum("fuc,uc->fu", table, chances * np.sqrt(mass))
        spread = flat * np.sqrt(mass * chances).ravel()
        step = np.linalg.solve(spread @ spread.T - means @ means.T + np.diag(penalty), gradient)
        if step @ gradient < 0.5:
            break
        for size in (1, 0.3, 0.1):
            if (tried := chances_and_loss(weights - size * step))[1] < loss:
                weights, (chances, loss) = weights - size * step, tried
                break
    return weights


def _like_curve(had: Interactions, beers: int, rng: np.random.Generator, top: float) -> Floats:
    """How a prediction's lead over a user's mean turns into the log odds of a rating above it."""
    had = had.of_users(_some(had.start, _MOST_RATINGS, rng))
    held = rng.random(len(had)) < _HELD_OUT
    rest, later = had.where(~held), had.where(held)
    if rest.rating is None or later.rating is None or not np.isfinite(rest.rating).any():
        return np.asarray(_USUAL_LIKE / [_USUAL_SPREAD * top, 1])
    (level, by_beer), user = _offsets(rest, beers), owners(later.start)
    spread, gap = float(np.nanstd(rest.rating)) or 1.0, later.rating - rest.means(rest.rating)[user]
    judged = np.isfinite(gap) & (np.diff(rest.start)[user] >= 3)
    lead = (level[user] + by_beer[later.beer])[judged] / spread
    design, liked = np.array([lead, np.ones(len(lead))]), gap[judged] > -1e-5
    curve = _USUAL_LIKE
    for _ in range(_STEPS):  # with a bound on the curvature, which cannot overshoot
        chance = 1 / (1 + np.exp(-(curve @ design).clip(-30, 30)))
        gradient = design @ (chance - liked) + 10 * (curve - _USUAL_LIKE)
        curve = curve - np.linalg.solve(design @ design.T / 4 + 10 * np.eye(2), gradient)
    return np.array([max(curve[0], 0.5) / spread, curve[1]])
