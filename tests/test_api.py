import json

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
