"""Files that earlier releases wrote, from synthetic ratings, still open whole."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import nextpour
from nextpour.models.file import FORMAT_VERSION

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_file_predicts_as_it_did(algorithm, version):
    folder = RELEASED / f"v{version}"
    model = nextpour.load(folder / f"{algorithm}.model")
    expected = pl.read_parquet(folder / "predictions.parquet").filter(algorithm=algorithm)
    found = model.predict(expected.drop("predicted", "low", "high", "fallback"))
    assert_frame_equal(found, expected.select(found.columns), abs_tol=1e-4)
    assert model.ratings().height == 300
    assert (model.flavours is not None) == (algorithm == "bayes")


def test_a_file_from_before_the_model_of_choice_recommends_and_can_be_saved(algorithm, tmp_path):
    model = nextpour.load(RELEASED / "v1" / f"{algorithm}.model")
    lists = model.recommend(everyone=True, top=3)
    assert lists["user"].n_unique() > 10
    assert lists.join(model.ratings(), ["user", "beer"]).is_empty()
    model.save(tmp_path / "saved")
    assert (
        nextpour.load(tmp_path / "saved")
        .recommend(everyone=True, top=3)["beer"]
        .equals(lists["beer"])
    )


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_a_released_file_gives_the_lists_that_it_did(algorithm, version):
    model = nextpour.load(RELEASED / f"v{version}" / f"{algorithm}.model")
    expected = pl.read_parquet(RELEASED / f"v{version}" / "lists.parquet").filter(
        algorithm=algorithm
    )
    found = model.recommend(everyone=True, at="2020-01-01", top=3, repeats=True)
    assert_frame_equal(found["user", "position", "beer"], expected.drop("algorithm"))
    assert model.summary()["unrated"] > 0
