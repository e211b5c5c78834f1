import csv
import io
from contextlib import nullcontext
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.errors import InputError
from nextpour.output import write_table
from nextpour.progress import watching
from nextpour.reading.beers import read_beers
from nextpour.reading.pairs import read_pairs
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Hints, Scale, Upload
from nextpour.reading.values import restore_ids
from nextpour.synthetic import synthesize


def triples(ratings):
    users, beers = ratings.users, ratings.beers["beer"]
    return [(users[row[0]], beers[row[1]], row[2]) for row in ratings.rows.rows()]


def test_ids_are_text(saved):
    ids = ["7", "007", "NA", "a b/ü", "null", "1e3", "7.5"]
    ratings = read_ratings(saved("user,beer,rating\n" + "".join(f"{i},{i},4\n" for i in ids)))
    assert triples(ratings) == [(i, i, 4) for i in ids]
    assert ratings.users.to_list() == ratings.beers["beer"].to_list() == sorted(ids)


@pytest.mark.parametrize(
    "spelling", [1200, 1200.0, "1200", " 1200 ", "1200.0", "1,200", "1.2e+03", "１２００"]
)
def test_one_id_however_it_was_saved(spelling):
    rows = [{"user": id_, "beer": id_, "rating": 4} for id_ in (spelling, "1200")]
    assert triples(read_ratings(rows)) == [("1200", "1200", 4)] * 2
    assert read_pairs(rows[:1]).rows.select("user", "beer").row(0) == ("1200", "1200")


def test_ids_with_a_point_between_thousands(saved):
    ratings = read_ratings(saved("user;beer;rating\n7;10.001;4\n15.000;10.002;3,5\n"))
    assert triples(ratings) == [("7", "10.001", 4), ("15000", "10.002", 3.5)]


def test_a_numbered_table_of_pairs_has_a_header(saved):
    assert read_pairs(saved(",user,item\n0,7,8\n1,7,9\n")).rows["beer"].to_list() == ["8", "9"]


def test_long_ids_keep_every_digit():
    frame = pd.DataFrame({"user": [2**63 + 1, 2**63 + 2], "beer": [2**70, 1], "rating": [4, 3]})
    assert triples(read_ratings(frame))[0] == (str(2**63 + 1), str(2**70), 4)


def test_our_own_csv_comes_back(tmp_path):
    frame = pl.DataFrame({"user": ["@sam"], "beer": ["=1+1"], "rating": [4]})
    write_table(frame, tmp_path / "out.csv")
    assert triples(read_ratings(tmp_path / "out.csv")) == frame.rows()


def test_rows_left_out_are_counted_by_reason(saved):
    ratings = read_ratings(
        saved(
            "user,beer,rating\na,x,4\na,x,2\nb,y,3\nb,x,5\n,x,4\n ,x,4\nc,,4\nd,z,\nd,z,NaN\n"
            "d,z,inf\nd,z,45\nd,z,good\nd,z,4,5\n,,\n"
        )
    )
    assert triples(ratings) == [("a", "x", 4), ("a", "x", 2), ("b", "y", 3), ("b", "x", 5)]
    assert (ratings.users.to_list(), ratings.beers.height) == (["a", "b"], 2)
    assert ratings.scale == Scale(1, 5)
    assert ratings.report.left_out == {
        "no user": 2,
        "no beer": 1,
        "no rating": 2,
        "rating is infinite": 1,
        "rating outside 0 to 5, such as 45": 1,
        "rating is not a number, such as 'good'": 1,
        "more cells than the header has": 1,
    }
    assert any("table.csv: left out 2 rows: no user." in n.cause for n in ratings.report.notes)


def test_a_stray_or_missing_date_costs_no_rating():
    times = [datetime(2020, 1, 1), datetime(1970, 1, 1), None, datetime(2021, 1, 1)]
    ratings = read_ratings(
        {"user": [1] * 4, "beer": [1, 2, 3, 4], "rating": [4] * 4, "time": times}
    )
    assert ratings.rows["time"].to_list() == [times[0], None, None, times[3]]


