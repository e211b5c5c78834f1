"""Histories from APIs, without headers, in thumbs, in other encodings, and in several files."""

import io
import json
from datetime import date, datetime, time

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import nextpour
from nextpour.errors import InputError, Option
from nextpour.reading.columns import require_headings
from nextpour.reading.files import open_file
from nextpour.reading.formats import open_table
from nextpour.reading.history import read_history
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Hints, Upload


def options(read):
    return [note.option for note in read.report.notes]


def rated(ratings, hints=None, heading="rating"):
    rows = [{"name": f"Beer {n}", heading: rating} for n, rating in enumerate(ratings)]
    return read_history(rows, hints or Hints())


def item(number, rating, when="created_at"):
    return {
        when: f"Mon, 0{number} Jun 2020 20:00:00 +0000",
        "rating_score": rating,
        "user": {"uid": 5, "user_name": "sam", "first_name": "Secret"},
        "beer": {
            "bid": number,
            "beer_name": f"Beer {number}",
            "beer_style": "Mild",
            "beer_abv": 3.5,
            "rating_score": 3.617,
            "created_at": "Sat, 01 Jan 2011 10:00:00 +0000",
        },
        "brewery": {"brewery_id": 9, "brewery_name": "Hill", "rating": {"rating_score": 3.2}},
        "venue": {"venue_name": "Secret"} if number == 1 else [],
        "toasts": {"count": 0, "items": []},
    }


def answer(items, under="checkins"):
    return {"meta": {"code": 200}, "notifications": [], "response": {under: {"items": items}}}


ITEMS = [item(1, 4.25), item(2, 0)]
API = {
    "check-ins": json.dumps(answer(ITEMS)),
    "distinct beers": json.dumps(
        answer([item(1, 4.25, "first_created_at"), item(2, 0, "first_created_at")], "beers")
    ),
    "items alone": json.dumps(ITEMS),
    "pages": json.dumps([answer(ITEMS[:1]), answer(ITEMS[1:]), answer([])]),
    "an item a line": "".join(json.dumps(each) + "\n" for each in ITEMS),
    "a page a line": "".join(json.dumps(answer([each])) + "\n" for each in ITEMS),
    "flattened by pandas": pd.json_normalize(ITEMS).to_csv(),
}


@pytest.mark.parametrize("form", API)
def test_untappds_api(saved, form):
    history = read_history(path := saved(API[form]))
    assert history.rows.rows() == [
        (str(n), f"Beer {n}", "Hill", "Mild", 3.5, None, 3.617, rating, datetime(2020, 6, n, 20))
        for n, rating in [(1, 4.25), (2, None)]
    ]
    assert history.site == "untappd" and not history.report.notes
    assert "Secret" not in repr(history.rows.rows())
    assert nextpour.inspect(path).kind == "history"


def test_a_wish_list_from_the_api_has_only_the_crowds_ratings(saved):
    wishes = [{key: ITEMS[0][key] for key in ("created_at", "beer", "brewery")}]
    with pytest.raises(InputError, match="wish list"):
        read_history(saved(json.dumps(answer(wishes, "beers"))))


@pytest.mark.parametrize("checkins", [[{"name": "A", "rating": 4}], []])
def test_the_check_ins_beside_a_tap_list(saved, checkins):
    drink = {"name": "B", "brewery": "Hill", "style": "Mild", "abv": 3, "price": 4}
    document = {"tap_list": {"drinks": [drink] * 3}, "checkins": checkins}
    assert read_history(saved(json.dumps(document))).rows["name", "rating"].to_dicts() == checkins


def test_a_venues_dated_feed_is_no_history(saved):
    feed = {
        "items": [{"untappd_id": 1, "name": "A", "rating": "3.617", "created_at": "2020-01-01"}]
    }
    with pytest.raises(InputError, match="crowd's ratings"):
        read_history(saved(json.dumps(feed)))


@pytest.mark.parametrize(
    "row",
    [
        {"score": 4, "beer": {"name": "A", "style": {"name": "Mild"}, "brewery": {"name": "Hill"}}},
        {"id": "r1", "fields": {"Beer name": "A", "Style": "Mild", "Brewer": "Hill", "Stars": 4}},
        {"rating": {"value": 4}, "item": {"name": "A", "type": "Mild"}, "brewery": "Hill"},
        {"rating": 4, "beer": {"name": "A", "style": "Mild", "rating": 2, "brewery": "Hill"}},
        {"beer": {"name": "A", "style": "Mild", "rating": 4, "brewery": "Hill"}},
    ],
)
def test_nested_rows(row):
    rows = read_history([row]).rows
    assert rows.select("beer", "name", "brewery", "style", "rating").rows() == [
        (None, "A", "Hill", "Mild", 4)
    ]


