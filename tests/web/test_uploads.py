"""Uploading ratings, and exports that come back."""

import gzip
import io
import json
import re
from datetime import datetime, timedelta

import polars as pl
import pytest

import nextpour
from nextpour.reading.history import read_history
from nextpour.reading.tables import Upload
from tests.web.conftest import text_of


def workbook(table):
    file = io.BytesIO()
    table.write_excel(file)
    return file.getvalue()


SAVED_AS = {
    "utf-16": lambda table: table.write_csv().encode("utf-16"),
    "windows": lambda t: t.write_csv(separator=";", decimal_comma=True).encode("cp1252"),
    "gzip": lambda table: gzip.compress(table.write_csv().encode()),
    "json": lambda table: table.write_json().encode(),
    "xlsx": workbook,
    "no seconds": lambda table: table.write_csv().replace(":42,", ",").encode(),
    "dates only": lambda table: table.write_csv().replace(" 20:15:42", "").encode(),
    "no dates": lambda table: table.drop("created_at", "bid").write_csv().encode(),
    "no breweries": lambda table: table.drop("brewery_name", "bid").write_csv().encode(),
    "no ids": lambda table: table.drop("bid").write_csv().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_export_saved_another_way_adds_nothing(drinker, history, form):
    before = drinker.export()
    assert "Nothing new" in drinker.upload(SAVED_AS[form](history), "upload").text
    assert drinker.export() == before


@pytest.mark.parametrize("form", ["dates only", "no dates", "no breweries"])
def test_a_fuller_file_fills_in_what_a_barer_one_left(phone, history, form):
    phone.upload(SAVED_AS[form](history))
    assert "Added 0 check-ins" in phone.upload(history).text
    whole = phone.another()
    whole.upload(history)
    assert phone.export() == whole.export()


def test_an_overlapping_export_adds_the_new_and_revises_the_old(phone, history):
    phone.upload(history.head(15))
    later = history.tail(14).with_columns(pl.col("beer_name") + " (renamed)", rating_score=4.0)
    assert "Added 9 check-ins" in phone.upload(later).text
    ratings = [row["rating"] for row in phone.export()["checkins"]]
    assert ratings == [*history["rating_score"][:10], *[4.0] * 14]


def test_the_same_check_ins_in_another_time_zone_add_nothing(phone, history):
    phone.upload(history)
    before = phone.export()["checkins"]
    phone.upload(history.with_columns(pl.col("created_at") + " -0600"))
    assert phone.export()["checkins"] == before


def test_repeats_in_a_sheet_without_dates_stay_repeats(phone):
    for _ in range(2):
        phone.upload(b"name,rating\nNight Shift,4\nNight Shift,3\n")
    assert [row["rating"] for row in phone.export()["checkins"]] == [4, 3]


def test_the_same_name_from_another_brewery_or_day_is_another_check_in(phone):
    phone.upload(b"name,brewery,rating,date\nFestbier,Oak,4,2024-10-01\n")
    phone.upload(b"name,brewery,rating,date\nFestbier,Elm,4,2024-10-01\nFestbier,Oak,4,2024-10-02")
    assert len(phone.ratings()) == 3


@pytest.mark.parametrize("hours", [0, -8, 10, None])
@pytest.mark.parametrize("tapped_first", [True, False])
def test_a_beer_rated_here_and_on_untappd_counts_once(drinker, history, hours, tapped_first):
    when = datetime.now() + timedelta(hours=hours or 0, minutes=-7)
    last = history.tail(1).with_columns(
        beer_name=pl.lit("Night Shift Imperial Stout"),
        brewery_name=pl.lit("Harbour Brewing Co."),
        beer_type=pl.lit("Stout - Imperial"),
        beer_abv=10.0,
        rating_score=4.5,
        created_at=pl.lit(f"{when:%F}" if hours is None else f"{when:%F %T}"),
        bid=pl.lit(7, pl.Int64),
    )
    steps = [lambda: drinker.rate("Night Shift", 4.5), lambda: drinker.upload(last)]
    for step in [*(steps if tapped_first else steps[::-1]), steps[1]]:
        step()
    assert drinker.ratings()[history.height :] == [("Night Shift Imperial Stout", 4.5)]


def test_an_upload_is_shown_first_and_can_be_undone(phone, history):
    phone.upload(history.head(15))
    before = phone.export()
    shown = phone.offer(history.tail(10).with_columns(rating_score=1.0))
    for said in ("9 new check-ins", "Already here: 1", "changes 1 rating", "Bière XXX"):
        assert said in text_of(shown)
    assert phone.export() == before
    assert phone.press(shown, "Add to my profile").request.method == "GET"
    assert len(phone.ratings()) == 24
    phone.press(phone.get("/profile"), "Undo", "Added 9")
    assert phone.export() == before


def test_a_removed_check_in_stays_out_of_later_uploads_until_it_is_put_back(drinker, history):
    drinker.press(drinker.get("/ratings"), "Remove Bière CCC")
    assert "1 check-in that you removed" in text_of(drinker.offer(history))
    elsewhere = drinker.another()
    elsewhere.upload(drinker.get("/profile/export.json").content)
    for who in (drinker, elsewhere):
        who.upload(history)
        assert len(who.ratings()) == 23
    drinker.press(drinker.get("/ratings?removed=true"), "Put back Bière CCC")
    assert len(drinker.ratings()) == 24


def test_a_second_sheet_is_on_the_profiles_scale_unless_it_is_said_not_to_be(phone):
    phone.upload(b"name,rating\nA,9\nB,4\nC,8\n")
    shown = phone.offer(b"name,rating\nD,3\nE,5\n")
    assert "3 of 10" in text_of(shown)
    assert "3 of 5" in text_of(phone.press(shown, "Show it this way", scale=5))
    phone.press(shown, "Add to my profile")
    phone.upload(b"name,rating out of 5\nF,3\n")
    assert [row["scale"] for row in phone.export()["checkins"]] == [10] * 5 + [5]


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_an_export_comes_back_without_loss(drinker, history, suffix):
    drinker.upload(history.head(1).with_columns(beer_name=pl.lit("=1+1"), bid=5, rating_score=0))
    drinker.upload(history.head(1).with_columns(beer_name=pl.lit("@Home"), bid=6))
    file = drinker.get(f"/profile/export.{suffix}").content
    elsewhere = drinker.another()
    elsewhere.upload(file)
    ours, theirs = (sorted(who.export()["checkins"], key=str) for who in (drinker, elsewhere))
    assert ours == theirs
    assert "Nothing new" in drinker.upload(file).text
    assert not re.search(rb"(^|,)[=@]", file, re.M)


def test_everything_comes_back_after_the_profile_is_deleted(drinker, menu):
    drinker.post("/styles", data={"Stout": "love"})
    drinker.paste("Hazy IPA 6% $7\nPilsner 5% $6\nPorter 5% $6", name="The Anchor")
    drinker.correct("Pilsner", name="Keller Pils")
    drinker.correct("Porter", "Remove")
    drinker.rate("Hazy IPA", 0.25)
    drinker.wish(avoid="nuts")
    before, picks = drinker.export(), drinker.picks()
    drinker.post("/profile/delete", data={"sure": True})
    for _ in range(2):
        drinker.upload(json.dumps(before).encode())
        assert (drinker.export(), drinker.picks()) == (before, picks)


def test_a_restore_announces_the_styles_that_it_would_replace(phone):
    phone.post("/styles", data={"Stout": "love"})
    saved = phone.get("/profile/export.json").content
    phone.post("/styles", data={"Sour": "love"})
    assert "You love: Stout, in place of Sour" in text_of(phone.offer(saved))
    phone.upload(saved, keep_tastes=True)
    assert phone.export()["likes"] == "Sour"
    page = phone.upload(saved)
    assert phone.export()["likes"] == "Stout"
    phone.press(page, "Undo")
    assert phone.export()["likes"] == "Sour"


@pytest.mark.parametrize("ratings", [[], [0], [None], [0, 4, 4.5, 5, None]])
@pytest.mark.parametrize("site", [None, "untappd"])
def test_the_csv_brings_back_styles_zeros_and_beers_only_had(phone, ratings, site):
    blank = dict.fromkeys(("brewery", "style", "abv", "ibu", "crowd_rating", "time"))
    rows = [
        blank | {"beer": str(n), "name": f"Beer {n}", "rating": rating, "scale": 5, "site": site}
        for n, rating in enumerate(ratings)
    ]
    saved = {"nextpour_profile": 2, "likes": "Stout, IPA", "checkins": rows}
    phone.upload(json.dumps(saved).encode())
    elsewhere = phone.another()
    elsewhere.upload(phone.get("/profile/export.csv").content)
    assert elsewhere.export() == phone.export()
    assert [rating for _, rating in elsewhere.ratings()] == ratings


def test_the_json_export_keeps_styles_and_serves_the_command_line(drinker, tmp_path):
    drinker.post("/styles", data={"Stout": "love", "Sour": "hate"})
    drinker.press(drinker.get("/ratings"), "Remove Bière CCC")
    path = tmp_path / "nextpour.json"
    path.write_bytes(drinker.get("/profile/export.json").content)
    elsewhere = drinker.another()
    elsewhere.upload(path.read_bytes())
    assert (elsewhere.export()["likes"], elsewhere.export()["dislikes"]) == ("Stout", "Sour")
    assert nextpour.taste(path).checkins == 23


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_an_export_of_mixed_scales_serves_as_a_history(phone, menu, suffix):
    phone.paste(menu)
    phone.rate("Night Shift", 5)
    phone.post("/styles", data={"Stout": "love"})
    phone.upload(b"name,rating out of 10\nA,4\nB,2.5\nC,\n")
    read = read_history(Upload("export", phone.get(f"/profile/export.{suffix}").content))
    assert read.scale.high == 10
    ratings = dict(read.rows.select("name", "rating").iter_rows())
    assert ratings == {"Night Shift": 10, "A": 4, "B": 2.5, "C": None}


@pytest.mark.parametrize("fault", [{"rating": 45}, {"time": "soon"}, {"scale": 0}, {"abv": -1}])
def test_a_damaged_export_is_refused(drinker, fault):
    saved = drinker.export()
    saved["checkins"][0] |= fault
    assert "damaged profile" in drinker.upload(json.dumps(saved).encode()).text


def test_ratings_out_of_ten_are_answered_and_exported_out_of_ten(phone, menu):
    phone.upload(b"name,style,rating\nA,Stout,8\nB,Gose,6\n")
    assert 'name="rating" value="10"' in phone.paste(menu).text
    elsewhere = phone.another()
    elsewhere.upload(phone.get("/profile/export.csv").content)
    assert {row["scale"] for row in elsewhere.export()["checkins"]} == {10}


@pytest.mark.parametrize(
    ("sheet", "question", "answer", "expected"),
    [
        (b"name,rating,date\nA,4,03/04/2024\n", "Which day", {"dates": "day-first"}, "2024-04-03"),
        (
            b"what,verdict\nAlder,4\n",
            "Which column",
            {"name_column": "what", "rating_column": "verdict"},
            "Alder",
        ),
        (b"name,rating\nA,500\nB,700\n", "are out of", {"scale": 1000}, "700 of 1000"),
    ],
)
def test_what_a_file_leaves_unclear_is_asked_without_a_second_upload(
    phone, sheet, question, answer, expected
):
    asked = phone.offer(sheet)
    assert question in text_of(asked)
    assert not phone.cookies
    phone.press(phone.press(asked, "Read it this way", **answer), "Add to my profile")
    assert expected in text_of(phone.get("/ratings"))


@pytest.mark.parametrize(
    "file",
    [
        b"a,b\n1,2\n",
        b"name,score,stars\nA,,\n",
        b"name,rating\nA,5000\nB,7000\n",
        b"user,name,rating\nann,A,4\nbob,A,3\n",
        b"name,rating\nA,good\n",
    ],
)
def test_no_page_names_a_flag_or_a_keyword(drinker, file):
    pages = [drinker.upload(file), drinker.post("/menu", files={"file": ("menu.csv", file)})]
    assert pages[0].status_code == 422
    for page in [
        *pages,
        drinker.get("/profile"),
        drinker.wish(style="zzz"),
        drinker.wish(want="zzz"),
    ]:
        assert not re.search(r"--[a-z]|\{option\}|[a-z]=", re.sub("<[^>]*>", "", page.text))


def test_rows_left_out_are_reported(phone):
    assert "left out 1 row" in phone.offer(b"name,rating\nA,4\n,3\n").text


def test_real_exports_and_menus(phone, real_data):
    for export in sorted((real_data / "exports").glob("2020*")):
        assert phone.upload(export.read_bytes(), export.name).is_success
    assert len(phone.export()["checkins"]) == 120
    for menu in (real_data / "menus").iterdir():
        phone.post("/menu", files={"file": (menu.name, menu.read_bytes())})
        expected = nextpour.pick(menu, real_data / "exports" / "2020.csv")["name"].to_list()
        assert list(phone.picks())[:3] == expected, menu.name


def test_a_bare_date_is_not_taken_for_midnight_in_another_zone(phone, history):
    times = pl.Series(["2024-03-02 21:30:23", "2024-03-03 14:40:53"])
    twice = history[[0, 0]].with_columns(created_at=times)
    phone.upload(twice)
    assert "Nothing new" in phone.upload(twice.with_columns(pl.col("created_at").str.head(10))).text


def test_the_csv_keeps_its_styles_through_a_spreadsheet(drinker):
    drinker.post("/styles", data={"Stout": "love", "IPA": "love"})
    table = pl.read_csv(drinker.get("/profile/export.csv").content)
    elsewhere = drinker.another()
    elsewhere.upload(workbook(table), "nextpour.xlsx")
    assert (elsewhere.export()["likes"], elsewhere.ratings()) == ("IPA, Stout", drinker.ratings())


def test_a_file_with_nothing_new_says_so(drinker, history):
    said = text_of(drinker.offer(history))
    assert "Nothing new" in said
    assert "Add to my profile" not in said


def test_undoing_an_upload_takes_only_its_own_rows(phone):
    other = phone.another()
    other.upload(b"beer,rating\nDuvel,4\n")
    phone.upload(b"beer,rating\nOrval,4\n")
    page = phone.upload(b"beer,rating\nChimay,3\nLeffe,2\n")
    other.upload(b"beer,rating\nKwak,3\n")
    phone.press(page, "Undo")
    assert phone.ratings() == [("Orval", 4)]
    assert other.ratings() == [("Duvel", 4), ("Kwak", 3)]


def undo_upload(phone, file):
    form = rf'from {re.escape(file)}\.[^<]*</span><button[^>]*value="(\d+)"'
    phone.post("/undo", data={"change": re.search(form, phone.get("/profile").text)[1]})


def test_undoing_an_old_upload_keeps_what_a_later_one_held_too(phone, history):
    phone.upload(history.head(15), "old.csv")
    phone.upload(history[10:20], "later.csv")
    phone.upload(history[12:], "last.csv")
    names = history["beer_name"].to_list()
    for file, left in (("old.csv", names[10:]), ("later.csv", names[12:]), ("last.csv", [])):
        undo_upload(phone, file)
        assert [name for name, _ in phone.ratings()] == left


def test_undoing_an_old_restore_keeps_the_places_and_styles_of_a_later_one(drinker):
    drinker.post("/styles", data={"Stout": "love"})
    (phone := drinker.another()).upload(drinker.get("/profile/export.json").content, "old.json")
    drinker.rate("Night Shift", 4)
    phone.upload(drinker.get("/profile/export.json").content, "later.json")
    before = phone.export()
    undo_upload(phone, "old.json")
    assert phone.export() == before
    undo_upload(phone, "later.json")
    assert [phone.export()[part] for part in ("checkins", "places", "likes")] == [[], [], ""]


def test_a_typed_beer_is_found_in_a_long_history_without_learning_it(phone, monkeypatch):
    rows = [f"Invented Ale {n},Oak Brewing,Bitter,4" for n in range(1_000)]
    rows.insert(500, "Bière Noire,Harbour Brewing,Stout,5")
    phone.upload("\n".join(["beer,brewery,style,rating", *rows]).encode())
    monkeypatch.setattr("nextpour.web.profiles.profiles.history_of", None)
    typed = {"name": "harbour biere noire", "rating": 3}
    assert phone.post("/rate", data=typed, follow_redirects=False).status_code == 303
    assert phone.export()["checkins"][-1]["style"] == "Stout"