def test_each_attribute_comes_from_the_first_row_that_has_it(small_blocks):
    rows = [{"user": 1, "beer": "Old Tom", "rating": 4}] * 20
    rows += [rows[0] | {"style": "Mild"}, rows[0] | {"style": "Stout", "abv": "3,5%"}]
    frame = pl.DataFrame(rows)
    assert read_ratings(frame).beers.rows() == [("Old Tom", "Old Tom", None, "Mild", 3.5)]


@pytest.mark.parametrize(
    "lines",
    [
        ['12" Ale', '7" Single'],
        ['"Shabadoo" Ale', 'Say "hi"'],
        ['"Unclosed', "Next"],
        ["First", '"Unclosed'],
    ],
)
def test_a_stray_quote_spoils_no_row(saved, lines):
    text = "user,beer,rating,note\n" + "".join(f"a,{line},4,x\n" for line in lines)
    assert [beer for _, beer, _ in triples(read_ratings(saved(text)))] == lines


@pytest.mark.parametrize("heading", ["beer", "name"])
def test_namesakes_from_different_breweries_are_different_beers(heading):
    rows = [
        ("IPA", "Alder", "IPA (Alder)"),
        ("IPA", "Birch Brewing Co.", "IPA (Birch)"),
        ("IPA", "Birch", "IPA (Birch)"),
        ("IPA", None, "IPA"),
        ("Night Ferry", "Alder", "Night Ferry"),
        ("Night Ferry", "ALDER Brewery", "Night Ferry"),
        ("Night Ferry", None, "Night Ferry"),
    ]
    names, breweries, ids = map(list, zip(*rows, strict=True))
    table = {"user": list("abcdefg"), heading: names, "brewery": breweries, "rating": [4] * 7}
    ratings = read_ratings(table)
    assert [beer for _, beer, _ in triples(ratings)] == ids
    assert ratings.beers["name"].to_list() == ["IPA", "IPA", "IPA", "Night Ferry"]


def test_batches_of_different_types_join(saved, small_blocks):
    rows = "a,x,4.1,2020-04-03 20:15\n" * 99 + "a,x,3/5,13 April 2020\n"
    ratings = read_ratings(saved("user,beer,rating,date\n" + rows))
    assert ratings.rows.drop("user", "beer")[[0, -1]].rows() == [
        (pytest.approx(4.1), datetime(2020, 4, 3, 20, 15)),
        (3, datetime(2020, 4, 13)),
    ]


def test_untappds_zero_is_unrated_only_for_untappd():
    rows = {"user": [1, 1], "beer": [1, 2], "rating": [0, 4]}
    assert read_ratings(rows).rows.height == 2
    ratings = read_ratings(rows, site="Untappd")
    assert (ratings.rows.height, ratings.site) == (1, "untappd")


def test_text_and_kept_columns_come_only_on_request():
    rows = [{"user": 1, "beer": 2, "rating": 4, "Review": "Pine &amp; lime", "Is Test": True}]
    assert read_ratings(rows).rows.columns == ["user", "beer", "rating"]
    full = read_ratings(rows, text=True, keep=["is_test"]).rows
    assert full.select("text", "is_test").row(0) == ("Pine & lime", True)


def test_reviews_need_no_user_or_rating():
    rows = [{"beer": 1, "text": "Pine", "rating": 4}, {"beer": 2, "text": "Lime"}]
    assert read_ratings(rows, need=("beer", "text")).rows.rows() == [
        (0, 4, "Pine"),
        (1, None, "Lime"),
    ]
    with pytest.raises(InputError, match="no user column"):
        read_ratings(rows)


