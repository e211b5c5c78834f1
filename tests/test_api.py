import json
import subprocess
import sys

import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError

RATINGS = nextpour.synthesize(500)


@pytest.fixture
def ratings(tmp_path):
    RATINGS.write_csv(tmp_path / "ratings.csv")
    return tmp_path / "ratings.csv"


def test_settings_overrule_the_preset(cli, ratings, tmp_path):
    options = ["--algorithm", "temporal", "--preset", "paper", "--set", "factors=2", "--json"]
    summary = json.loads(cli("train", ratings, "-o", tmp_path / "m", *options).stdout)
    assert (summary["options"]["factors"], summary["options"]["bins"]) == (2, 60)
    assert summary == nextpour.load(tmp_path / "m").summary()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"algorithm": "tempral"}, "Did you mean 'temporal'"),
        ({"preset": "slow"}, "no preset 'slow'"),
        ({"factor": 3}, "Did you mean 'factors'"),
        ({"factors": -3}, "cannot take factors=-3"),
        ({"seed": -1}, "whole number"),
    ],
)
def test_wrong_options_are_named(keywords, message):
    with pytest.raises(InputError, match=message):
        nextpour.train(RATINGS, **keywords)


def test_a_model_never_replaces_its_own_ratings(cli, ratings):
    before = ratings.read_bytes()
    assert "also an input" in cli("train", ratings, "-o", ratings).stderr
    assert ratings.read_bytes() == before


def test_an_unseen_beer_takes_the_closest_style_that_the_site_has():
    catalogue = nextpour.train(RATINGS, "mean").catalogue
    for foreign, own in [("Stout - Russian Imperial", "Imperial Stout"), ("NEIPA", "American IPA")]:
        assert catalogue.styles[catalogue.style_position(foreign)] == own
    assert catalogue.style_position("Dry Cider") == -1


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".json"])
def test_predictions_are_written_by_extension(cli, ratings, suffix, tmp_path):
    model, output = nextpour.train(RATINGS, "offsets"), tmp_path / f"out{suffix}"
    model.save(tmp_path / "m")
    assert cli("predict", tmp_path / "m", ratings, "-o", output).returncode == 0
    written = getattr(pl, f"read_{suffix[1:]}")(output)
    assert written["predicted"].to_list() == pytest.approx(
        model.predict(RATINGS)["predicted"].to_list()
    )


