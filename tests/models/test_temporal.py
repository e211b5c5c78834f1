from collections import defaultdict
from datetime import datetime, timedelta
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

from nextpour.models.registry import make_options
from nextpour.models.temporal import Temporal
from nextpour.models.temporal.lbfgs import descend
from nextpour.models.temporal.objective import Objective, Tiles
from nextpour.models.temporal.terms import CELL_TERMS, TERMS, TIME_TERMS, Clock


def fitted(data, preset=None, seed=0, **settings):
    return Temporal.fit(data, make_options("temporal", preset, settings), seed)


def by_the_paper(values, data, bins, beta):
    """Equations 2 to 6 for each training row, one at a time."""
    cells = {
        term: defaultdict(float, zip(values[f"{term}_keys"].tolist(), values[term], strict=True))
        for term in CELL_TERMS
    }
    first, last = np.nanmin(data.time), np.nanmax(data.time)
    for u, i, t in zip(data.user.tolist(), data.beer.tolist(), data.time, strict=True):
        predicted = values["mean"][0] + values["user"][u] + values["beer"][i]
        predicted += values["beer_factors"][i] @ values["user_factors"][u]
        if not np.isnan(t):
            moment = datetime(1970, 1, 1) + timedelta(days=t)
            gap = t - np.nanmean(data.time[data.user == u])
            predicted += values["user_drift"][u] * np.sign(gap) * abs(gap) ** beta
            predicted += cells["user_month"][u * 12 + moment.month - 1]
            predicted += cells["user_hour"][u * 24 + moment.hour]
            predicted += cells["beer_month"][i * 12 + moment.month - 1]
            period = min(int((t - first) / ((last - first) / bins)), bins - 1)
            predicted += cells["beer_bin"][i * bins + period]
        yield predicted


@pytest.fixture
def data(dataset, grid, days):
    return dataset(grid, days)


@pytest.fixture
def objective(data, monkeypatch):
    monkeypatch.setattr("nextpour.models.temporal.objective._ROWS_PER_TILE", 30)
    found = Objective(Tiles(data, 1, Clock.of(data, 60, 0.1), ()), factors=2)
    found.penalties[1:] = 10
    return found


@pytest.fixture
def point(objective):
    return np.random.default_rng(0).normal(0, 0.2, len(objective.penalties)).astype(np.float32)


def test_loss_is_half_of_equation_7(data, objective, point):
    keys = {f"{term}_keys": cells.keys for term, cells in objective.tiles.cells.items()}
    predicted = np.array(list(by_the_paper(objective.named(point) | keys, data, 60, 0.1)))
    expected = np.sum((data.rating - predicted) ** 2) + 10 * np.sum(point[1:] ** 2)
    assert objective(point, np.empty_like(point)) == pytest.approx(expected / 2, rel=1e-5)


def test_gradient_matches_central_differences(objective, point):
    """The loss is quadratic in any one parameter, so a long step is exact."""
    gradient, spare = np.empty_like(point), np.empty_like(point)
    objective(point, gradient)
    steps = np.eye(len(point), dtype=np.float32) / 2
    numeric = [objective(point + step, spare) - objective(point - step, spare) for step in steps]
    assert gradient == pytest.approx(numeric, abs=2e-3, rel=1e-4)


def test_predictions_follow_the_equations(data, query):
    model = fitted(data, "paper", penalty=1)
    predicted = model.predict(query(data.user, data.beer, data.time)).mean
    assert predicted == pytest.approx(list(by_the_paper(model.values, data, 60, 0.1)), abs=1e-5)


def test_fit_reaches_scipys_optimum(data, objective, point):
    def for_scipy(at):
        gradient = np.empty_like(point)
        return objective(at.astype(np.float32), gradient), gradient.astype(float)

    objective.penalties[1:] = 2
    theirs = minimize(for_scipy, point, jac=True, method="L-BFGS-B", options={"ftol": 1e-12})
    values = fitted(data, "paper", factors=2, penalty=2, tolerance=0).values
    ours = np.concatenate([values[name].ravel() for name in objective.named(point)])
    assert for_scipy(ours)[0] == pytest.approx(theirs.fun, rel=1e-4)


