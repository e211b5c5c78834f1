"""Each kernel beside the textbook's dense formula."""

import numpy as np
import pytest

from nextpour.models.bayes import kernels
from nextpour.models.bayes.effects import Effects, normals
from nextpour.models.bayes.products import (
    draw_vectors,
    pair,
    pair_count,
    subtract_products,
    sum_products,
    sum_vectors,
)
from nextpour.models.bayes.terms import (
    NO_KEY,
    SLOT_BITS,
    EffectTable,
    Term,
    middle_of_quarter,
    slots,
)
from nextpour.models.data import Query, Traits

SIZE = 5
DRIFT = Term("drift", "beer", "quarters", timescale=2)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def owners(random, size=SIZE):
    """Ratings of 200 owners, one with none and one with more than a chunk, and their sums."""
    start = np.cumsum([0, 0, 700, *random.integers(1, 20, 198)])
    other = random.integers(50, size=start[-1], dtype=np.uint32)
    vectors = random.standard_normal((50, size + 2), np.float32)
    target, weight = random.random((2, start[-1]), np.float32)
    sums = np.empty((pair_count(size), 200), np.float32)
    sum_products(start, other, vectors, 2, target, weight, sums, 0)
    z = np.column_stack([vectors[other, 2:], target]) * np.sqrt(weight[:, None])
    return sums, np.array([part.T @ part for part in np.split(z, start[1:-1])])


@pytest.mark.parametrize("size", [1, 5, 9, 10, 15, 16, 17, 32, 103])
def test_products_are_summed_for_each_owner(random, size):
    sums, expected = owners(random, size)
    i, j = np.tril_indices(size + 1)
    assert pytest.approx(expected[:, i, j], rel=1e-4, abs=1e-4) == sums[pair(i, j)].T


def test_vectors_come_from_their_normal_posterior(random):
    sums, products = owners(random)
    precision = np.eye(SIZE, dtype=np.float32) + 0.2
    prior_precision = 1 + random.random(200, np.float32)
    shift, noise = random.standard_normal((2, SIZE, 200), np.float32)
    posterior = products[:, :SIZE, :SIZE] + prior_precision[:, None, None] * precision
    mean = np.linalg.solve(posterior, (products[:, SIZE, :SIZE] + shift.T)[..., None])
    away = np.linalg.solve(np.linalg.cholesky(posterior).mT, noise.T[..., None])
    draw_vectors(sums, 0, precision, prior_precision, shift, noise)
    assert pytest.approx(mean[..., 0], abs=1e-4) == shift.T
    assert pytest.approx(away[..., 0], abs=1e-4) == noise.T


@pytest.mark.parametrize("size", [1, 16, 24, 35])
def test_vectors_are_summed_and_their_products_subtracted(random, size):
    start, other = np.array([0, 0, 90, 93]), random.integers(50, size=93, dtype=np.uint32)
    vectors, sums = random.standard_normal((50, size), np.float32), np.ones((3, size), np.float32)
    sum_vectors(start, other, vectors, sums)
    expected = [1 + part.sum(axis=0) for part in np.split(vectors[other], start[1:-1])]
    assert sums == pytest.approx(np.array(expected), abs=1e-4)
    left = np.zeros(93, np.float32)
    subtract_products(start, other, sums, vectors, left)
    products = (sums.repeat(np.diff(start), axis=0) * vectors[other]).sum(axis=1)
    assert -left == pytest.approx(products, abs=1e-3)


def test_normal_numbers_are_normal_and_independent(random):
    first, second = normals(random, 200_000), normals(random, 200_000)
    moments = [np.mean(first**power, dtype=float) for power in (1, 2, 3, 4)]
    assert moments == pytest.approx([0, 1, 0, 3], rel=0.03, abs=0.02)
    correlations = np.corrcoef([first, second, np.roll(first, 1), np.roll(second, 1)])
    assert correlations == pytest.approx(np.eye(4), abs=0.01)


def test_drawing_in_parts_changes_no_effect(random):
    keys = DRIFT.keys(rows_at(random.integers(9000, size=90_000), random.integers(40, size=90_000)))
    seen, weight = random.random((2, 90_000), np.float32)
    whole, parted = (Effects(keys, np.random.default_rng(1), DRIFT, parts) for parts in (1, 4))
    scores = [e.redraw(e.sums(seen, weight), 0.3, 1)[1] for e in (whole, parted)]
    assert len(parted.parts) == 4
    assert parted.value == pytest.approx(whole.value, abs=1e-5)
    assert scores[0] == pytest.approx(scores[1], rel=1e-4)


def test_ratings_are_listed_beer_by_beer(random):
    start, beer = np.array([0, 4, 5, 30]), random.integers(1, 8, size=30, dtype=np.uint32)
    beer_start, (place, user) = np.zeros(10, np.int64), np.empty((2, 30), np.uint32)
    kernels.sort_by_beer(start, beer, beer_start, place, user)
    row = np.argsort(place)
    assert row.tolist() == np.argsort(beer, kind="stable").tolist()
    assert user.tolist() == np.repeat([0, 1, 2], np.diff(start))[row].tolist()
    assert np.diff(beer_start).tolist() == np.bincount(beer, minlength=9).tolist()