@pytest.mark.parametrize(("before", "after"), [(6, 2), (7, 4), (7, 16)])
@pytest.mark.parametrize("separator", [",", ";"])
def test_an_export_without_its_header(saved, before, after, separator):
    cells = ["Beer", "Hill", "Mild", "3.5", "20", *["x"] * before, "4.25", "2020-06-01 20:00:00"]
    cells += ["https://untappd.com/c/7", "https://untappd.com/beer/8", *["3.6"] * after]
    history = read_history(saved((separator.join(cells) + "\n") * 2))
    crowd = 3.6 if len(cells) == 32 else None
    row = ("8", "Beer", "Hill", "Mild", 3.5, 20, crowd, 4.25, datetime(2020, 6, 1, 20))
    assert history.rows.rows() == [row] * 2
    titled = f"My beers\nSaved{separator}2020\n\n" + separator.join(cells)
    assert read_history(saved(titled)).rows.rows() == [row]
    assert "no header" in history.report.notes[0].cause


@pytest.mark.parametrize("heading", ["FirstCheckIn", "First check-in", "first_had", "Last Checkin"])
def test_the_date_of_a_first_check_in(saved, heading):
    history = read_history(saved(f"Beer,YourRating,{heading},RecentCheckIn\nA,4,3/14/24,3/14/24\n"))
    assert history.rows["time"].to_list() == [datetime(2024, 3, 14)]


@pytest.mark.parametrize(
    ("ratings", "top", "other"),
    [
        ([4, 3.5, 5.5], 5, 10),
        ([4, 3.5, 3, 4.5, 2, 7], 5, 10),
        ([4, 3] * 6 + [6, 8], 5, 10),
        ([8, 7, 9, 6, 11], 10, 20),
        ([3, 4, 5, 7, 4], 10, 5),
    ],
)
def test_a_slip_changes_no_scale_and_a_close_call_is_told(ratings, top, other):
    history = rated(ratings)
    assert history.rows["rating"].to_list() == [r if r <= top else None for r in ratings]
    assert history.scale.high == top and Option("scale", other) in options(history)


@pytest.mark.parametrize(
    "cells",
    [
        [1, -1, None],
        [1, -1, 0],
        [1.0, 0.0, None],
        ["１,00", "-1.0e+00", None],
        ["1", "(1)", None],
        ["+1", "−1", "n/a"],
        ["👍🏽", "👎", ""],
        ["Yes", "no", None],
        [True, False, None],
        ["Thumbs up", "Thumbs down", "-"],
    ],
)
def test_thumbs(cells):
    history = rated(cells)
    assert history.rows["rating"].to_list() == [4.5, 2, None]
    assert "likes and dislikes" in history.report.notes[0].cause
    site = read_ratings({"user": [1, 1, 1], "beer": [1, 2, 3], "rating": cells})
    assert (site.rows["rating"].to_list(), site.scale.high) == ([1, 0], 1)


@pytest.mark.parametrize("slip", [11, "dunno"])
def test_a_slip_among_thumbs(slip):
    history = rated([1, -1, 1, slip])
    assert history.rows["rating"].to_list() == [4.5, 2, 4.5, None]
    assert history.report.ignored == {f"neither a like nor a dislike, such as '{slip}'": 1}


def test_low_stars_are_not_thumbs():
    assert rated([1, 1]).rows["rating"].to_list() == [1, 1]
    assert rated([1, 0, 1, 1, 2]).rows["rating"].max() == 2
    assert rated([1, 0], Hints(scale=5)).rows["rating"].to_list() == [1, 0]
    assert rated([1, -1], Hints(scale=10)).rows["rating"].to_list() == [9, 4]
    with pytest.raises(InputError, match="top of a scale"):
        rated([1, -1], Hints(scale=-5))


@pytest.mark.parametrize(
    "ratings", [[4, 0, 3.5, 4.5], [8, 0, 0, 7, 9], [0] * 10 + [4, 3.5] * 20 + [1, 1.5, 2, 2]]
)
def test_zeros_far_below_the_rest_are_not_ratings(ratings):
    history = rated(ratings)
    assert history.rows["rating"].to_list() == [rating or None for rating in ratings]
    (option,) = options(history)
    assert rated(ratings, Hints(scale=option.value)).rows["rating"].to_list() == ratings


def test_zeros_that_are_ratings():
    assert rated([4, 0, 1.5, 3, 5]).rows["rating"].min() == 0
    assert rated([0, 0, 0, 0.5, 1, 3, 4]).rows["rating"].min() == 0
    assert rated([4, 0, 3.5, 4.5], heading="Score (0-5)").rows["rating"].min() == 0


