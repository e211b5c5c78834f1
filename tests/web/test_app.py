import gzip
import io
import json
import re
from html import unescape

import polars as pl
import pytest

import nextpour
from nextpour.beer.drink import Drink
from nextpour.reading.history import read_history
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport, Upload


@pytest.fixture
def drinker(phone, history, menu):
    phone.upload(history)
    phone.post("/menu", data={"text": menu})
    return phone


def test_the_example_gives_the_picks_that_the_library_gives(phone, examples):
    assert "invented drinker" in phone.post("/example").text
    expected = nextpour.pick(examples / "taplist.txt", examples / "checkins.csv")
    assert list(phone.picks())[:3] == expected["name"].to_list()


def test_ones_own_taste_replaces_the_example_and_never_the_reverse(phone, history):
    phone.post("/example")
    phone.upload(history)
    phone.post("/example")
    assert len(phone.export()["checkins"]) == history.height
    assert phone.export()["tap_list"] is None


@pytest.mark.parametrize("uploads", [True, False])
def test_leaving_the_example_keeps_ones_own_tap_list_and_ratings(phone, history, menu, uploads):
    phone.post("/example")
    shared = phone.cookies["nextpour"]
    phone.post("/menu", data={"text": menu})
    phone.rate(1, 4.5)
    page = phone.upload(history) if uploads else phone.post("/styles", data={"Stout": "love"})
    assert "invented drinker" not in page.text
    tapped, *others = phone.export()["checkins"]
    assert (tapped["name"], tapped["rating"]) == ("Night Shift", 4.5)
    assert len(others) == (history.height if uploads else 0)
    assert len(phone.picks()) == 5
    assert phone.another().post("/open", data={"link": shared}).status_code == 404


@pytest.mark.parametrize(
    ("love", "hate", "best"), [("Sour", "Stout", "Pucker Up"), ("Lager", "IPA", "First Light")]
)
def test_a_few_styles_are_enough(phone, menu, love, hate, best):
    phone.post("/styles", data={love: "love", hate: "hate"})
    phone.post("/menu", data={"text": menu})
    assert next(iter(phone.picks())) == best


def test_every_style_on_offer_is_understood_and_remembered(phone, menu):
    styles = set(re.findall(r'type="radio" name="([^"]+)"', phone.get("/styles").text))
    for style in styles:
        phone.post("/styles", data={style: "love"})
        assert phone.post("/menu", data={"text": menu}).status_code == 200
        assert f'name="{style}" value="love" aria-label="Love" checked' in phone.get("/styles").text
    assert len(styles) > 10


def test_a_stranger_is_told_that_the_picks_are_not_personal(phone, menu):
    assert "not personal" in phone.post("/menu", data={"text": menu}).text
    assert "not personal" not in phone.rate(1, 4).text


def test_a_rating_moves_the_next_pick_and_can_be_undone(drinker):
    before = drinker.picks()
    page = drinker.rate(1, 1)
    assert "Had before" in page.text
    assert drinker.picks()["Night Shift"] < before["Night Shift"] - 0.5
    drinker.post("/rate/undo", data={"checkin": page.url.params["rated"]})
    assert drinker.picks() == before


def test_a_second_tap_corrects_the_first(drinker, history):
    drinker.rate(1, 1)
    drinker.rate(1, 4.5)
    assert [row["rating"] for row in drinker.export()["checkins"][history.height :]] == [4.5]


def test_a_page_drawn_from_an_older_list_rates_nothing(drinker, history):
    form = {"edition": drinker.edition(), "position": 1, "rating": 1, "scale": 5}
    drinker.post("/menu", data={"text": "Another Brewery - Other - Porter - 5%"})
    assert drinker.post("/rate", data=form).status_code == 409
    assert drinker.rate(2, 3).status_code == drinker.rate(1, "nan").status_code == 422
    assert len(drinker.export()["checkins"]) == history.height


def test_the_picks_say_when_nothing_on_the_list_suits(drinker):
    assert "Nothing here suits" not in drinker.get("/picks").text
    sours = "Oak Brewing - Pucker Up - Gose - 4.2%\nElm Brewing - Salt Marsh - Gose - 4%"
    assert "Nothing here suits" in drinker.post("/menu", data={"text": sours}).text


def test_filters(drinker):
    drinker.rate(1, 5)
    assert set(drinker.picks(style="stout", max_abv="")) == {"Night Shift", "Black Lane"}
    assert set(drinker.picks(style="", max_abv=5)) == {"First Light", "Pucker Up"}
    assert set(drinker.picks(style="stout", new_only=True)) == {"Black Lane"}
    assert "Clear them" in drinker.get("/picks?max_abv=0").text


