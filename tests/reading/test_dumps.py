import gzip
from contextlib import suppress
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.errors import InputError
from nextpour.reading.formats import open_table
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Hints, Upload

REVIEW = b"""beer/name: Mud &#40;Aged&#41;: No. 2
beer/beerId: 5
beer/brewerId: 9
beer/ABV: -
beer/style: Stout
review/taste: 7/10
review/overall: 13/20
review/time: 1200000000
review/profileName: sam
review/text: Said the label: beer/name: Other

"""


@pytest.mark.parametrize(
    "save",
    [bytes, gzip.compress, bytes.rstrip, lambda data: data.replace(b"\n", b"\r\n")],
)
def test_a_snap_dump(saved, save, small_blocks):
    ratings = read_ratings(saved(save(REVIEW * 30)), text=True)
    when = datetime(2008, 1, 10, 21, 20)
    assert ratings.rows.rows() == [(0, 0, 3.25, when, "Said the label: beer/name: Other")] * 30
    assert ratings.beers.rows() == [("5", "Mud (Aged): No. 2", "9", "Stout", None)]
    assert ratings.scale.high == 5


def test_an_aspect_as_the_rating(saved):
    assert read_ratings(saved(REVIEW), Hints(column={"rating": "taste"})).rows["rating"][0] == 3.5


def test_stray_bytes_spoil_no_other_value(saved):
    users = ["Zoë".encode(), "Chloé".encode("cp1252"), b"x\x81", b"\xff\xfeab"]
    dump = b"".join(REVIEW.replace(b"sam", user) for user in users)
    assert read_ratings(saved(dump)).users.to_list() == ["Chloé", "Zoë", "x\ufffd", "ÿþab"]


def test_a_review_cut_short_borrows_nothing(saved):
    ratings = read_ratings(saved(REVIEW + REVIEW[:60] + b"\n" + REVIEW + REVIEW[:60]))
    assert (ratings.rows.height, ratings.report.left_out) == (2, {"no user": 2})


KEYS = {"name": "beer/name", "beer": "beer/beerId", "user": "review/profileName"}
VALUES = st.text("ab:/ é\t\"'", max_size=30).map(str.strip) | st.just("beer/name: x")


@given(
    st.lists(st.dictionaries(st.sampled_from(list(KEYS.values())), VALUES, min_size=1), max_size=6),
    st.sampled_from(["\n\n", "\n\n\n", "\r\n\r\n", "\nruns on\n\n"]),
)
def test_reviews_come_back_whatever_keys_they_lack(reviews, gap):
    reviews = [dict.fromkeys(KEYS.values(), "first"), *reviews]
    # Only the opening key keeps its place.
    ordered = [
        sorted(review.items(), key=lambda item: item[0] != "beer/name") for review in reviews
    ]
    text = gap.join("\n".join(f"{key}: {value}" for key, value in review) for review in ordered)
    read = open_table(Upload("dump", text.encode())).read(KEYS)
    assert read.rows() == [tuple(r.get(key) or None for key in KEYS.values()) for r in reviews]


@given(
    st.lists(st.tuples(st.integers(0, 450), st.integers(0, 60), st.binary(max_size=6)), max_size=4)
)
def test_a_mangled_dump_is_read_or_refused(edits):
    dump = REVIEW * 2
    for place, length, inserted in edits:
        dump = dump[:place] + inserted + dump[place + length :]
    with suppress(InputError):
        rows = read_ratings(Upload("dump", dump), text=True).rows
        assert 1 <= rows.height <= 2 and rows["rating"].min() >= 0


def test_literals_are_parsed_and_never_run(saved, tmp_path):
    marker = tmp_path / "ran"
    row = "{'user/profileName': 'sam', 'beer/beerId': '5', 'review/overall': %s}\n"
    ratings = read_ratings(saved(row % 4 + row % f"open({str(marker)!r}, 'w')" + "{}\n"))
    assert ratings.report.left_out == {"not valid as Python literals": 1}
    assert ratings.rows.height == 1 and not marker.exists()


@given(
    st.lists(
        st.text("ax41u\\'\" \t\n\x00\x85é😀{}", min_size=1) | st.none(), min_size=1, max_size=4
    )
)
def test_any_python_string_comes_back(texts):
    lines = "".join(f"{ ({'beer': 1, 'text': text})!r}\n" for text in texts)
    assert open_table(Upload("dump", lines.encode())).read(["text"])["text"].to_list() == texts


def test_a_broken_json_line_costs_only_itself(saved):
    row = '{"user": {"name": "sam"}, "beer": 5, "rating": 4}\n'
    ratings = read_ratings(saved(row * 2 + row[:20] + "\n" + row))
    assert (ratings.rows.height, ratings.users.to_list()) == (3, ["sam"])
    assert ratings.report.left_out == {"not valid as JSON Lines": 1}


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("snap-beeradvocate.txt", 13),
        ("snap-ratebeer.txt", 169),
        ("kaggle-beer_reviews.csv", 10_015),
        ("ucsd-python-literals.json", 300),
    ],
)
def test_real_dumps(real_data, saved, name, rows):
    path = real_data / "dumps" / name
    ratings = read_ratings(path)
    assert ratings.rows.height + sum(ratings.report.left_out.values()) == rows
    assert set(ratings.report.left_out) <= {"no user"} and ratings.scale.high == 5
    assert ratings.rows["time"].dt.year().is_between(1998, 2012).all(ignore_nulls=False)
    assert (
        not ratings.beers.select(pl.col("name", "style").str.contains("&#").any())
        .row(0)
        .count(True)
    )
    packed = saved(gzip.compress(path.read_bytes(), 1))
    taste = read_ratings(packed, Hints(column={"rating": "taste"})).rows
    assert taste["user"].equals(ratings.rows["user"])
    assert not taste["rating"].equals(ratings.rows["rating"])
