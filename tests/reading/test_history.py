from datetime import datetime

import polars as pl
import pytest

from nextpour.errors import InputError
from nextpour.reading.history import HISTORY_SCHEMA, read_history
from nextpour.reading.tables import Hints

EXPORT = """beer_name,brewery_name,beer_type,beer_abv,beer_ibu,comment,venue_name,venue_lat,\
rating_score,created_at,beer_url,bid,global_rating_score,tagged_friends
Late,Hill,Stout,0,0,secret,Secret Bar,51.5,0,2021-02-01 20:00:00,https://untappd.com/beer/9,,0,Secret
Early,Dale,IPA,6.5,40,,,,4.25,2020-01-01 19:00:00,https://untappd.com/beer/8,8,3.7,
"""


def said(history):
    return " ".join(map(str, history.report.notes))


def test_an_export_keeps_taste_and_nothing_private(saved):
    history = read_history(saved(EXPORT))
    assert history.site == "untappd"
    assert dict(history.rows.schema) == HISTORY_SCHEMA
    assert history.rows.rows() == [
        ("8", "Early", "Dale", "IPA", 6.5, 40, 3.7, 4.25, datetime(2020, 1, 1, 19)),
        ("9", "Late", "Hill", "Stout", None, None, None, None, datetime(2021, 2, 1, 20)),
    ]
    assert "secret" not in repr(history).lower()


def test_zero_is_a_rating_anywhere_else(saved):
    history = read_history(saved("name,rating,abv,bid\nAwful,0,0,1\nFine,3,5,2\n"))
    assert history.site is None
    assert history.rows.select("rating", "abv").rows() == [(0, 0), (3, 5)]


def test_own_numbering_is_not_taken_for_untappds():
    rows = [{"beer_id": 1, "name": "A", "rating": 4, "link": "https://untappd.com/b/hill-a/77"}]
    assert read_history(rows).rows["beer"].to_list() == ["77"]


def test_a_sheet_of_ones_own(saved):
    history = read_history(
        saved(
            "My beers\n\nBeer,Type,Untappd rating,Sam's score (out of 10),Notes\n"
            "<b>Mud</b> &amp; Stars,Stout,3.9,4,nice, but thick\n1664,n/a,,3,\n#9,,,,\n"
            "Beer,Type,Untappd rating,Sam's score (out of 10),Notes\n"
            "Hazy,IPA,,great,\n,,,5,\nAverage,,3.9,3.5,\nNote: all on draught\n"
        )
    )
    assert history.scale.high == 10
    assert history.rows.select("beer", "name", "style", "crowd_rating", "rating").rows() == [
        (None, "Mud & Stars", "Stout", 3.9, 4),
        (None, "1664", None, None, 3),
        (None, "#9", None, None, None),
        (None, "Hazy", "IPA", None, None),
    ]
    assert history.report.left_out == {
        "the header again": 1,
        "no beer": 1,
        "a total, not a beer": 1,
        "a note, not a beer": 1,
    }
    assert history.report.ignored == {"rating is not a number, such as 'great'": 1}


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("Sam,Old Tom,4\nSam,Pils,3", ["Old Tom", "Pils"]),
        ("Sam,Guinness,4\nSam,Orval,5", ["Guinness", "Orval"]),
        ("Sam,Guinness,4\n,Orval,5", ["Guinness", "Orval"]),
        ("IPA,1,4\nIPA,2,5", ["IPA", "IPA"]),
        ("IPA,alder-ipa,4\nIPA,birch-ipa,5", ["IPA", "IPA"]),
        ("Old Tom,tom,4\nOld Tom,tom,5\nPils,pils,3", ["Old Tom", "Old Tom", "Pils"]),
    ],
)
def test_name_is_the_drinker_on_a_form_and_the_beer_beside_an_id(saved, rows, names):
    assert read_history(saved(f"Name,Beer,Rating\n{rows}\n")).rows["name"].to_list() == names


def test_a_column_given_as_the_name_is_never_the_drinker(saved):
    path = saved("Name,Beer,Rating\nNight Shift,Stout,4\nBlack Lane,Stout,3\n")
    history = read_history(path, Hints(column={"name": "Name"}))
    assert history.rows["name"].to_list() == ["Night Shift", "Black Lane"]


def test_strengths_as_percent_cells_and_crowd_scores_out_of_100():
    rows = {"name": ["A", "B"], "rating": [4, 3], "abv": [0.055, 0.12], "crowd rating": [80, 95]}
    assert read_history(rows).rows.select("abv", "crowd_rating").rows() == [(5.5, 4), (12, 4.75)]