def test_lines_can_be_corrected_removed_and_restored(drinker):
    def correct(**form):
        assert drinker.post("/menu/lines", data={"edition": drinker.edition(), **form}).is_success

    before = drinker.picks()
    correct(position=3, name="Pucker Up", style="Imperial Stout", abv="")
    correct(position=2, remove=True)
    correct(skipped=1, name="On Tap", style="Porter", abv=5)
    after = drinker.picks()
    assert set(after) == set(before) - {"First Light"} | {"On Tap"}
    assert after["Pucker Up"] > before["Pucker Up"] + 1
    assert "Not taken as drinks" not in drinker.get("/menu/lines").text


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
    "no ids": lambda table: table.drop("bid").write_csv().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_export_saved_another_way_adds_nothing(drinker, history, form):
    before = drinker.export()
    assert "Added 0 check-ins" in drinker.upload(SAVED_AS[form](history), "upload").text
    assert drinker.export() == before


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


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_an_export_comes_back_without_loss(drinker, history, suffix):
    drinker.upload(history.head(1).with_columns(beer_name=pl.lit("=1+1"), bid=5, rating_score=0))
    drinker.upload(history.head(1).with_columns(beer_name=pl.lit("@Home"), bid=6))
    file = drinker.get(f"/profile/export.{suffix}").content
    elsewhere = drinker.another()
    elsewhere.upload(file)
    ours, theirs = (sorted(who.export()["checkins"], key=str) for who in (drinker, elsewhere))
    assert ours == theirs
    assert "Added 0 check-ins" in drinker.upload(file).text
    assert not re.search(rb"(^|,)[=@]", file, re.M)


def test_the_json_export_keeps_styles_and_serves_the_command_line(drinker, tmp_path):
    drinker.post("/styles", data={"Stout": "love", "Sour": "hate"})
    path = tmp_path / "nextpour.json"
    path.write_bytes(drinker.get("/profile/export.json").content)
    elsewhere = drinker.another()
    elsewhere.upload(path.read_bytes())
    assert (elsewhere.export()["likes"], elsewhere.export()["dislikes"]) == ("Stout", "Sour")
    assert nextpour.taste(path).checkins == 24


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_an_export_of_mixed_scales_serves_as_a_history(phone, menu, suffix):
    phone.post("/menu", data={"text": menu})
    phone.rate(1, 5)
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
    phone.upload(b"name,style,rating\nA,Stout,4\nB,Gose,2\n", scale=10)
    assert 'name="rating" value="10"' in phone.post("/menu", data={"text": menu}).text
    elsewhere = phone.another()
    elsewhere.upload(phone.get("/profile/export.csv").content)
    assert {row["scale"] for row in elsewhere.export()["checkins"]} == {10}


def test_unclear_dates_are_asked_about(phone):
    sheet = b"name,rating,date\nA,4,03/04/2024\nB,3,05/06/2024\n"
    refused = phone.upload(sheet, dates="", scale="")
    assert refused.status_code == 422
    assert "day first or month first" in refused.text
    assert "“Dates”" in refused.text
    assert not phone.cookies
    phone.upload(sheet, dates="day-first")
    assert phone.export()["checkins"][0]["time"].startswith("2024-04-03")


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
    pages = [drinker.upload(file), drinker.post("/menu/file", files={"file": ("menu.csv", file)})]
    assert pages[0].status_code == 422
    for page in [*pages, drinker.get("/profile"), drinker.get("/picks?style=zzz")]:
        assert not re.search(r"--[a-z]|\{option\}|[a-z]=", re.sub("<[^>]*>", "", page.text))


def test_an_unsure_list_opens_on_the_lines_to_check_and_keeps_what_the_menu_says(
    drinker, monkeypatch
):
    priced = {"price": 7.5, "currency": "$", "size_ml": 473.0, "diet": ("vegan",)}
    drinks = [Drink(name="Black Lane", style="Stout", **priced), Drink(name="Tabl", confidence=0.3)]
    read = Menu(drinks, [], None, ReadReport("The tap list"), unsure=True)
    with monkeypatch.context() as patch:
        patch.setattr("nextpour.site.served.read_menu", lambda *_, **__: read)
        page = drinker.post("/menu", data={"text": "smudged"})
    assert page.url.path == "/menu/lines"
    assert page.text.index("Lines to check") < page.text.index("Tabl") < page.text.index("Black L")
    picks = drinker.get("/picks").text
    for said in ("may have been misread", "Check this line", "$7.50 for 473 ml", "Vegan"):
        assert said in picks
    drinker.post("/menu/lines", data={"edition": drinker.edition(), "position": 1, "name": "Lane"})
    stored = drinker.export()["tap_list"]
    assert stored["unsure"]
    assert stored["drinks"][0].items() >= (priced | {"diet": ["vegan"]}).items()
    picks = drinker.post("/menu/checked", data={"edition": drinker.edition()}).text
    assert "misread" not in picks
    assert "Check this line" not in picks