def test_text_in_a_csv_cannot_run_as_a_formula(cli, tmp_path):
    table = pl.DataFrame({"user": ["=1+1", "@x", "-5"], "beer": "+ale", "rating": 4})
    nextpour.train(table, "mean").save(tmp_path / "m")
    table.write_parquet(tmp_path / "pairs.parquet")
    cli("predict", tmp_path / "m", tmp_path / "pairs.parquet", "-o", tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv")
    assert written["user"].to_list() == ["'=1+1", "'@x", "-5"]
    assert set(written["beer"]) == {"'+ale"}


def test_pairs_find_namesakes_by_their_brewery():
    table = pl.DataFrame(
        {
            "user": list("aabb"),
            "beer": "IPA",
            "brewery": ["Alder", "Birch"] * 2,
            "rating": [5, 2] * 2,
        }
    )
    result = nextpour.train(table, "offsets", preset="paper").predict(table)
    assert result["predicted"].to_list() == pytest.approx([5, 2, 5, 2], abs=0.01)


@pytest.fixture(scope="module")
def numbered():
    return RATINGS.with_columns(pl.col("user", "beer").str.extract(r"(\d+)").cast(pl.Int32))


def test_ids_come_back_in_the_type_that_they_were_given(numbered, tmp_path):
    nextpour.train(numbered, "temporal").save(tmp_path / "m")
    model, (user, beer) = nextpour.load(tmp_path / "m"), numbered.select("user", "beer").row(0)
    tables = [model.recommend(user), model.recommend(everyone=True), model.similar(beer)]
    tables += [model.similar(user=user), *model.factors()[:2]]
    for table in tables:
        assert {table.schema[name] for name in ("user", "beer") if name in table} == {pl.Int32}


def test_a_list_of_users_gets_their_rows_of_everyones_table(numbered):
    model = nextpour.train(numbered.cast({"user": pl.String}), "offsets")
    users = numbered["user"].unique().sort(descending=True).head(3).to_list()
    listed, everyone = model.recommend(users, top=2), model.recommend(everyone=True, top=2)
    assert listed["user"].to_list() == [user for user in users for _ in range(2)]
    assert set(listed.cast({"user": pl.String}).rows()) <= set(everyone.rows())
    assert model.recommend([]).columns == everyone.columns


def test_factors_give_the_users_taste_for_each_beer():
    model = nextpour.train(RATINGS.select("user", "beer", "rating"), preset="quick")
    users, beers, offset = model.factors()
    products = offset + beers["factors"].to_numpy() @ users["factors"].to_numpy()[0]
    pairs = beers.select("beer", user=pl.lit(users["user"][0]))
    new = ~pairs["beer"].is_in(RATINGS.filter(user=users["user"][0])["beer"].implode())
    assert (model.predict(pairs)["predicted"] - products).filter(new).abs().mean() < 0.01
    with pytest.raises(InputError, match="no factors"):
        nextpour.train(RATINGS, "mean").factors()


def test_a_retrain_loses_nothing(cli, tmp_path):
    reviews = nextpour.synthesize(1500, text=True)
    unrated = [{"beer": "new", "name": "Zorbo", "style": "Stout"}, {"beer": reviews["beer"][0]}]
    old = nextpour.train(
        reviews, "offsets", beers=unrated, site="taproom", scale=10, beer_damping=9
    )
    old.save(tmp_path / "m")
    old.ratings().select("user", "beer", "rating", "time").write_csv(tmp_path / "export.csv")
    cli("train", tmp_path / "export.csv", "--previous", tmp_path / "m", "-o", tmp_path / "m")
    again = nextpour.load(tmp_path / "m")
    assert again.summary() == old.summary()
    assert again.catalogue.beers.equals(old.catalogue.beers)
    assert again.similar(reviews["beer"][0]).equals(old.similar(reviews["beer"][0]))


def test_a_model_is_saved_again_without_one_user(tmp_path):
    model, user = nextpour.train(RATINGS, preset="quick"), RATINGS["user"][0]
    model.without_users([user]).save(tmp_path / "m")
    rest, others = nextpour.load(tmp_path / "m"), RATINGS.filter(pl.col("user") != user)
    assert user not in rest.users
    assert rest.ratings().equals(model.ratings().filter(pl.col("user") != user))
    before, after = (one.predict(others)["predicted"] for one in (model, rest))
    assert after.to_list() == pytest.approx(before.to_list(), abs=1e-3)


@pytest.mark.skipif(sys.platform == "win32", reason="has no such permissions")
def test_a_model_file_is_private_and_may_be_overwritten_once_loaded(tmp_path):
    nextpour.train(RATINGS, "offsets").save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600
    model = nextpour.load(tmp_path / "m")
    before = model.predict(RATINGS)
    (tmp_path / "m").write_bytes(b"")
    assert model.predict(RATINGS).equals(before)


def test_a_correction_shows_in_filters_and_results():
    model = nextpour.train(RATINGS, "offsets")
    row = model.catalogue.beers.head(1).with_columns(name=pl.lit("Zorbo"), style=pl.lit("Cider"))
    assert model.corrected(row).recommend(likes="stout", style="cider")["name"].to_list() == [
        "Zorbo"
    ]


@pytest.mark.parametrize("algorithm", ["bayes", "offsets"])
def test_a_stranger_cannot_read_a_beers_only_rating(algorithm):
    menu = [
        {"name": name, "brewery": name, "style": "Stout", "abv": 6.0} for name in ("Zorbo", "Quux")
    ]
    lone = [
        drink | {"beer": drink["name"], "user": RATINGS["user"][0], "rating": rating}
        for drink, rating in zip(menu, (5.0, 1.0), strict=True)
    ]
    model = nextpour.train(
        pl.concat([RATINGS, pl.DataFrame(lone)], how="diagonal_relaxed"),
        algorithm,
        preset="quick" if algorithm == "bayes" else None,
    )
    whole, public = (nextpour.pick(menu, model=m, at="2019-01-01") for m in (model, model.public()))
    assert whole["predicted"][0] > whole["predicted"][1]
    assert public["predicted"][0] == public["predicted"][1]
    assert "1 rating" not in " ".join(public["reasons"].explode())


@pytest.mark.parametrize("user", ["12", 12, [12], iter(["12"])])
def test_one_user_is_left_out_however_they_are_given(user):
    rows = [{"user": str(who), "beer": "a", "rating": 1 + who % 5} for who in (1, 2, 12)]
    assert nextpour.train(rows, "mean").without_users(user).users.to_list() == ["1", "2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nextpour.train(RATINGS, object()), "Only evaluate and tune take"),
        (lambda: nextpour.learn(model=RATINGS), "not this DataFrame"),
        (lambda: nextpour.rank(nextpour.learn(), "taps.txt"), r"For files, use pick\(\)"),
        (lambda: nextpour.pick([{"name": "Stout"}], top="3"), "top is '3'"),
        (lambda: nextpour.train([("a", "b", 4)]), "each a mapping from column to value"),
    ],
)
def test_a_value_of_the_wrong_type_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("code", "spared"),
    [
        ("from nextpour.cli.main import make_app; make_app()", "rich"),
        ("import nextpour.api", "nextpour.reading.menus.read"),
    ],
)
def test_starting_loads_only_what_it_needs(code, spared):
    check = f"{code}; import sys; assert {spared!r} not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
