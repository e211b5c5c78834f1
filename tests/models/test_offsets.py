import numpy as np
import pytest

from nextpour.models.contract import Options
from nextpour.models.data import UNKNOWN
from nextpour.models.offsets import Mean, Offsets, OffsetsOptions
from nextpour.models.registry import make_options


def belief_propagation(grid):
    """Crawford and Cho's section 4.2.2, word for word."""
    adjusted, offsets = grid.copy(), np.zeros(len(grid))
    while True:
        oracle = np.nanmean(adjusted, axis=0)
        step = np.nanmean(adjusted - oracle, axis=1)
        adjusted -= step[:, None]
        offsets += step
        if np.linalg.norm(step) < 1e-10:
            return offsets[:, None] + oracle


def test_mean_predicts_the_mean_for_anyone(dataset, query, grid):
    model = Mean.fit(dataset(grid), Options(), 0)
    assert model.predict(query([0, UNKNOWN], [UNKNOWN, 3])).mean == pytest.approx(np.nanmean(grid))


def test_paper_preset_is_belief_propagation(dataset, query, grid):
    model = Offsets.fit(dataset(grid), make_options("offsets", "paper"), 0)
    predicted = model.predict(query(*np.indices(grid.shape))).mean
    assert predicted == pytest.approx(belief_propagation(grid).ravel(), abs=2e-4)


def test_damping_is_ridge_regression_with_a_free_level(dataset, grid):
    data, (users, beers) = dataset(grid), grid.shape
    design = np.hstack(
        [np.ones((len(data), 1)), np.eye(users)[data.user], np.eye(beers)[data.beer]]
    )
    ridge = np.diag([0] + [7] * users + [3] * beers)
    exact = np.linalg.solve(design.T @ design + ridge, design.T @ data.rating)
    model = Offsets.fit(data, OffsetsOptions(user_damping=7, beer_damping=3), 0)
    assert [model.level, *model.user, *model.beer] == pytest.approx(exact, abs=2e-4)


def test_one_top_rating_does_not_beat_many_high_ones(dataset):
    grid = np.tile([4.6, 3.5, 3.0, 3.0, np.nan], (30, 1))
    grid[0, 4] = 5
    assert Offsets.fit(dataset(grid), OffsetsOptions(), 0).beer.argmax() == 0
