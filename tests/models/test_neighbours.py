import tracemalloc

import numpy as np
import pytest

import nextpour
from nextpour.models.data import UNKNOWN
from nextpour.models.fitting import fit
from nextpour.models.neighbours.correlation import alike_beers, alike_users
from nextpour.models.registry import make_options, scorer_type
from nextpour.reading.ratings import read_ratings

KNNS = ["user-knn", "item-knn", "pearson"]


def fitted(name, data, preset=None, **settings):
    return scorer_type(name).fit(data, make_options(name, preset, settings), 0)


def correlations(centred, shrinkage=0, min_overlap=2):
    """Equation 1 between all rows, each sum taken over what both rated."""
    values, rated = np.nan_to_num(centred), (~np.isnan(centred)).astype(float)
    overlap, squares = rated @ rated.T, values**2 @ rated.T
    with np.errstate(invalid="ignore"):
        found = values @ values.T / np.sqrt(squares * squares.T)
        found *= (overlap - 1) / (overlap - 1 + shrinkage) if shrinkage else 1
    np.fill_diagonal(found, 0)
    return np.where(overlap >= min_overlap, found, 0)


def best(weights, count):
    kept = np.zeros_like(weights)
    chosen = np.argsort(-weights, kind="stable")[:count]
    kept[chosen] = weights[chosen].clip(0)
    return kept


def knn(grid, offsets, options):
    """Predictions for every cell, with neighbours among the rows."""
    means = np.nanmean(grid, axis=1, keepdims=True) + np.zeros_like(grid)
    centres = {"offsets": offsets, "mean": means, "zero": 0}
    weights = correlations(
        grid - centres[options.correlation], options.shrinkage, options.min_overlap
    )
    predicted = (offsets if options.centre == "offsets" else means).copy()
    values = grid - centres[options.centre]
    for row, column in np.ndindex(grid.shape):
        shortlist = best(weights[row], options.shortlist)
        w = best(shortlist * ~np.isnan(grid[:, column]), options.neighbours)
        own = predicted[row, column] if options.centre == "zero" else 0
        if w.any():
            predicted[row, column] += np.nansum(w * (values[:, column] - own)) / (
                w.sum() + options.damping
            )
    return predicted


SETTINGS = [
    (None, {}),
    ("paper", {}),
    (None, {"shortlist": 6, "shrinkage": 5, "min_overlap": 4}),
    (None, {"shortlist": 9, "neighbours": 3, "centre": "zero", "shrinkage": 5}),
    (None, {"shortlist": None, "centre": "mean", "correlation": "offsets"}),
]


@pytest.mark.parametrize("name", KNNS)
@pytest.mark.parametrize(("preset", "settings"), SETTINGS)
def test_kernels_agree_with_the_formula(name, preset, settings, dataset, query, grid):
    data, everything = dataset(grid), query(*np.indices(grid.shape))
    model = fitted(name, data, preset, **settings)
    offsets = model.offsets.predict(everything).mean.reshape(grid.shape)
    if name == "item-knn":
        expected = knn(grid.T, offsets.T, model.options).T
    else:
        expected = knn(grid, offsets, model.options)
    assert model.predict(everything).mean == pytest.approx(expected.ravel(), abs=1e-4)
    users, beers = np.array([7, 0, 31]), np.array([20, 3, 4, 11])
    block = model.catalogue_scorer(data, beers, np.nan)(users)
    assert block == pytest.approx(expected[np.ix_(users, beers)], abs=1e-4)


@pytest.mark.parametrize("name", KNNS)
@pytest.mark.parametrize(("preset", "settings"), SETTINGS)
def test_evidence_adds_up_to_the_neighbours_term(name, preset, settings, dataset, query, grid):
    model = fitted(name, dataset(grid), preset, **settings)
    for user, beer in np.argwhere(np.isnan(grid))[::40]:
        if name == "item-knn":
            evidence = model.beers_behind(user, beer)
            assert not np.isnan(grid[user, evidence.positions]).any()
        else:
            evidence = model.users_behind(user, beer)
            assert not np.isnan(grid[evidence.positions, beer]).any()
        term = model.terms(query(user, beer))["neighbours"][0]
        assert evidence.contributions.sum() == pytest.approx(term, abs=1e-5)
        assert (np.diff(evidence.contributions) <= 0).all()


def test_one_shared_rating_shrinks_to_no_neighbour(dataset):
    data = dataset([[1, 2, np.nan], [5, np.nan, 4], [np.nan, 5, 1]])
    assert not len(fitted("item-knn", data, min_overlap=1).table.value)
    assert len(fitted("item-knn", data, min_overlap=1, shrinkage=0).table.value)