def test_a_default_scale_replaces_only_a_guess():
    hints = Hints(default_scale=10)
    assert rated([4], hints).scale.high == 10
    assert rated(["4/5"], hints).scale.high == rated([4], hints, "Score /5").scale.high == 5
    assert read_history(ITEMS, hints).scale.high == 5


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Světlý Ležák", "cp1250"),
        ("Światło", "ISO-8859-2"),
        ("Жигули", "windows-1251"),
        ("よなよなエール", "shift_jis"),
        ("Světlý", "utf-16-le"),
    ],
)
def test_a_named_encoding(saved, name, encoding):
    hints = Hints(encoding=encoding)
    for text in (f"name,rating\n{name},4\n", f'[{{"name": "{name}", "rating": 4}}]'):
        for data in (text.encode(encoding), text.encode()):  # it may serve two files at once
            history = read_history(saved(data), hints)
            assert history.rows["name"].to_list() == [name] and not history.report.notes
            assert open_file(saved(data), encoding=encoding).text() == text


def test_an_assumed_encoding_is_told_once(saved, small_blocks):
    path = saved(("name,rating\n" + "Světlý,4\n" * 500).encode("cp1250"))
    (note,) = read_history(path).report.notes
    assert "Windows-1252" in note.cause and "'Svìtlý'" in note.cause
    assert note.option.name == "encoding"
    file = open_file(path)
    assert file.text().startswith("name") and file.notes == [note]
    with pytest.raises(InputError, match="not the name of an encoding"):
        read_history(path, Hints(encoding="rot13"))


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_workbook_with_the_day_and_the_hour_apart(from_1904):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Beer", "Rating", "Date", "Time"])
        sheet.write_row(1, 0, ["A", 4])
        sheet.write(1, 2, date(2020, 3, 4), book.add_format({"num_format": "dd/mm/yy"}))
        sheet.write(1, 3, time(20, 15), book.add_format({"num_format": "hh:mm"}))
    times = read_history(Upload("log", packed.getvalue())).rows["time"]
    assert times.to_list() == [datetime(2020, 3, 4, 20, 15)]


@pytest.mark.parametrize(
    "content", ["name,rating\n", "Beer;Score", "name,rating\n,\n\n", "[]", json.dumps(answer([]))]
)
def test_a_file_with_no_rows_is_an_empty_history(saved, content):
    history = read_history(saved(content))
    assert history.rows.is_empty() and history.rows.schema == rated([4]).rows.schema
    assert "no check-ins" in history.report.notes[0].cause


EXPORT = "beer_name,brewery_name,bid,rating_score,created_at\n"


def test_several_histories_are_one_drinkers(saved):
    old = saved(
        EXPORT + "Old name,Hill,1,3,2020-01-01 20:00:15\nB,Hill,2,2,2019-01-01 20:00:00", "a"
    )
    new = saved(
        EXPORT + "A,Hill,1,3.5,2020-01-01 20:00\n" + "A,Hill,1,4,2021-01-01 20:00\n" * 2, "b"
    )
    sheet = saved("beer_id,name,brewery,Verdict\n2,C,Dale,9\n7,b,Hill,7\n", "c")
    merged = read_history([old, new, saved(EXPORT, "d"), sheet], Hints({"rating": "Verdict"}))
    assert merged.rows.select("beer", "name", "rating").rows() == [
        (None, "C", 4.5),
        ("2", "b", 3.5),
        ("2", "B", 2),
        ("1", "A", 3.5),
        ("1", "A", 4),
        ("1", "A", 4),
    ]
    assert (merged.site, merged.scale.high) == ("untappd", 5)
    assert "6 check-ins, out of 5, counting once the 1" in merged.report.notes[-1].cause
    assert read_history([sheet] * 2, Hints({"rating": "Verdict"})).rows.height == 2
    with pytest.raises(InputError, match="no column 'Verdict'"):
        read_history([old, new], Hints({"rating": "Verdict"}))


@pytest.mark.parametrize(
    ("local", "count"),
    [
        (["01 14:07:31"], 1),
        (["02 01:52"], 1),
        (["01 14:07:31", "01 15:07:31"], 2),
        (["01 20:07:31", "01 21:07:31"], 2),
        (["01 14:07:31", "01 18:07:02"], 2),
        (["01 14:07:55"], 2),
        (["01 14:09:31"], 2),
        (["02 20:07:31"], 2),
    ],
)
def test_a_check_in_in_utc_and_in_local_time_is_one(saved, local, count):
    in_utc = item(1, 4) | {"created_at": "Mon, 01 Jun 2020 20:07:31 +0000"}
    api = saved(json.dumps(answer([in_utc])), "api")
    export = saved(EXPORT + "".join(f"Beer 1,Hill,1,4,2020-06-{time}\n" for time in local))
    for files in ([api, export], [export, api], [export, api, export]):
        assert read_history(files).rows.height == count


