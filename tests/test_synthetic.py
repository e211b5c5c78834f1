import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError
from nextpour.synthetic import EFFECTS


@pytest.mark.parametrize(("count", "users", "beers"), [(1, 1, 1), (60, 6, 10), (5_000, 90, 400)])
def test_it_gives_the_size_asked_for_with_no_pair_twice(count, users, beers):
    table = nextpour.synthesize(count, users=users, beers=beers)
    assert table.height == table.n_unique(["user", "beer"]) == count
    assert table["user"].n_unique() == users
    assert table["rating"].is_between(0, 5).all()


def test_every_row_says_that_it_is_synthetic():
    table = nextpour.synthesize(200, text=True)
    for column in ("user", "beer", "name", "brewery", "text"):
        assert table[column].str.contains("(?i)^synthetic").all()


def test_the_seed_decides_the_result():
    assert nextpour.synthesize(300, seed=1).equals(nextpour.synthesize(300, seed=1))
    assert not nextpour.synthesize(300, seed=1).equals(nextpour.synthesize(300, seed=2))


@pytest.mark.parametrize(
    ("effect", "owner", "period"),
    [
        ("user_drift", "user", "%Y"),
        ("beer_drift", "beer", "%Y"),
        ("user_month", "user", "%m"),
        ("beer_month", "beer", "%m"),
        ("hour", "user", "%H"),
    ],
)
def test_each_effect_is_planted_where_its_name_says(effect, owner, period):
    plain = nextpour.synthesize(20_000, effects=[])
    table = nextpour.synthesize(20_000, effects=[effect])
    change = table.with_columns(pl.col("rating") - plain["rating"])
    explained = pl.col("rating").mean().over(owner, pl.col("time").dt.strftime(period))
    assert change["rating"].std() == pytest.approx(EFFECTS[effect], rel=0.4)
    assert change.select(pl.corr("rating", explained)).item() > 0.8


def test_impossible_requests_are_refused():
    with pytest.raises(InputError, match="no beer twice"):
        nextpour.synthesize(100, users=3, beers=3)
    with pytest.raises(InputError, match="no effect 'tide'"):
        nextpour.synthesize(100, effects=["tide"])