def test_an_added_beer_is_recognised_on_a_list_that_was_read_before(api, phone_with_model):
    phone_with_model.post("/menu", data={"text": "Quay - Long Watch - 9%\nOak - Sol - Gose - 4%"})
    api.post(
        "/api/beers", json={"beer": "n", "name": "Long Watch", "brewery": "Quay", "style": "Bock"}
    )
    assert list(phone_with_model.picks(style="bock")) == ["Long Watch"]


def test_rows_left_out_are_reported(phone):
    assert "left out 1 row" in phone.upload(b"name,rating\nA,4\n,3\n").text


def test_a_list_without_drinks_comes_back_with_the_cause(phone):
    page = phone.post("/menu", data={"text": "$7.50"})
    assert page.status_code == 422
    assert "no drinks" in page.text
    assert "$7.50</textarea>" in page.text


def test_a_menu_file(drinker):
    sheet = "Beer;Style;ABV\nNoël;Stout;7,5\n".encode("cp1252")
    drinker.post("/menu/file", files={"file": ("menu.csv", sheet)})
    assert list(drinker.picks()) == ["Noël"]


def test_a_photo_leads_to_its_reading(drinker, menu):
    pytest.importorskip("rapidocr", reason="needs the photo extra")
    from PIL import Image, ImageDraw

    board, photo = Image.new("RGB", (900, 300), "black"), io.BytesIO()
    ImageDraw.Draw(board).text((30, 20), menu, "white", font_size=28, spacing=14)
    board.save(photo, "JPEG")
    page = drinker.post("/menu/file", files={"file": ("IMG_0001.jpg", photo.getvalue())})
    assert page.url.path == "/menu/lines"
    assert next(iter(drinker.picks())) == "Night Shift"


def test_a_link_opens_the_profile_until_it_is_replaced(drinker):
    link = re.search(r'readonly value="([^"]+)"', drinker.get("/profile").text)[1]
    assert link.startswith("http://localhost/open#")
    second = drinker.another()
    second.post("/open", data={"link": link})
    assert second.picks() == drinker.picks() != {}
    drinker.post("/profile/link")
    assert second.get("/picks").url.path == "/start"
    assert second.post("/open", data={"link": link}).status_code == 404
    assert drinker.picks()


def test_one_drinker_cannot_touch_anothers_checkins(drinker, history, menu):
    other = drinker.another()
    other.post("/menu", data={"text": menu})
    other.post("/ratings/remove", data={"checkin": 1})
    assert "Bière" not in other.get("/picks?rated=1").text
    assert len(drinker.export()["checkins"]) == history.height
    drinker.post("/ratings/remove", data={"checkin": 1})
    assert len(drinker.export()["checkins"]) == history.height - 1


def test_the_database_holds_no_token_no_place_and_nothing_deleted(drinker, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.glob("nextpour.db*"))

    assert b"Invented Brewery" in on_disk()
    assert b"Secret Cellar" not in on_disk()
    assert drinker.cookies["nextpour"].encode() not in on_disk()
    assert drinker.post("/profile/delete").status_code == 422
    assert "is deleted" in drinker.post("/profile/delete", data={"sure": True}).text
    assert b"Invented Brewery" not in on_disk()
    assert b"Night Shift" not in on_disk()


def test_names_stay_text_on_every_page(drinker, history):
    name = """<img src=x>"'); DROP TABLE checkins;--{{7*7}}"""
    drinker.upload(history.with_columns(beer_name=pl.lit(name), brewery_name=pl.lit(name)))
    form = {"edition": drinker.edition(), "position": 1, "name": name, "brewery": name}
    drinker.post("/menu/lines", data=form)
    for path in ("/picks", "/menu/lines", "/ratings", "/taste", f"/beer?id={name}"):
        text = drinker.get(path).text
        assert "<img src=x" not in text
        assert path == "/taste" or name in unescape(text)


def test_the_taste_page_with_one_rating_and_with_none(phone, menu):
    phone.post("/menu", data={"text": menu})
    assert "Rate a few beers" in phone.get("/taste").text
    assert phone.get("/profile/export.csv").text.count("\n") == 1
    phone.rate(1, 4)
    assert "1 beer" in phone.get("/taste").text


def test_the_catalogue(phone_with_model):
    assert 'href="/beer?id=0"' in phone_with_model.get("/beers?q=brand aax").text
    assert "No beer in the catalogue" in phone_with_model.get("/beers?q=zzzzzz").text
    page = phone_with_model.get("/beer?id=0").text
    assert "Flavour family" in page
    assert page.partition("closest neighbours")[2].count("American Stout") >= 5


def test_real_exports_and_menus(phone, real_data):
    for export in sorted((real_data / "exports").glob("2020*")):
        assert phone.upload(export.read_bytes(), export.name).is_success
    assert len(phone.export()["checkins"]) == 120
    for menu in (real_data / "menus").iterdir():
        phone.post("/menu/file", files={"file": (menu.name, menu.read_bytes())})
        expected = nextpour.pick(menu, real_data / "exports" / "2020.csv")["name"].to_list()
        assert list(phone.picks())[:3] == expected, menu.name