def test_lbfgs_follows_a_curved_valley_and_holds_frozen_parameters():
    def objective(at, gradient):
        gradient[:] = *rosen_der(at[:2]), 1
        return rosen(at[:2].astype(float))

    point = np.array([-1.2, 1, 7], np.float32)
    losses = list(islice(descend(objective, point, np.float32([1e-3, 1e-3, 0])), 500))
    assert point == pytest.approx([1, 1, 7], abs=1e-2)
    assert (np.diff(losses) < 0).all()


@pytest.fixture(scope="module")
def planted(dataset):
    """Ratings with every term planted, and each term's true value at each rating."""
    random = np.random.default_rng(3)
    user, beer = np.indices((200, 200))
    days = random.uniform(15_000, 18_650, user.shape)
    month = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
    hour, period = (days % 1 * 24).astype(int), ((days - 15_000) / 3650 * 12).astype(int)
    gap = days - days.mean(axis=1, keepdims=True)

    def draw(*shape):
        return random.normal(0, 0.2, (200, *shape))

    truth = {
        "user": draw()[user],
        "beer": draw()[beer],
        "user_drift": draw()[user] * np.sign(gap) * np.abs(gap / 900) ** 0.2,
        "user_month": draw(12)[user, month],
        "user_hour": draw(24)[user, hour],
        "beer_month": draw(12)[beer, month],
        "beer_bin": draw(12)[beer, period],
        "factors": 5 * draw(2) @ draw(2).T,
    }
    return dataset(3 + sum(truth.values()) + draw(200), days), truth


def test_defaults_recover_every_planted_term(planted, query):
    data, truth = planted
    terms = fitted(data).terms(query(data.user, data.beer, data.time))
    for name in TERMS:
        assert np.corrcoef(terms[name], truth[name].ravel())[0, 1] > 0.85, name
        assert 0.5 < terms[name].std() / truth[name].std() < 1.1, name


@pytest.mark.parametrize("term", TERMS)
def test_each_term_can_be_switched_off(term, data, query):
    model = fitted(data, "paper", penalty=1, iterations=20, without=term)
    terms = model.terms(query(data.user, data.beer, data.time))
    assert {name for name, values in terms.items() if not values.any()} == {term}


@pytest.mark.parametrize(
    ("change", "absent"),
    [(np.floor, {"user_hour"}), (lambda days: None, set(TIME_TERMS))],
    ids=["dates only", "no times"],
)
def test_terms_that_the_data_cannot_give_are_zero(change, absent, dataset, grid, days, query):
    terms = fitted(dataset(grid, change(days))).terms(query(*np.indices(grid.shape), 15_500.6))
    assert {name for name, values in terms.items() if not values.any()} == absent


@pytest.mark.parametrize("beta", [0.2, 1])
def test_the_far_future_is_like_the_end_of_training(beta, data, query):
    model, end = fitted(data, beta=beta), np.nanmax(data.time)
    then, later = (model.terms(query(data.user, data.beer, day)) for day in (end, end + 30_000))
    for name in "user_drift", "beer_bin":
        assert then[name].any()
        assert later[name] == pytest.approx(then[name])


def test_ratings_from_one_moment_give_a_user_no_drift(dataset, query):
    days = 15_000 + np.array([[0.1, 0.1, 0.1], [0.0, 300.3, 700.7]])
    model = fitted(dataset([[1, 2, 5], [2, 3, 4]], days), "paper")
    assert model.terms(query(0, 0, 15_700))["user_drift"] == 0


def test_likeness_finds_beers_that_the_same_people_like(planted):
    data, truth = planted
    alike = np.corrcoef(truth["factors"].T)[0]
    assert np.corrcoef(fitted(data).beer_likeness(0), alike)[0, 1] > 0.85
    assert fitted(data, without="factors").beer_likeness(0) is None


def test_threads_do_not_change_the_fit(dataset, monkeypatch):
    random = np.random.default_rng(4)
    data = dataset(random.uniform(1, 5, (4000, 30)), random.uniform(15_000, 16_000, (4000, 30)))
    fits = []
    for threads in "1", "3":
        monkeypatch.setenv("NEXTPOUR_THREADS", threads)
        fits.append(fitted(data, "paper", iterations=8).arrays())
    assert all(np.array_equal(fits[0][name], fits[1][name]) for name in fits[0])
