import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.errors import InputError
from nextpour.reading.values import parse_number, parse_rating, read_scores


def scores(cells, top=None, **options):
    return read_scores(pl.Series(cells, strict=False), top, "file", **options)


@pytest.mark.parametrize(
    ("values", "top", "strays"),
    [
        ([1, 1], 5, 0),
        ([4, 3.5, 45], 5, 1),
        ([4, 4.5, 3, 45, 375], 5, 2),
        ([4, 3, -1], 5, 1),
        ([3, 4, 5, 7, 4], 10, 0),
        ([8], 10, 0),
        ([4.25] * 40 + [7], 5, 1),
        ([7, 8, 6.5, 85], 10, 1),
        ([0] * 90 + [7, 8, 5], 10, 0),
        ([13, 9, 17], 20, 0),
        ([85, 4, 92], 100, 0),
        ([85, 70, 920], 100, 1),
    ],
)
def test_the_usual_scale_that_fits(values, top, strays):
    found = scores(values)
    assert (found.top, found.values.null_count(), found.faults.total()) == (top, strays, strays)


@pytest.mark.parametrize(
    ("cells", "values", "top"),
    [
        (["4/5", "3,5 / 5"], [4, 3.5], 5),
        (["4/10", "3 out of 10", "5"], [4, 3, 5], 10),
        (["4", "3.5", "8/10"], [4, 3.5, 4], 5),
        (["13/20"], [13], 20),
        (["85%", "60 %"], [85, 60], 100),
        (["★★★★☆", "★★½", "⭐️⭐️", "***", "☆☆☆☆☆"], [4, 2.5, 2, 3, 0], 5),
        (["3½ stars", "4 1/2", "1/2", "４", "4+", "4 (flat)"], [3.5, 4.5, 2.5, 4, 4, 4], 5),
        (["4", "n/a", "", "-", "#DIV/0!", "NaN", None], [4, *[None] * 6], 5),
    ],
)
def test_ratings_as_people_write_them(cells, values, top):
    found = scores(cells)
    assert (found.values.to_list(), found.top, found.faults) == (values, top, {})


@pytest.mark.parametrize("cell", ["3-4", "had 2 pints", "4/0", "2024-04-05", "inf", "4,5,1"])
def test_what_is_no_rating_is_counted(cell):
    found = scores(["4", cell])
    assert (found.values.to_list(), found.faults.total()) == ([4, None], 1)


def test_a_given_scale_rules():
    assert scores([3, 4], 7).top == 7
    assert scores(["13/20"], 10).values[0] == 6.5
    assert scores(["13/20"], fractions_of=5).values[0] == 3.25


@pytest.mark.parametrize(
    ("values", "top"), [([750, 900], None), ([8, 9, 4], 5), ([4], 0), ([4], -5)]
)
def test_a_scale_that_cannot_be_right_is_refused(values, top):
    with pytest.raises(InputError, match="scale=10"):
        scores(values, top)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5,5 %", 5.5),
        ("ABV: 12%", 12),
        (".5", 0.5),
        ("1,234.5", 1234.5),
        ("5-6%", None),
        ("", None),
    ],
)
def test_the_one_number_in_a_cell(text, value):
    assert parse_number(text) == value


@given(st.text("0123456789.,/ -%½★☆*e²٣outf()") | st.text())
def test_any_text_gives_a_number_or_none(text):
    assert all(isinstance(x, float | None) for x in (*parse_rating(text), parse_number(text)))
    assert scores(["4", "3", "5", text]).values[:3].to_list() == [4, 3, 5]
