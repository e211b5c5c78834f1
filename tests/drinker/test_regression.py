import numpy as np
import pytest

from nextpour.drinker.regression import CORE_KEYS, Design, Regression


def problem(rows, levels):
    chance = np.random.default_rng(0)
    keys = chance.integers(levels, size=(rows, 2)) + np.array([1, 1 + levels])
    values = chance.normal(size=(rows, 2)) * (chance.random((rows, 2)) > 0.2)
    design = Design(chance.normal(size=(rows, 3)), keys, values)
    whole = np.zeros((rows, 2 * levels + 1))
    np.put_along_axis(whole, keys, values, axis=1)
    noise = np.where(chance.random(rows) < 0.1, np.inf, chance.uniform(0.5, 2, rows))
    return design, np.hstack([design.dense, whole[:, 1:]]), chance.normal(size=rows), noise


@pytest.mark.parametrize(("levels", "slack"), [(CORE_KEYS // 2, 1e-6), (2 * CORE_KEYS, 0.35)])
def test_it_agrees_with_the_textbook_posterior(levels, slack):
    design, whole, target, noise = problem(600, levels)
    variances = np.array([1, 2, 3, 0.2, 0.1])
    prior = variances.repeat([1, 1, 1, levels, levels])
    covariance = np.linalg.inv(whole.T / noise @ whole + np.diag(1 / prior))
    mean = whole @ covariance @ (whole.T @ (target / noise))

    solution = Regression(design).solve(target, noise, variances)

    assert solution.fitted == pytest.approx(mean, abs=1e-3)
    parts = solution.posterior.parts(design, solution.posterior.find(design.keys))
    assert parts.sum(axis=1) == pytest.approx(solution.fitted)
    variance = (whole @ covariance * whole).sum(axis=1)
    assert solution.posterior.variance(design) == pytest.approx(variance, rel=slack)


def test_an_unseen_key_keeps_its_prior():
    design, _, target, noise = problem(50, 5)
    posterior = Regression(design).solve(target, noise, np.array([1, 1, 1, 0.2, 0.1])).posterior
    unseen = Design(np.zeros((1, 3)), np.array([[998, 999]]), np.array([[1.0, 2.0]]))
    assert posterior.parts(unseen, posterior.find(unseen.keys)).sum() == 0
    assert posterior.variance(unseen) == pytest.approx([0.2 + 4 * 0.1])
