from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from nextpour.errors import InputError
from nextpour.reading.history import read_history
from nextpour.reading.pairs import read_pairs
from nextpour.reading.ratings import read_ratings

PLAIN = {"user": "a", "beer": "b", "name": "B", "abv": 5, "rating": 4, "time": "2020-01-01"}
ODD = [
    *(pl.Series([value, None]) for value in (True, b"x", [1], {"a": 1}, Decimal("4.5"), -(2**63))),
    *(pl.Series([value, None]) for value in (date(2020, 1, 1), time(20), timedelta(1), 1e308)),
    pl.Series([None, None]),
    pl.Series([float("nan"), float("-inf")]),
    pl.Series(["4", "x"], dtype=pl.Enum(["x", "4"])),
    pl.Series([object(), None], dtype=pl.Object),
]


@pytest.mark.parametrize("cells", ODD, ids=lambda cells: str(cells.dtype))
def test_a_column_of_any_type_is_read_or_refused(cells):
    for name in PLAIN:
        frame = pl.DataFrame([PLAIN] * 2).with_columns(cells.alias(name))
        assert read_pairs(frame).rows.height == 2
        for read in (read_ratings, read_history):
            with suppress(InputError):
                assert 0 <= read(frame).rows["rating"].max() <= 5
