"""Lists by choice, on a shop whose customers each keep to one of four shelves."""

import pickle
import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nextpour
from nextpour.cli.main import run
from nextpour.models.choice import links
from nextpour.models.registry import ALGORITHMS

STYLES = ["American IPA", "Imperial Stout", "German Pilsner", "Gueuze"]
START, AT = datetime(2024, 1, 1), datetime(2025, 1, 1)
BEERS = pl.DataFrame(
    {"beer": f"b{n}", "name": f"Keg{n}", "brewery": f"Maker{n % 20}", "style": STYLES[n // 20]}
    for n in range(80)
)


def shelf(beer):
    return int(beer[1:]) // 20


def make_orders():
    rng, rows = np.random.default_rng(0), []
    chances = 1 / np.arange(3, 23)
    for user in range(300):
        own = 20 * (user % 4) + rng.choice(20, 8, replace=False, p=chances / chances.sum())
        for beer in own.tolist():
            time = START + timedelta(days=rng.uniform(0, 365))
            rating = 2.0 if beer % 20 == 1 else float(rng.choice([3.5, 4, 4.5]))
            rows.append({"user": f"u{user}", "beer": f"b{beer}", "time": time, "rating": rating})
    return pl.DataFrame(rows).join(BEERS, "beer", maintain_order="left")


RATED = make_orders()
ORDERS = RATED.drop("rating")
MIXED = RATED.with_columns(pl.when(pl.int_range(pl.len()) % 10 == 0).then("rating"))


@pytest.fixture(scope="module")
def shop():
    return nextpour.train(ORDERS)


@pytest.fixture(scope="module")
def rated():
    return nextpour.train(RATED, preset="quick")


def everyone(model, **options):
    return model.recommend(everyone=True, at=AT, **options)


def on_own_shelf(lists):
    return np.mean([int(u[1:]) % 4 == shelf(b) for u, b in lists["user", "beer"].rows()])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("rows", [ORDERS, MIXED, RATED], ids=["orders", "mixed", "rated"])
def test_each_is_offered_their_own_shelf_and_nothing_that_they_had(rows, algorithm, tmp_path):
    nextpour.train(rows, algorithm).save(tmp_path / "m")
    model = nextpour.load(tmp_path / "m")
    lists = everyone(model, top=5)
    assert lists.height == 1500
    assert on_own_shelf(lists) > 0.97
    assert lists.join(rows, ["user", "beer"]).is_empty()
    assert lists["predicted"].count() == (1500 if "rating" in rows else 0)
    for user in ("u0", "u4", "u9"):  # in the mixed rows, u4 has rated nothing
        alone = model.recommend(user, at=AT, top=5)
        assert alone["beer"].to_list() == lists.filter(user=user)["beer"].to_list()
    if "rating" in rows:
        assert everyone(model, by="rating").join(rows, ["user", "beer"]).is_empty()
        assert model.recommend("u4", by="rating", top=None).height == 72


def test_unrated_rows_leave_the_predictions_as_they_were():
    whole, part = (nextpour.train(rows, "offsets") for rows in (MIXED, MIXED.drop_nulls("rating")))
    assert_frame_equal(whole.predict(ORDERS), part.predict(ORDERS))


def test_a_beer_that_people_try_and_regret_comes_later(shop, rated):
    assert (everyone(shop, top=3)["beer"] == "b1").sum() > 10
    assert (everyone(rated, top=3)["beer"] == "b1").sum() == 0


@pytest.mark.parametrize("rows", [ORDERS.with_columns(rating=1), RATED[:3].with_columns(rating=4)])
def test_ratings_of_one_value_predict_nothing(rows, caplog):
    model = nextpour.train(rows)
    assert "count as had" in caplog.text
    assert model.predict(rows)["predicted"].count() == 0
    with pytest.raises(nextpour.InputError, match="no ratings"):
        everyone(model, by="rating")


def test_a_history_gets_the_list_of_the_user_whose_it_is(shop, rated):
    for model, rows in ((shop, ORDERS), (rated, RATED)):
        history = rows.filter(user="u1").drop("user")
        found, own = model.recommend(history=history, at=AT), model.recommend("u1", at=AT)
        assert len({*found["beer"][:5]} & {*own["beer"][:5]}) >= 4


def test_beers_from_elsewhere_count_by_their_style(shop):
    history = [{"name": f"Far Away {word}", "style": "Gueuze"} for word in ("Red", "Old", "Oak")]
    found = shop.recommend(history=history, top=3)
    assert set(found["style"]) == {"Gueuze"}
    assert found["predicted"].count() == 0


@pytest.mark.parametrize("user", [None, "u1"])
def test_a_liked_style_is_what_comes(rated, user):
    assert set(rated.recommend(user, likes="lager")["style"]) == {"German Pilsner"}


def test_every_reason_is_true_of_the_orders(shop):
    had = {user: set(own) for user, own in ORDERS.group_by("user").agg("name").rows()}
    makers, checked = dict(BEERS["name", "brewery"].rows()), 0
    for row in everyone(shop, reasons=True).iter_rows(named=True):
        assert row["reasons"]
        for reason in row["reasons"]:
            if cited := re.fullmatch("People who had (.*) go on to this", reason):
                for name in cited[1].split(" and "):
                    assert name in had[row["user"]]
                    assert sum({name, row["name"]} <= own for own in had.values()) >= 5
                    checked += 1
            elif count := re.match(r"You have had (\d+) beers? from", reason):
                assert int(count[1]) == sum(makers[n] == row["brewery"] for n in had[row["user"]])
            elif count := re.match(r"(\d+) people have", reason):
                assert int(count[1]) == sum(row["name"] in own for own in had.values())
    assert checked > 3000


def test_no_reason_cites_a_beer_that_the_drinker_disliked(rated):
    reasons = everyone(rated, reasons=True)["reasons"].list.join(" ")
    assert reasons.str.contains(r"Keg0\b").any()
    assert not reasons.str.contains(r"Keg1\b").any()


@pytest.mark.parametrize("count", [0, 1, 4])
def test_a_new_beer_is_not_buried(count):
    new = {"beer": "new", "name": "Fresh", "brewery": "Maker0", "style": STYLES[0]}
    rows = [new | {"user": f"u{4 * n + 4}", "time": AT, "rating": 4.5} for n in range(count)]
    rows = pl.concat([RATED, pl.DataFrame(rows)], how="diagonal")
    model = nextpour.train(rows, preset="quick", beers=[*BEERS.to_dicts(), new])
    order = model.recommend("u0", at=AT, top=None)["beer"].to_list()
    assert order.index("new") < 15


def test_a_stocked_beer_outside_the_model_is_in_the_lists_of_those_it_suits(rated):
    among = [{"name": "Fresh", "style": STYLES[0]}, *BEERS[60:63].to_dicts()]
    first = everyone(rated, among=among, top=1).filter(name="Fresh")["user"]
    assert {f"u{n}" for n in range(0, 300, 4)} <= set(first)
    assert rated.recommend("u0", among=among, top=1)["name"].item() == "Fresh"


def test_a_rising_beer_is_favoured_while_the_rows_are_fresh():
    month = pl.col("beer").str.slice(1).cast(int) % 20  # so the least popular are the newest
    season = START + pl.duration(days=(month * 15 + pl.int_range(pl.len()) % 80))
    model = nextpour.train(ORDERS.with_columns(time=season))
    soon, later = (model.recommend(everyone=True, at=at, top=3) for at in (AT, "2040-01-01"))
    assert soon.select(month.mean()).item() > later.select(month.mean()).item() + 5


def test_repeats_lead_with_what_is_bought_most():
    own = ORDERS.filter(user="u0").sort("time")[-1].with_columns(quantity=6)
    model = nextpour.train(pl.concat([ORDERS, own, own], how="diagonal"))
    first = model.recommend("u0", repeats=True, at=AT).row(0, named=True)
    assert (first["beer"], first["had"]) == (own["beer"].item(), True)
    assert first["reasons"][0] == "You have had 13 of these"
    assert everyone(model, repeats=True).filter(user="u0")["beer"][0] == first["beer"]


@pytest.mark.parametrize("by", ["choice", "rating"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".json"])
def test_last_weeks_list_is_skipped_for_its_own_user(rated, tmp_path, by, suffix):
    rated.save(tmp_path / "m")
    last = tmp_path / f"last{suffix}"
    asked = ["--everyone", "--top", "3", "--at", str(AT), "--by", by, "-o", str(last)]
    assert run(["recommend", str(tmp_path / "m"), *asked]) == 0
    expected = everyone(rated, top=6, by=by).filter(pl.col("position") > 3)
    assert everyone(rated, top=3, by=by, skip=last)["beer"].equals(expected["beer"])
    alone = rated.recommend("u7", at=AT, top=3, by=by, skip=last)
    assert alone["beer"].equals(expected.filter(user="u7")["beer"])


def test_skip_takes_one_drinkers_list_or_bare_ids(shop):
    six = shop.recommend("u0", at=AT, top=6)
    for skip in (six[:3], six["beer"][:3].to_list(), six["beer"][:3]):
        assert shop.recommend("u0", at=AT, top=3, skip=skip)["beer"].equals(six["beer"][3:])


def test_no_users_or_no_stock_give_an_empty_table(rated):
    assert rated.recommend([], reasons=True).is_empty()
    assert everyone(rated, among=[], reasons=True).is_empty()


def test_together_counts_the_people_who_had_both(shop):
    found = shop.similar("b0", by="together", top=5)
    fans = ORDERS.filter(beer="b0")["user"].implode()
    counts = dict(ORDERS.filter(pl.col("user").is_in(fans))["beer"].value_counts().rows())
    assert found["together"].to_list() == [counts[beer] for beer in found["beer"]]
    assert found["similarity"].is_sorted(descending=True)


@pytest.mark.parametrize("by", ["together", "likeness"])
def test_all_holds_each_beers_own_list(rated, by):
    table = rated.similar(all=True, by=by, top=4)
    assert table["to"].n_unique() == 80
    own = table.filter(to="b21").drop("to", "position")
    assert_frame_equal(own, rated.similar("b21", by=by, top=4))


def test_stock_fills_the_empty_shelves_and_counts_each_customer_once(shop):
    found = shop.stock(BEERS["beer"][:40], at=AT, top=40)
    assert {shelf(beer) for beer in found["beer"][:2]} == {2, 3}
    assert 145 <= found["customers"].sum() <= 155
    assert (found["customers"] <= found["appeals_to"]).all()
    offered = shop.stock(BEERS["beer"][:40], offered=["b0", "b45"], at=AT)
    assert offered["beer"].to_list() == ["b45"]


def test_beers_outside_the_head_are_linked_by_their_neighbours(monkeypatch):
    monkeypatch.setattr(links.Links.fit.__func__, "__defaults__", (8,))
    model = nextpour.train(ORDERS["user", "beer"])
    assert model.choice.links.graph.dense.shape == (8, 8)
    assert on_own_shelf(everyone(model, top=5)) > 0.97


def test_one_seed_gives_one_model_on_any_threads_and_in_any_order(shop, monkeypatch):
    monkeypatch.setenv("NEXTPOUR_THREADS", "1")
    again = pickle.loads(pickle.dumps(nextpour.train(ORDERS.reverse())))
    for name, values in shop.choice.arrays().items():
        assert np.array_equal(values, again.choice.arrays()[name]), name


def with_secret(beer):
    """Two people have had a rare beer and this one."""
    rows = [{"user": user, "beer": one} for user in "xy" for one in ("rare", "b0", beer)]
    return nextpour.train(pl.concat([ORDERS["user", "beer"], pl.DataFrame(rows)]))


def test_a_stranger_learns_nothing_of_what_few_have_had():
    model, history = with_secret("b79"), [{"beer": "rare"}]
    assert {"b0", "b79"} <= set(model.recommend(history=history, top=3)["beer"])
    assert "b79" not in model.public().recommend(history=history)["beer"]
    assert "b79" not in model.public().recommend(history=[{"beer": "b0"}], top=25)["beer"]
    assert model.public().similar("rare", by="together").is_empty()


def test_a_stranger_is_not_offered_old_rare_beers_as_new_ones():
    def place_of_the_first(time):
        rare = BEERS.head(10).with_columns(
            beer="rare" + pl.col("beer"), name="Old" + pl.col("name"), user=pl.lit("u0"), time=time
        )
        model = nextpour.train(pl.concat([ORDERS, rare], how="diagonal")).public()
        offered = model.recommend(history=[{"beer": "b0"}], at=AT, top=89)["beer"]
        return offered.str.starts_with("rare").arg_max()

    assert place_of_the_first(AT) < 25 < place_of_the_first(START - timedelta(days=900))


def test_the_links_of_people_who_are_taken_out_go_with_them():
    """Five people are enough for a link to be shown to strangers."""
    orders, gone = ORDERS["user", "beer"], list("vwxyz")
    secret = pl.DataFrame({"user": user, "beer": beer} for user in gone for beer in ("b0", "b79"))
    model = nextpour.train(pl.concat([orders, secret])).without_users(gone)
    assert len(model.had) == ORDERS.height
    for name, values in nextpour.train(orders).choice.links.arrays().items():
        assert np.array_equal(values, model.choice.links.arrays()[name]), name


def test_predict_says_that_a_model_of_orders_has_no_ratings(shop, tmp_path, cli):
    shop.save(tmp_path / "shop.model")
    ORDERS.head(3).write_csv(tmp_path / "pairs.csv")
    said = cli("predict", tmp_path / "shop.model", tmp_path / "pairs.csv").stderr
    assert "trained on no ratings" in said
    assert "new to the model" not in said


def test_evaluate_judges_lists_beside_the_most_popular():
    row = nextpour.evaluate(ORDERS, split="future").row(0, named=True)
    assert (row["algorithm"], row["rmse"]) == ("choice", None)
    assert row["ndcg"] > 2 * row["popular_ndcg"]
    assert row["recall"] > 2 * row["popular_recall"]
    assert row["catalogue_coverage"] > row["popular_catalogue_coverage"]
    assert row["novelty"] > row["popular_novelty"]


def test_a_learned_drinker_stands_in_for_a_history(rated, shop):
    history = [{"beer": "b0", "rating": 5}, {"beer": "b2", "rating": 4}]
    drinker = nextpour.learn(history, model=rated)
    assert_frame_equal(*(rated.recommend(history=one, at=AT) for one in (drinker, history)))
    with pytest.raises(nextpour.NextpourError, match="already learned"):
        shop.recommend(history=drinker)


def test_similar_users_need_ratings_and_say_so(shop, caplog):
    assert shop.similar(user="u0").is_empty()
    assert "'u0' has none" in caplog.text
