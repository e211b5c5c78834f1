import pytest

import nextpour


@pytest.mark.parametrize(
    ("name", "algorithms", "best_peer"),
    [
        ("snap-timed", "temporal", 0.6218),
        ("ratebeer-timed", "temporal", 0.5666),
        ("snap-1m", "item-knn,user-knn", 0.598),
    ],
)
def test_defaults_beat_the_peers(name, algorithms, best_peer, real_data):
    path = real_data / "reviews" / f"{name}.parquet"
    assert nextpour.evaluate(path, algorithms, split="column:test_random")["rmse"].max() < best_peer


@pytest.mark.parametrize("name", ["snap-timed", "ratebeer-timed"])
def test_time_terms_do_no_harm_in_the_future(name, real_data):
    path = real_data / "reviews" / f"{name}.parquet"
    offsets, temporal = nextpour.evaluate(path, "offsets,temporal", split="column:test_future")[
        "rmse"
    ]
    assert temporal < offsets
