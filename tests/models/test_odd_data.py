"""Data at the edges, for each of the papers' algorithms with and without its preset."""

import numpy as np
import pytest

from nextpour.models.data import UNKNOWN
from nextpour.models.registry import make_options, scorer_type

pytestmark = pytest.mark.filterwarnings("error")
NAN = np.nan
GRIDS = {
    "one rating": [[4]],
    "one user": [[1, 3, 4.5]],
    "one beer": [[1], [3], [4.5]],
    "all equal": np.full((6, 5), 4.1),
    "all zero": np.zeros((3, 3)),
    "an unrated beer": [[2, NAN, 4, NAN], [3, NAN, 5, NAN]],
    "nothing in common": [[2, NAN], [NAN, 4]],
}


@pytest.fixture(params=["mean", "offsets", "user-knn", "item-knn", "pearson", "temporal"])
def name(request):
    return request.param


@pytest.fixture(params=[None, "paper"])
def fit(request, name):
    return lambda data: scorer_type(name).fit(data, make_options(name, request.param), 0)


@pytest.mark.parametrize("case", GRIDS)
def test_predictions_stay_near_the_ratings(case, fit, dataset, query):
    grid = np.array(GRIDS[case], float)
    spread = 15_000 + 100.3 * np.arange(grid.size).reshape(grid.shape)
    for days in None, np.full(grid.shape, 15_000.5), spread, np.where(spread > 15_100, NAN, spread):
        data = dataset(grid, days)
        model = fit(data)
        everyone = query(*(np.indices(np.add(grid.shape, 1)) + UNKNOWN), 47_000)
        predicted = model.predict(everyone).mean
        assert (predicted >= np.nanmin(grid) - 0.01).all()
        assert (predicted <= np.nanmax(grid) + 0.01).all()
        users, beers = map(np.arange, grid.shape)
        block = model.catalogue_scorer(data, beers, 47_000)(users)
        assert block == pytest.approx(predicted.reshape(len(grid) + 1, -1)[1:, 1:], abs=1e-4)
        assert not len(model.predict(query([], [])).mean)


def test_the_papers_settings_suit_any_scale(name, dataset, query, grid, days):
    def fit(data):
        return scorer_type(name).fit(data, make_options(name, "paper"), 0)

    everything = query(*np.indices(grid.shape), 15_400.3)
    out_of_5 = fit(dataset(grid, days)).predict(everything).mean
    out_of_100 = fit(dataset(grid * 20, days, top=100.0)).predict(everything).mean
    assert out_of_100 / 20 == pytest.approx(out_of_5, abs=5e-3)
