import json

import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError, NotFoundError

RATINGS = nextpour.synthesize(5_000, users=100, beers=100, seed=2, text=True).with_columns(
    pl.col("beer").str.extract(r"(\d+)")
)
USER = RATINGS.group_by("user").len().sort("len", "user")["user"][0]
UNRATED = (
    RATINGS.filter(pl.len().over("beer") > 5, ~(pl.col("user") == USER).any().over("beer"))
    .select("beer", "name", "brewery")
    .unique(maintain_order=True)
)


@pytest.fixture(scope="module")
def model():
    return nextpour.train(RATINGS, preset="quick")


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    saved = tmp_path_factory.mktemp("site") / "site.model"
    model.save(saved)
    return saved


@pytest.mark.parametrize("form", ["list", "series", "lines", "column", "table", "typed"])
def test_among_takes_ids_or_names_in_any_form(model, form, tmp_path):
    stock, among = UNRATED.head(4), tmp_path / "stock.txt"
    among.write_text(
        {
            "lines": "\n".join(stock["beer"]),
            "column": stock.select("beer").write_csv(),
            "table": stock.write_csv(),
            "typed": "\n".join(f"{brewery}: {name}" for _, name, brewery in stock.rows()),
        }.get(form, "")
    )
    among = [int(beer) for beer in stock["beer"]] if form == "list" else among
    among = stock["beer"].to_pandas() if form == "series" else among
    assert set(model.recommend(USER, among=among)["beer"]) == set(stock["beer"])
    assert set(model.recommend(everyone=True, among=among)["beer"]) == set(stock["beer"])


def test_a_stocked_beer_that_the_model_lacks_is_scored_from_its_style(model):
    among = [{"name": "Night Ferry", "style": "Imperial Stout"}, *UNRATED.head(2).to_dicts()]
    result = model.recommend(USER, among=among)
    assert result["position"].to_list() == [1, 2, 3]
    assert "Night Ferry" in result["name"]
    assert result["predicted"].is_not_null().all()


def test_a_stock_lists_own_numbering_is_not_taken_for_the_models(model):
    among = [{"beer": UNRATED["beer"][0], "name": "House Lager", "brewery": "Corner Tap"}]
    assert model.recommend(USER, among=among)["name"].to_list() == ["House Lager"]


def test_no_top_ranks_every_unrated_beer(model):
    unrated = RATINGS["beer"].n_unique() - RATINGS.filter(user=USER).height
    assert model.recommend(USER, top=None).height == unrated


def test_filters_hold_for_one_user_and_for_everyone(model):
    for who in ({"user": USER}, {"everyone": True}):
        assert set(model.recommend(**who, style="stout")["style"]) == {"Imperial Stout"}
        assert 0 < model.recommend(**who, max_abv=5)["abv"].max() <= 5
    assert model.recommend(USER, top=4, varied=True)["style"].n_unique() == 4
    everyone = model.recommend(everyone=True, top=3, varied=True)
    assert everyone.filter(user=USER)["style"].n_unique() == 3


def test_a_history_rules_out_its_beers_and_shapes_the_list(model):
    beers = RATINGS.select("name", "brewery", "style").unique(maintain_order=True).head(50)
    for style in ("Gueuze", "Hefeweizen"):
        history = beers.with_columns(rating=2.5 + 2.25 * (pl.col("style") == style))
        result = model.recommend(history=history, top=3)
        assert result["style"][0] == style
        assert not set(result["name"]) & set(history["name"])


def test_flavour_words_find_beers(model):
    assert set(model.recommend(likes="banana, clove", top=3)["style"]) == {"Hefeweizen"}


def test_similar_beers_share_a_style_and_tasting_notes(model):
    stout = RATINGS.filter(style="Imperial Stout")["name"].mode().min()
    result = model.similar(stout.upper(), top=3)
    assert set(result["style"]) == {"Imperial Stout"}
    assert {"roasted", "coffee", "chocolate", "vanilla"} & set(result["shared_notes"][0])


def test_unclear_requests_say_what_is_needed(model):
    for call, error, message in [
        (model.recommend, InputError, "Say for whom"),
        (lambda: model.recommend(USER, everyone=True), InputError, "Say for whom"),
        (lambda: model.recommend(USER, top=0), InputError, "1 or more"),
        (lambda: model.recommend("nobody"), NotFoundError, "no user 'nobody'"),
        (model.similar, InputError, "either a beer or a user"),
        (lambda: model.similar("Zzyzx"), NotFoundError, "no beer 'Zzyzx'"),
        (lambda: model.similar(99_999), NotFoundError, "no beer '99999'"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_the_commands_give_what_the_functions_give(model, path, cli, tmp_path):
    picks = json.loads(cli("recommend", path, "--user", USER, "--json").stdout)["picks"]
    assert [pick["beer"] for pick in picks] == model.recommend(USER)["beer"].to_list()
    assert picks[0]["name"] in cli("recommend", path, "--user", USER).stdout
    alike = model.similar("7")
    assert json.loads(cli("similar", path, "--beer", 7, "--json").stdout) == alike.to_dicts()
    assert alike["name"][0] in cli("similar", path, "--beer", 7).stdout
    cli("recommend", path, "--everyone", "--at", "2019-05-01", "-o", tmp_path / "all.parquet")
    expected = model.recommend(everyone=True, reasons=True, at="2019-05-01")
    assert pl.read_parquet(tmp_path / "all.parquet").equals(expected)