def test_pearson_falls_back_as_the_paper_does(dataset, query, grid):
    model = fitted("pearson", dataset(grid), "paper")
    predicted = model.predict(query([3, UNKNOWN, UNKNOWN], [UNKNOWN, 4, UNKNOWN])).mean
    assert predicted == pytest.approx([np.nanmean(part) for part in (grid[3], grid[:, 4], grid)])


def surprise_trainset(grid):
    surprise = pytest.importorskip("surprise")
    rows = [(u, b, grid[u, b], None) for u, b in np.argwhere(~np.isnan(grid)).tolist()]
    return surprise, surprise.Dataset(surprise.Reader()).construct_trainset(rows)


@pytest.mark.parametrize(
    ("name", "theirs", "k"),
    [("pearson", "KNNWithMeans", 99), ("user-knn", "KNNBasic", 5), ("item-knn", "KNNBasic", 99)],
)
def test_agrees_with_surprise_where_everyone_rated_everything(name, theirs, k, dataset, query):
    """Surprise takes means over the shared ratings and the papers over all, so only then."""
    grid = np.random.default_rng(1).uniform(1, 5, (30, 20))
    surprise, trainset = surprise_trainset(grid)
    similarity = {"name": "pearson", "user_based": name != "item-knn"}
    peer = getattr(surprise, theirs)(k=k, sim_options=similarity, verbose=False).fit(trainset)
    np.fill_diagonal(peer.sim, 0)  # it would count a rating as its own neighbour
    expected = [peer.predict(*pair, clip=False).est for pair in np.ndindex(grid.shape)]
    predicted = fitted(name, dataset(grid), "paper").predict(query(*np.indices(grid.shape))).mean
    assert predicted == pytest.approx(expected, abs=1e-4)


def test_shrunk_correlations_agree_with_surprise_on_sparse_ratings(dataset, grid):
    surprise, trainset = surprise_trainset(grid)
    model = fitted("item-knn", dataset(grid), shrinkage=100)
    beers = [trainset.to_raw_iid(inner) for inner in trainset.all_items()]
    offsets = model.offsets
    expected = surprise.similarities.pearson_baseline(
        len(beers), trainset.ur, 2, offsets.level, offsets.beer[beers], offsets.user, 100
    )
    found = np.array([model.beer_likeness(beer)[beers] for beer in beers])
    assert found == pytest.approx(expected.clip(0), abs=1e-5)


def test_alike_users_are_the_papers_when_unshrunk(dataset, grid):
    expected = correlations(grid - np.nanmean(grid, axis=1, keepdims=True))[2]
    found = alike_users(dataset(grid), 2, 5, shrinkage=0)
    assert found.positions.tolist() == np.argsort(-expected)[:5].tolist()
    assert found.overlap.tolist() == (~np.isnan(grid[2] + grid[found.positions])).sum(1).tolist()
    shrunk = alike_users(dataset(grid), 2, 5)
    assert shrunk.correlation == pytest.approx(expected[shrunk.positions], abs=1e-5)


def test_a_long_agreement_outranks_a_perfect_one_over_two_beers(dataset):
    mine = np.linspace(1, 5, 20)
    brief = np.where(np.isin(np.arange(20), [0, 19]), mine, np.nan)
    found = alike_users(dataset([mine, brief, mine + np.resize([0.4, -0.4], 20)]), 0, 5)
    assert found.positions.tolist() == [2, 1]
    assert found.correlation[1] > found.correlation[0]


def test_alike_beers_are_liked_by_the_same_people(dataset):
    random = np.random.default_rng(2)
    camp = np.resize([0.6, -0.6], 10)
    grid = 3 + np.outer(random.choice([-1, 1], 50), camp) + random.normal(0, 0.3, (50, 10))
    data = dataset(np.column_stack([grid + random.normal(0, 1, (50, 1)), np.full(50, np.nan)]))
    assert sorted(alike_beers(data, 0, 9).positions) == [2, 4, 6, 8]
    assert not len(alike_beers(data, 10, 9).positions)


@pytest.mark.parametrize("name", KNNS)
@pytest.mark.parametrize("preset", [None, "paper"])
def test_no_array_of_all_pairs(name, preset, query, monkeypatch):
    monkeypatch.setenv("NEXTPOUR_THREADS", "1")
    count = 6000  # whose square takes 144 MB
    ratings = read_ratings(nextpour.synthesize(20_000, users=count, beers=count))
    options = make_options(name, preset)
    data = fit(ratings, name, options).data
    pairs = query(data.user, data.beer)
    scorer_type(name).fit(data, options, 0).predict(query(0, 0))
    tracemalloc.start()
    scorer_type(name).fit(data, options, 0).predict(pairs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < count**2 * 4 / 3