def test_a_real_history_in_two_time_zones_is_no_longer(real_data):
    rows = pl.read_csv(real_data / "drinkers" / "d.csv", infer_schema=False)
    zoned = rows.with_columns(pl.col("created_at") + " -0600")
    assert read_history([rows, zoned]).rows.height == rows.height


def test_one_mapping_of_columns_serves_a_menu_and_a_history():
    hints = Hints({"name": "torneira", "price": "pint", "rating": "Verdict"}, shared=True)
    history = read_history([{"name": "A", "Verdict": 4}], hints)
    menu = open_table([{"torneira": "B", "pint": 6}], hints)
    assert history.rows["name", "rating"].rows() == [("A", 4)]
    assert menu.columns == {"name": "torneira", "price": "pint"}
    require_headings(hints, [history.report, menu.report(["name"])])
    with pytest.raises(InputError, match="no column 'torneira'"):
        require_headings(hints, [history.report])


@pytest.mark.parametrize(
    ("name", "ratings", "known", "option"),
    [
        ("api-user-beers.json", [4.5, 3, None], ["style", "abv", "time", "crowd_rating"], None),
        ("nested-history.json", [4.5, 3, None], ["style", "abv", "time", "brewery"], None),
        ("headerless-export.csv", [4.5, 3, None], ["style", "abv", "time", "beer"], None),
        ("first-check-in.csv", [4.25, 3], ["time", "crowd_rating"], None),
        ("one-slip.csv", [4, 3.5, 3, 4.5, 2.5, None, 3], ["style"], "scale"),
        ("thumbs.csv", [4.5, 2, 4.5, 2], ["style"], None),
        ("zero-for-unrated.csv", [4.5, None, 4, None, 3.5, 4.75], ["style"], "scale"),
        ("windows-1250.csv", [4, 3], ["brewery"], "encoding"),
    ],
)
def test_the_shared_cases(real_data, name, ratings, known, option):
    history = read_history(real_data / "cases" / name)
    assert (history.rows["rating"].to_list(), history.scale.high) == (ratings, 5)
    assert history.rows.drop_nulls(known).height == len(ratings)
    assert next((given.name for given in options(history) if given), None) == option


def test_real_exports_cut_in_two_or_without_headers(real_data, saved):
    for path in (real_data / "exports").glob("*.csv"):
        whole, lines = read_history(path).rows, path.read_bytes().splitlines(keepends=True)
        bare = read_history(saved(b"".join(lines[1:]))).rows
        assert bare.equals(whole)
    rows = pl.read_csv(real_data / "drinkers" / "a.csv", infer_schema=False)
    merged = read_history([rows[:600], rows[300:]]).rows
    assert merged.sort(pl.all()).equals(read_history(rows).rows.sort(pl.all()))


@pytest.mark.parametrize("holder", ["review", "mine"])
def test_a_nested_rating_is_not_lost_to_the_beers_own(holder):
    rows = [
        {"beer": {"name": name, "rating": 3.7}, holder: {"rating": mine}, "venue": {"rating": 1}}
        for name, mine in [("A", 5), ("B", 2)]
    ]
    file = Upload("log.json", json.dumps(rows).encode())
    question = f"'{holder}.rating' and 'beer.rating'.*'rating': '{holder}.rating'"
    with pytest.raises(InputError, match=question):
        read_history(file)
    read = read_history(file, Hints({"rating": f"{holder}.rating"}))
    assert read.rows.select("rating", "crowd_rating").rows() == [(5, 3.7), (2, 3.7)]


def test_other_sheets_of_beers_are_named():
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        book.add_worksheet("About").write(0, 0, "My log")
        for year in ("2021", "2022"):
            sheet = book.add_worksheet(year)
            sheet.write_row(0, 0, ["Beer", "Rating"])
            sheet.write_row(1, 0, ["A", 4])
    [note] = read_history(Upload("log.xlsx", packed.getvalue())).report.notes
    assert note.cause == "log.xlsx: read the sheet '2021', and left out '2022'."


@pytest.mark.parametrize(("ratings", "top"), [([0.6, 0.85, 1], 1), ([0.5, 1, 0.5], 5)])
def test_percentages_as_a_spreadsheet_holds_them(ratings, top):
    read = read_history({"name": ["A", "B", "C"], "rating": ratings})
    assert (read.scale.high, read.rows["rating"].to_list()) == (top, ratings)
    assert options(read) == ([Option("scale", 5)] if top == 1 else [])
