import numpy as np
import pytest

from nextpour.models.data import UNKNOWN, Dataset, Query, Traits
from nextpour.models.registry import ALGORITHMS
from nextpour.reading.tables import Scale


@pytest.fixture(scope="module", params=ALGORITHMS)
def algorithm(request):
    return request.param


def no_traits(count):
    unknown = np.full(count, UNKNOWN, np.int32)
    return Traits(unknown, unknown, np.full(count, np.nan, np.float32))


@pytest.fixture(scope="session")
def dataset():
    """A Dataset from users-by-beers arrays of ratings and days, with NaN for no rating."""

    def make(grid, days=None, top=5.0):
        grid = np.asarray(grid, float)
        rated = ~np.isnan(grid)
        start = np.append(0, rated.sum(axis=1).cumsum())
        beer, rating = rated.nonzero()[1].astype(np.int32), grid[rated].astype(np.float32)
        time = None if days is None else np.asarray(days, float)[rated]
        return Dataset(start, beer, rating, time, no_traits(grid.shape[1]), 0, 0, Scale(0.0, top))

    return make


@pytest.fixture(scope="session")
def query():
    def make(user, beer, time=np.nan):
        user, beer, time = (np.ravel(v) for v in np.broadcast_arrays(user, beer, time))
        return Query(
            user.astype(np.int32), beer.astype(np.int32), time.astype(float), no_traits(len(user))
        )

    return make


@pytest.fixture(scope="session")
def grid():
    """Ratings of 25 beers by 40 users of two tastes, half of them missing. No two are tied."""
    random = np.random.default_rng(5)
    taste = np.outer(random.choice([-1, 1], 40), random.choice([-0.5, 0.5], 25))
    full = 3 + random.normal(0, 0.4, (40, 1)) + random.normal(0, 0.4, 25) + taste
    full = (full + random.normal(0, 0.3, full.shape)).astype(np.float32).astype(float)
    return np.where(random.random(full.shape) < 0.5, full, np.nan)


@pytest.fixture(scope="session")
def days(grid):
    """Times over three years, a few of them missing."""
    random = np.random.default_rng(6)
    found = random.uniform(15_000, 16_100, grid.shape)
    return np.where(random.random(grid.shape) < 0.05, np.nan, found)
