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
