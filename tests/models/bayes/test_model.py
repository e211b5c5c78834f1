"""What the sampler learns from ratings in which the truth was planted."""

import logging
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError, ModelFileError
from nextpour.models.bayes import Bayes, plan, time_terms
from nextpour.models.bayes.terms import BayesOptions
from nextpour.models.data import UNKNOWN, Dataset, Query, Traits
from nextpour.progress import watching
from nextpour.reading.tables import Scale
from nextpour.storage import Stored

USERS, BEERS, EACH, STYLES, BREWERIES = 600, 400, 60, 12, 40
SPREADS = {"level": 0.3, "user_style": 0.2, "user_brewery": 0.15, "user_drift": 0.2, "noise": 0.35}
DAYS = 3650


@pytest.fixture(scope="module")
def planted():
    """Drawn from the model itself. A tenth of the users are twice as erratic in all they do."""
    random = np.random.default_rng(1)
    style, brewery = np.int32(np.arange(BEERS) % STYLES), np.int32(np.arange(BEERS) // 10)
    abv = random.uniform(4, 10, BEERS).astype(np.float32)
    user = np.repeat(np.arange(USERS), EACH)
    beer = np.concatenate([np.sort(random.choice(BEERS, EACH, False)) for _ in range(USERS)])
    day = random.integers(DAYS, size=len(user))
    months = np.arange(122)
    walks = np.linalg.cholesky(np.exp(-np.abs(months[:, None] - months) / 36))
    own = {
        "level": random.normal(size=USERS)[user],
        "user_style": random.normal(size=(USERS, STYLES))[user, style[beer]],
        "user_brewery": random.normal(size=(USERS, BREWERIES))[user, brewery[beer]],
        "user_drift": (walks @ random.normal(size=(122, USERS)))[day // 30, user],
        "noise": random.normal(size=len(user)),
    }
    style_level = np.linspace(-0.5, 0.5, STYLES)
    quality = style_level[style] + 0.6 * np.log(abv / 6) + random.normal(0, 0.2, BEERS)
    in_winter = np.isin(day.astype("M8[D]").astype("M8[M]").astype(int) % 12, (11, 0, 1))
    rating = 3 + quality[beer] + 0.3 * day / DAYS + 0.4 * in_winter * (style[beer] == 0)
    rating += np.where(user % 10, 1, 2) * sum(SPREADS[name] * own[name] for name in SPREADS)
    start, traits = np.arange(USERS + 1) * EACH, Traits(style, brewery, abv)
    ratings = np.int32(beer), np.float32(rating), np.float64(day)
    return Dataset(start, *ratings, traits, STYLES, BREWERIES, Scale(0, 5))


@pytest.fixture(scope="module")
def model(planted):
    return Bayes.fit(planted, BayesOptions(sweeps=60, factors=2), 0)


def ask(data, user, beer, day=DAYS / 2):
    user, beer, day = np.broadcast_arrays(np.atleast_1d(user), beer, float(day))
    return Query(user, beer, day, data.traits.take(beer))


def width(model, query):
    found = model.predict(query)
    return found.high - found.low


def test_planted_variances_are_recovered(model, planted):
    fitted = model.posterior
    beers = fitted.beer_rows(ask(planted, UNKNOWN, np.arange(BEERS)))
    noise = fitted.spread * np.sqrt(fitted.typical_noise * beers.noise.mean())
    found = {name: noise * np.sqrt(table.variance) for name, table in fitted.tables.items()}
    found |= {"noise": noise, "level": fitted.spread * fitted.typical_beer @ fitted.user_axes[:, 0]}
    usual = 2**0.1  # the geometric mean of the users' scales
    for name, spread in SPREADS.items():
        assert found[name] == pytest.approx(usual * spread, rel=0.2), name
    assert max(found["user_day"], found["user_month"]) < 0.08  # which were not planted


def test_erratic_users_get_wider_intervals(model, planted):
    widths = width(model, ask(planted, np.arange(USERS), 0))
    assert widths[::10].mean() > 1.5 * widths[1::10].mean()


def test_intervals_widen_for_strangers_new_beers_and_the_future(model, planted):
    known = ask(planted, np.arange(1, USERS, 10), 7)
    usual = width(model, known).mean()
    unknown = np.full(len(known), UNKNOWN)
    assert width(model, replace(known, user=unknown)).mean() > 1.1 * usual
    assert width(model, replace(known, beer=unknown)).mean() > 1.05 * usual
    later = [
        width(model, replace(known, time=np.full(60, DAYS + d))).mean() for d in (30, 400, 3e3)
    ]
    assert usual < later[0] < later[1] < later[2]


def test_a_new_beer_is_judged_by_its_style_and_strength(model):
    traits = Traits(np.array([1, STYLES - 1, 1]), np.full(3, UNKNOWN), np.float32([5, 5, 10]))
    new = np.full(3, UNKNOWN)
    poor, good, strong = model.predict(Query(new, new, np.full(3, 1000.0), traits)).mean
    assert good - poor == pytest.approx(10 / 11, abs=0.15)
    assert strong - poor == pytest.approx(0.6 * np.log(2), abs=0.12)


def test_the_season_and_the_trend_are_found_under_their_names(model, planted):
    beers = np.arange(STYLES)
    january, july = (model.terms(ask(planted, 1, beers, day)) for day in (1840, 2020))
    lift = january["style_season"] - july["style_season"]
    assert lift == pytest.approx(0.4 * (beers == 0), abs=0.12)
    early, late = (model.predict(ask(planted, UNKNOWN, beers, d)).mean for d in (365, 365 * 9))
    assert np.mean(late - early) == pytest.approx(0.24, abs=0.08)


def test_with_no_time_the_drifts_stand_where_they_last_stood(model, planted):
    timeless, last = (model.terms(ask(planted, 1, 3, day)) for day in (np.nan, DAYS - 1))
    assert timeless["trend"] == pytest.approx(last["trend"])
    assert timeless["style_season"] == 0


@pytest.mark.parametrize("day", [np.nan, 1000, DAYS + 500])
def test_bulk_scores_are_the_predictions(model, planted, day):
    users, beers = np.int32([5, 0, USERS - 1]), np.int32([399, 3, 17, 200])
    expected = model.predict(ask(planted, users.repeat(4), np.tile(beers, 3), day)).mean
    found = model.catalogue_scorer(planted, beers, day)(users)
    assert found.ravel() == pytest.approx(expected, abs=1e-4)


def test_a_very_large_run_is_lean_and_still_follows_the_trend(planted, monkeypatch, caplog):
    monkeypatch.setattr(plan, "MANY_RATINGS", 1000)
    monkeypatch.setattr(plan, "MOST_CELLS", 3000)
    monkeypatch.setattr(time_terms, "_MANY_CELLS", 1000)
    with caplog.at_level(logging.INFO, "nextpour"):
        lean = Bayes.fit(planted, BayesOptions(sweeps=15), 0)
    assert "leaves out user_day, user_month, style_season, beer_season" in caplog.text
    assert len(lean.posterior.tables["beer_drift"].keys) <= 3000
    beers = np.arange(BEERS)
    early, late = (lean.predict(ask(planted, UNKNOWN, beers, d)).mean for d in (365, 365 * 9))
    assert np.mean(late - early) == pytest.approx(0.24, abs=0.08)


def test_every_stored_array_is_checked(model, planted):
    arrays = model.arrays()
    for name, values in arrays.items():
        with pytest.raises(ModelFileError):
            Bayes.restore(Stored("It", arrays | {name: values[1:]}), planted, BayesOptions())


@pytest.fixture(scope="module")
def site():
    ratings = nextpour.synthesize(30_000, beers=300, text=True).sample(
        fraction=1, shuffle=True, seed=0
    )
    return ratings[5000:], ratings[:5000].drop("text")


def error(model, test):
    return ((model.predict(test.drop("rating"))["predicted"] - test["rating"]) ** 2).mean() ** 0.5


@pytest.fixture(scope="module")
def trained(site):
    return nextpour.train(site[0], text=False, sweeps=30)


def test_intervals_hold_four_ratings_in_five(trained, site):
    found = trained.predict(site[1].drop("rating"))
    assert 0.77 < site[1]["rating"].is_between(found["low"], found["high"]).mean() < 0.85


def test_more_sweeps_predict_better(trained, site):
    assert error(trained, site[1]) < error(nextpour.train(site[0], text=False, sweeps=2), site[1])


def test_terms_can_be_left_out(trained, site):
    bare = nextpour.train(site[0], text=False, sweeps=30, without=",".join(Bayes.time_terms))
    assert set(bare.scorer.posterior.tables) == {"user_style", "user_brewery"}
    assert error(bare, site[1]) > error(trained, site[1]) + 0.01
    with pytest.raises(InputError, match="no term 'moon'"):
        nextpour.train(site[0], without="moon")


def test_ids_alone_and_500_ratings_are_enough(site):
    films = [part["user", "beer", "rating", "time"] for part in site]
    few = nextpour.synthesize(900, seed=3).sample(fraction=1, shuffle=True, seed=0)
    for train, test in films, (few[:500], few[500:]):
        plain = nextpour.train(train, "offsets")
        assert error(nextpour.train(train, sweeps=30), test) < error(plain, test)


def test_like_beers_share_a_style(trained):
    style = trained.catalogue.traits.style
    likeness = trained.scorer.beer_likeness(0)
    assert likeness.argmax() == 0
    assert np.abs(likeness).max() <= 1
    assert (style[np.argsort(-likeness)[:10]] == style[0]).all()


def test_flavour_stands_in_for_a_missing_style(site):
    train, test = (part.drop("style", "abv") for part in site)
    model = nextpour.train(train, sweeps=30, flavour=True)
    new = np.full(300, UNKNOWN)
    query = Query(new, new, np.full(300, np.nan), model.catalogue.traits)
    rated = model.scorer.predict(replace(query, beer=np.arange(300))).mean
    blind = model.scorer.predict(replace(query, traits=replace(query.traits, flavour=None))).mean
    assert np.std(model.scorer.predict(query).mean - rated) < 0.9 * np.std(blind - rated)
    assert error(model, test) < 0.55


def test_picking_with_a_saved_model_needs_no_numba(trained, tmp_path):
    trained.save(tmp_path / "model")
    script = """
import sys, nextpour
model = nextpour.load(sys.argv[1])
menu = model.catalogue.beers[:5]
assert len(nextpour.pick(menu, model=model, user=model.users[0])) == 3
assert len(nextpour.pick(menu, model=model, likes="stout")) == 3
assert model.scorer.beer_likeness(0)[0] > 0.99
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"], check=True)


def test_real_ratings_are_predicted_better_than_by_any_peer(real_data):
    rows = pl.read_parquet(real_data / "reviews" / "snap-timed.parquet")
    for split, best_peer in ("test_random", 0.6083), ("test_future", 0.5717):
        model = nextpour.train(rows.filter(~rows[split]))
        assert error(model, rows.filter(split)) < best_peer


def test_a_run_stops_once_it_settles_unless_its_length_is_set(monkeypatch):
    ratings = nextpour.synthesize(4000, users=100, beers=80, seed=1).drop("time")

    def run(settled, **options):
        steps = []
        monkeypatch.setattr("nextpour.models.bayes.sampler._SETTLED", settled)
        with watching(lambda *_: nullcontext(steps.append)):
            model = nextpour.train(ratings, choice=False, **options)
        return len(steps), model

    assert [run(0)[0], run(1, sweeps=100)[0]] == [100, 100]
    (sweeps, stopped), (_, planned) = run(1), run(1, sweeps=60)
    assert sweeps == 60
    # The same chain, with 40 sweeps in the means for 48, so the shares must add up to one in both.
    for name, values in planned.scorer.arrays().items():
        if name.endswith(("noise", "doubt", "scales", "variance", "novelty")):
            size = np.abs(stopped.scorer.arrays()[name]).max(initial=0)
            assert size == pytest.approx(np.abs(values).max(initial=0), rel=0.2), name
    ours, theirs = (model.predict(ratings.drop("rating")) for model in (stopped, planned))
    for column in "predicted", "low", "high":
        assert (ours[column] - theirs[column]).abs().mean() < 0.02