def rows_at(beer, quarter):
    time = middle_of_quarter(slots("quarters", np.zeros(1)) + quarter)
    return Query(beer, beer, time, Traits(beer, beer, time))


def correlation(first, second, term):
    same = (first >> SLOT_BITS)[:, None] == second >> SLOT_BITS
    apart = np.abs(first[:, None] - second) / 4
    return same * np.exp(-apart / term.timescale) if term.timescale else 1.0 * (apart == 0)


@pytest.mark.parametrize("term", [DRIFT, Term("plain", "beer", "quarters")], ids=lambda t: t.name)
def test_effects_follow_the_gaussian_process(term, random):
    keys = term.keys(rows_at(random.integers(-1, 3, 40), random.integers(0, 12, 40)))
    seen, weight = random.standard_normal(40, np.float32), 1 + random.random(40, np.float32)
    effects, variance, residual, draws = Effects(keys, random, term), 0.3, seen.copy(), []
    for _ in range(4000):
        variances = np.full(len(effects.value), variance, "f")
        score = effects.draw(effects.sums(residual, weight), residual, variances, 1 / 4000)
        draws.append(seen - residual)

    prior = variance * correlation(keys, keys, term) * (keys != NO_KEY)
    inverse = np.linalg.inv(prior + np.diag(1 / weight))
    hat = prior @ inverse
    assert effects.mean[effects.cell] == pytest.approx(hat @ seen, abs=1e-3)
    assert np.cov(np.transpose(draws)) == pytest.approx(prior - hat @ prior, abs=0.02)
    slope = (seen @ inverse @ hat @ seen - np.trace(hat)) / 2
    assert score == pytest.approx((slope, np.trace(hat @ hat) / 2), abs=1e-3)


def test_effects_integrate_out_as_in_the_dense_formula(random):
    """The second user has enough cells to overflow a plain product."""
    user, slot = np.repeat([0, 1], [30, 400]), np.r_[random.integers(-1, 5, 30), 0:400]
    keys = np.where(slot < 0, NO_KEY, (user << SLOT_BITS) + slot)
    seen, weight = random.standard_normal(430, np.float32), 1 + random.random(430, np.float32)
    effects, ratios, precision = Effects(keys, random), np.float32([0.1, 90]), np.float32([2, 3])
    effects.value[1:] = random.standard_normal(len(effects.value) - 1)
    residual, weighted = seen - effects.value[effects.cell], weight * precision[user]
    cells = effects.cells_per_owner(keys, 0, 2), effects.sums(residual, weighted), effects.value
    squares = np.add.reduceat(weighted * residual**2, [0, 30])
    (left, logs), product = np.zeros((2, 2, 2), np.float32), np.empty((2, 2))
    size, repeated = np.bincount(effects.cell).astype(np.uint8), np.empty(2, np.float32)
    kernels.integrate_cells(*cells, size, squares, precision, ratios, left, product, logs, repeated)
    sums, weights = (np.bincount(effects.cell, v)[1:6] for v in (weight * seen, weight))
    shared = np.sum(sums**2 / weights * (1 - 1 / size[1:6]))
    assert repeated == pytest.approx([shared / (weight * seen**2)[:30].sum(), 0], rel=1e-3)
    for k, u in np.ndindex(2, 2):
        own = user == u
        same = (keys[own, None] == keys[own]) & (keys[own] != NO_KEY)
        covariance = float(ratios[k]) * same + np.diag(1 / weight[own])
        log_determinant = np.linalg.slogdet(covariance * weight[own])[1]
        expected = seen[own] @ np.linalg.solve(covariance, seen[own])
        assert left[k, u] == pytest.approx(expected, rel=1e-3)
        assert logs[k, u] + np.log(product[k, u]) == pytest.approx(log_determinant, rel=1e-4)


def test_a_drift_is_read_between_and_beyond_its_cells(random):
    keys = DRIFT.keys(rows_at(np.array([1, 1, 1, 2]), np.array([3, 4, 11, 6])))
    values, asked = random.standard_normal(4), rows_at(*np.mgrid[0:4, 0:30].reshape(2, -1))
    effect, variance = EffectTable(DRIFT, keys, values, 0.5).at(asked)
    across = correlation(DRIFT.keys(asked), keys, DRIFT)
    weights = across @ np.linalg.inv(correlation(keys, keys, DRIFT))
    assert effect == pytest.approx(weights @ values)
    assert variance == pytest.approx(0.5 * (1 - (weights * across).sum(axis=1)))


def test_seasons_begin_in_december():
    days = np.array(["2021-11-25", "2021-12-05", "2022-02-25", "2022-03-05", "1960-07-15"], "M8[D]")
    assert slots("season", days.astype(float)).tolist() == [3, 0, 0, 1, 2]