def test_beers_in_a_table_of_their_own(saved):
    rows = {"user": [1, 1], "item": [7.0, 9.0], "rating": [4, 3], "style": ["Ale", "Gose"]}
    beers = saved("ID;Title;Family\n7;Old Tom;Mild\n10;Unrated;Stout\n")
    ratings = read_ratings(rows, Hints(column={"style": "family"}), beers=beers)
    assert ratings.beers.select("beer", "name", "style").rows() == [
        ("10", "Unrated", "Stout"),
        ("7", "Old Tom", "Mild"),
        ("9", None, "Gose"),
    ]
    assert triples(ratings) == [("1", "7", 4), ("1", "9", 3)]
    assert "lacks 1 rated beer, such as '9'" in ratings.report.notes[0].cause
    assert read_beers(beers)["beer"].to_list() == ["10", "7"]
    with pytest.raises(InputError, match="none of the rated beers"):
        read_ratings(rows, beers=[{"id": 1, "name": "Other"}])
    only_unrated = read_ratings(rows, beers=[{"beer": 1, "name": "Other"}])
    assert only_unrated.beers["beer"].to_list() == ["1", "7", "9"]


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "folder"])
def test_batches_change_nothing(tmp_path, form, request):
    frame = synthesize(120, text=True).with_columns(text=pl.col("text") + ',\n"and" more')
    whole = read_ratings(frame, text=True)
    path = tmp_path / "a [1].data"
    if form == "folder":
        frame.with_columns(part=pl.int_range(120) // 50).write_parquet(path, partition_by="part")
    else:
        getattr(frame, f"write_{form.replace('jsonl', 'ndjson')}")(path)
    request.getfixturevalue("small_blocks")
    steps, totals = [], []
    with watching(lambda _, total: totals.append(total) or nullcontext(steps.append)):
        parts = read_ratings(path, text=True)
    assert parts.rows.equals(whole.rows) and parts.beers.equals(whole.beers)
    assert len(steps) > 5 and [sum(steps)] == totals[-1:]


def test_a_late_row_settles_the_dates_and_may_be_in_another_encoding(saved, small_blocks):
    text = "user,beer,rating,date\n" + "a,x,4,03/04/2020\n" * 5000 + "é,x,4/5,04/13/2020\n"
    ratings = read_ratings(saved(text.encode("cp1252")))
    assert ratings.rows["time"][0] == datetime(2020, 3, 4)
    assert triples(ratings)[-1] == ("é", "x", 4)


def test_pairs_keep_every_row_and_the_callers_columns(saved):
    pairs = read_pairs(saved("User,Item,Rating,*\n007,1,4,a\n,2,,b\n\n007,1,3.5,c\n"))
    assert pairs.rows.select("user", "beer").rows() == [("007", "1"), (None, "2"), ("007", "1")]
    assert pairs.given.columns == ["User", "Item", "Rating", "*"]
    assert pairs.given["Rating"].to_list() == [4, None, 3.5]
    assert read_pairs(pl.DataFrame({"user": [None], "beer": [None]})).rows.height == 1
    assert read_pairs(saved("user,beer\n")).rows.height == 0
    with pytest.raises(InputError, match="every pair must get an answer"):
        read_pairs(saved("user,beer\na,Hello, 2\nb,c\n"))


@pytest.mark.parametrize("content", ["user,beer,rating\n", "user,beer,rating\na,b,c\n"])
def test_no_usable_rows(saved, content):
    with pytest.raises(InputError, match="no usable rows"):
        read_ratings(saved(content))


IDS = st.text("ab7 ü,;\t|\"'\n#", min_size=1, max_size=6).map(lambda text: f"<{text}>")


@given(
    st.lists(st.tuples(IDS, IDS, st.sampled_from([0.5, 3, 4.25, 5])), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_comes_back(rows, separator, encoding, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("user", "beer", "rating"), *rows]
    )
    assert triples(read_ratings(Upload("t", text.getvalue().encode(encoding)))) == rows


@pytest.mark.parametrize("name", ["snap-timed", "ratebeer-timed"])
def test_real_reviews_lose_nothing(real_data, name):
    path = real_data / "reviews" / f"{name}.parquet"
    ratings, raw = read_ratings(path), pl.read_parquet(path)
    assert ratings.users.gather(ratings.rows["user"]).equals(raw["user"])
    assert ratings.rows["time"].equals(raw["time"])
    assert ratings.rows["rating"].equals(raw["rating"].cast(pl.Float32))


@pytest.mark.parametrize("separator", ["\t", "::", ",", ";"])
@pytest.mark.parametrize("width", [3, 4])
def test_movielens_layouts_need_no_header(saved, separator, width, small_blocks):
    rows = [(str(n % 7), str(n), n % 5 + 1, 881250949 + n) for n in range(200)]
    text = "".join(separator.join(map(str, row[:width])) + "\n" for row in rows)
    ratings = read_ratings(saved(text, "u.data"))
    assert triples(ratings) == [row[:3] for row in rows]
    assert "no header" in ratings.report.notes[0].cause
    if width == 4:
        assert ratings.rows["time"][0] == datetime(1997, 12, 4, 15, 55, 49)
    assert read_pairs(saved(text)).rows.height == 200


def test_words_with_no_header_are_not_taken_for_ids(saved):
    with pytest.raises(InputError, match="no user, beer or rating column"):
        read_ratings(saved("Orval,Pale,4\nDuvel,Blond,5\n"))


def test_a_sites_zeros_are_unrated_only_among_many_high_ratings():
    def read(ratings, **hints):
        rows = {"user": [1] * len(ratings), "beer": [*range(len(ratings))], "rating": ratings}
        return read_ratings(rows, Hints(**hints)).rows["rating"].min()

    many = [0] * 10 + [3, 4, 5] * 10
    assert [read(many), read(many, scale=5), read([0, 3, 4, 5])] == [3, 0, 0]


@pytest.mark.parametrize("dtype", [pl.Int64, pl.UInt32, pl.Float64, pl.String])
def test_ids_go_back_to_the_type_that_they_came_in(dtype):
    frame = pl.DataFrame({"user": [10, 9], "beer": ["7", "x"], "rating": 4}).cast({"user": dtype})
    ratings = read_ratings(frame)
    assert read_pairs(frame).id_types == ratings.id_types
    result = pl.DataFrame({"user": ratings.users, "beer": ratings.beers["beer"]})
    assert restore_ids(result, ratings.id_types).equals(frame["user", "beer"])
    assert restore_ids(result, ratings.id_types).schema["user"] == dtype
    later = pl.DataFrame({"user": ["10", "007"]})
    assert restore_ids(later, ratings.id_types)["user"].to_list() == ["10", "007"]


@pytest.mark.parametrize("heading", ["beer", "name", "Product"])
def test_a_table_of_only_new_beers_where_names_are_the_ids(heading):
    rows, new = {"user": [1], "beer": ["Old Tom"], "rating": [4]}, {heading: ["New Moon"]}
    assert read_ratings(rows, beers=new).beers["beer"].to_list() == ["New Moon", "Old Tom"]
    with pytest.raises(InputError, match="none of the rated beers"):
        read_ratings(rows | {"beer": [7]}, beers=new)


def test_a_no_break_space_makes_no_second_beer():
    beers = ["Old\xa0Tom", "Old Tom", "New\xa0Moon", "Red Kite"]
    listed = {"beer": ["New Moon", "Red\xa0Kite"], "style": ["Mild", "Gose"]}
    read = read_ratings({"user": [1, 2, 3, 4], "beer": beers, "rating": [4] * 4}, beers=listed)
    assert read.beers["beer", "style"].rows() == [
        ("New\xa0Moon", "Mild"),
        ("Old Tom", None),
        ("Red Kite", "Gose"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Email,Lineitem quantity,Lineitem name,Lineitem sku\n#1001,a@example.org,2,Old Tom,7",
        "Customer ID,Name,Product ID,Product name\n1,A Customer,7,Old Tom",
        "Customer ID,Product ID,Product,Quantity\n1,7,Old Tom,2",
    ],
)
def test_a_shops_export_gives_the_beers_name(saved, text):
    assert read_ratings(saved(text), unrated=True).beers["beer", "name"].rows() == [
        ("7", "Old Tom")
    ]