def test_strays_are_blanked_and_the_beers_stay_had():
    times = ["2020-01-01", "1970-01-01", "2099-01-01", "2021-01-01"]
    history = read_history({"name": list("ABCD"), "rating": [4, 3.5, 5, 45], "date": times})
    assert history.rows.select("name", "rating", pl.col("time").dt.year()).rows() == [
        ("B", 3.5, None),
        ("C", 5, None),
        ("A", 4, 2020),
        ("D", None, 2021),
    ]
    assert "1 cell: rating outside 0 to 5, such as 45" in said(history)
    assert "2 cells: date far from the rest, such as '1970-01-01'" in said(history)


def test_no_check_ins_from_a_program_is_an_empty_history():
    assert read_history([]).rows.shape == (0, len(HISTORY_SCHEMA))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("\ufeff \n\n", "is empty"),
        ("Hill Stout 8%\nDale IPA 6%\n", "swapped"),
        ("name,brewery,abv\nStout,Hill,8\n", "swapped"),
        ("beer_name,brewery_name,bid,global_rating_score\nA,B,1,3.9\n", "wish list.*check-in"),
        ("beer_name,bid,rating_score\nA,1,\nB,2,0\n", "wish list"),
        ('{"beers":[{"name":"A","url":"untappd.com/beer/1","rating":3.617}]}', "crowd's"),
        ("name,rating\nA,B+\n", "not a number, such as 'B\\+'"),
        ("rating,colour\n4,red\n", "no beer column.*'colour'.*column={'beer'"),
        ("beer,Sam's score,Jo's score\nA,4,3\n", "several columns.*column=.*Sam's score"),
        ("user,beer,rating\nsam,A,4\njo,A,3\n", "2 people.*with user"),
        ("Name,Beer,Rating\nSam,Orval,4\nAl,Orval,5\nJo,Orval,3\n", "3 people.*'Name'"),
        ("Name,Beer,Rating\nSam,Orval,4\nAl,Orval,5\nJo,Duvel,3\nSam,Duvel,1\n", "3 people"),
        ('[{"name": "A", "rating": 4}', "not valid JSON.*line 1"),
        ('{"meta": {"code": 500}, "response": []}', "no rating column"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "picture"),
        (b"%PDF-1.7\n", "Save it as CSV"),
        (b"\x1f\x8b\x08\x00\x00", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"PAR1\x15\x00 and no more", "Cannot read"),
        (b"name,rating\n\x81\x8d,4\n", "Save it as UTF-8"),
    ],
)
def test_bad_input_names_the_file_the_cause_and_the_remedy(saved, content, words):
    with pytest.raises(InputError, match=words) as raised:
        read_history(saved(content, "mine.csv"))
    assert "mine.csv" in str(raised.value)


def test_bad_paths_and_hints(saved, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_history(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_history(tmp_path)
    with pytest.raises(InputError, match="must be a path"):
        read_history(7)
    path = saved("name,rating\nA,4\n")
    with pytest.raises(InputError, match=r"no column 'stars'.*'name' and 'rating'"):
        read_history(path, Hints(column={"rating": "stars"}))
    with pytest.raises(InputError, match=r"no field 'colour'.*Say user, beer"):
        read_history(path, Hints(column={"colour": "name"}))


def test_real_exports(real_data):
    read = {path.name: read_history(path) for path in (real_data / "exports").iterdir()}
    for history in read.values():
        assert (history.rows.height, history.site, history.scale.high) == (120, "untappd", 5)
        assert history.rows.select("beer", "name", "time").null_count().row(0) == (0, 0, 0)
        assert history.rows["rating"].min() > 0
        assert not history.report.left_out and not history.report.ignored
    assert read["2020.json"].rows.equals(read["2020.csv"].rows)
    assert read["2020-rows-quoted-whole.csv"].rows.equals(read["2020.csv"].rows)


def test_real_drinkers_lose_nothing(real_data):
    for path in (real_data / "drinkers").iterdir():
        history, raw = read_history(path), pl.read_csv(path, infer_schema_length=None)
        assert history.rows["rating"].sum() == pytest.approx(raw["rating_score"].sum())
        assert history.rows["time"].count() == raw.height


@pytest.mark.parametrize("name", ["untappd-venue.json", "taphunter.json", "pasted-web-menu.txt"])
def test_a_real_menu_is_no_history(real_data, name):
    with pytest.raises(InputError, match="swapped"):
        read_history(real_data / "menus" / name)
